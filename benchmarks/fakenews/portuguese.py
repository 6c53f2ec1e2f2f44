"""The bag of words on Fake.br, with the ten learners that were published."""

from benchmarks.fakenews import Row

PUBLISHED = {
    "tree": 0.772,
    "knn": 0.685,
    "mlp": 0.899,
    "bayes": 0.868,
    "svm": 0.897,
    "adaboost": 0.838,
    "catboost": 0.887,
    "gradient-boosting": 0.845,
    "lightgbm": 0.887,
    "forest": 0.869,
}

ROWS = [Row("bag-of-words", "fakebr", figure, options={"learner": name}) for name, figure in PUBLISHED.items()]
