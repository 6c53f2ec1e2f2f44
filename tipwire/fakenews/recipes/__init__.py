"""The table of recipes, a page for each system."""

from tipwire.fakenews.recipes import graphs, hashing, ldavae, neural, own, portuguese, reviews

RECIPES = {
    name: recipe
    for page in (own, hashing, neural, portuguese, graphs, ldavae, reviews)
    for name, recipe in page.RECIPES.items()
}
