"""BFND, made for Bangla: hashed runs of stems against TF-IDF, each with any classic learner."""

from tipwire.fakenews.features.bags import Hashed, Tfidf
from tipwire.fakenews.learners.classic import chosen_learner
from tipwire.fakenews.recipe import Option, Recipe

TERMS: dict[str, Option] = {"features": 5000, "ngrams": 3, "stop_words": True, "stem": True}
_OPTIONS: dict[str, Option] = {**TERMS, "learner": "logistic", "search": 10}

RECIPES = {
    "hashing": Recipe("Signed hashes of 1-3-grams, with a tuned classic learner", Hashed.of, chosen_learner, _OPTIONS),
    "tfidf": Recipe("TF-IDF of 1-3-grams, with a tuned classic learner", Tfidf.of, chosen_learner, _OPTIONS),
}
