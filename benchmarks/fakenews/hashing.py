"""Hashing against TF-IDF on Bangla, with each learner. The published 0.90 is of another corpus, and leaks."""

from benchmarks.fakenews import Row

QUICK = ("logistic", "passive-aggressive", "tree", "voting")
COSTLY = ("adaboost", "gradient-boosting", "xgboost", "lightgbm")
SHORT_SEARCH = {"search": 2, "calibration": "none"}  # the search calibrates too

ROWS = [
    Row(recipe, "bangla", options={"learner": learner, **(SHORT_SEARCH if learner in COSTLY else {})})
    for recipe in ("hashing", "tfidf")
    for learner in QUICK + COSTLY
]
