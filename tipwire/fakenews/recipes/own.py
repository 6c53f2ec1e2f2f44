from tipwire.fakenews.recipe import Recipe

RECIPES: dict[str, Recipe] = {}
