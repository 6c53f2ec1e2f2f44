"""The bag of words that was published for Fake.br, with any classic learner."""

from tipwire.fakenews.features.bags import Counts
from tipwire.fakenews.learners.classic import chosen_learner
from tipwire.fakenews.recipe import Recipe

RECIPES = {
    "bag-of-words": Recipe(
        "Word counts, with a classic learner",
        Counts.of,
        chosen_learner,
        {"features": 5000, "ngrams": 1, "stop_words": False, "stem": False, "learner": "svm", "search": 0},
    ),
}
