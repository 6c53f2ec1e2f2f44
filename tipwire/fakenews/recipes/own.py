"""Our own recipe, which is the default and makes the shipped models, and the baseline that all are measured against."""

from tipwire.fakenews.features.bags import Tfidf
from tipwire.fakenews.learners.classic import chosen_learner
from tipwire.fakenews.parts import Features, Learner
from tipwire.fakenews.recipe import Options, Recipe


def _wording(options: Options) -> Features:
    from tipwire.fakenews.features.wording import Wording

    return Wording(options.features, options.plain)


def _blend(options: Options) -> Learner:
    from tipwire.fakenews.learners.blend import Blend

    return Blend(options.cost, options.seed)


RECIPES = {
    "wording": Recipe(
        "N-grams of letters, words and word shapes, with a blend of two linear SVMs",
        _wording,
        _blend,
        {"features": 1_000_000, "plain": False, "cost": 4.0},
    ),
    "baseline": Recipe(
        "TF-IDF of words and word pairs, with a linear SVM",
        Tfidf.of,
        chosen_learner,
        {"features": 50_000, "ngrams": 2, "stop_words": False, "stem": False, "learner": "svm", "search": 0},
    ),
}
