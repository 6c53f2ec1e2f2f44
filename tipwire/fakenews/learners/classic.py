"""The classic learners by name, for dense or sparse features."""

from tipwire.errors import TipwireError
from tipwire.fakenews.parts import Learner
from tipwire.fakenews.recipe import Options

NAMES = (
    *("logistic", "passive-aggressive", "svm", "bayes", "knn", "mlp", "tree", "forest", "voting"),
    *("adaboost", "gradient-boosting", "xgboost", "lightgbm", "catboost"),
)
VOTERS = ("logistic", "passive-aggressive", "tree")
MOST_DRAWS = 1000


def learner(name: str, options: Options) -> Learner:
    """Reads `options.seed`, and `options.search` if there is one: how many random settings to try."""
    from tipwire.fakenews.learners.tuned import Tuned, Voting

    draws = getattr(options, "search", 0)
    if name not in NAMES:
        raise TipwireError(f"there is no learner {name!r}: choose from {', '.join(NAMES)}")
    if not 0 <= draws <= MOST_DRAWS:
        raise TipwireError(f"search is how many settings to try, from 0 to {MOST_DRAWS}, not {draws}")
    if name == "voting":
        return Voting({voter: learner(voter, options) for voter in VOTERS})
    return Tuned(name, options.seed, draws)


def chosen_learner(options: Options) -> Learner:
    """For a recipe that has the option `learner`."""
    return learner(options.learner, options)
