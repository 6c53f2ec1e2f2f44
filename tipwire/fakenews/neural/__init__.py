"""The parts that need the `neural` extra. Recipes import them only when they are used."""
