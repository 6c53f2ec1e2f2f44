"""Hashing against TF-IDF on Bangla, with each learner. The published 0.90 is of another corpus, and leaks.

That corpus is BanFakeNews: the test fakes in the published repository are also in its training file.
"""

from benchmarks.fakenews import Row

QUICK = ("logistic", "passive-aggressive", "tree", "voting")
COSTLY = ("adaboost", "gradient-boosting", "xgboost", "lightgbm")
SHORT_SEARCH = {"search": 2, "calibration": "none"}  # the search calibrates too

ROWS = [
    Row(recipe, "bangla", options={"learner": learner, **(SHORT_SEARCH if learner in COSTLY else {})})
    for recipe in ("hashing", "tfidf")
    for learner in QUICK + COSTLY
]
# What the published settings cost: first the collisions, then the cleaning and the runs of words.
ROWS += [
    Row("hashing", "bangla", options={"features": 100_000}),
    Row("tfidf", "bangla", options={"features": 100_000}),
    Row("tfidf", "bangla", options={"features": 100_000, "ngrams": 1, "stop_words": False, "stem": False}),
]
