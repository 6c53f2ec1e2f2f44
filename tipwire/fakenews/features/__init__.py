"""The parts that turn texts into numbers."""
