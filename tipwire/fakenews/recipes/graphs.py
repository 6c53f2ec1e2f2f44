"""Word graphs, and the knowledge graph of triples."""

from tipwire.fakenews.features.outliers import WithoutOutliers
from tipwire.fakenews.features.truth import Truth
from tipwire.fakenews.features.word_graphs import DependencyGraphs, WordGraphs, by_lemma, by_position
from tipwire.fakenews.learners.classic import chosen_learner
from tipwire.fakenews.parts import Learner
from tipwire.fakenews.recipe import Options, Recipe


def _truth_learner(options: Options) -> Learner:
    return WithoutOutliers(chosen_learner(options)) if options.drop_outliers else chosen_learner(options)


RECIPES: dict[str, Recipe] = {
    "graph-adjacent": Recipe(
        "The shape of the graph of adjacent words",
        lambda options: WordGraphs(options.lang),
        chosen_learner,
        {"learner": "logistic"},
    ),
    "graph-positions": Recipe(
        "The shape of the graph of dependency arcs between tokens",
        lambda options: DependencyGraphs(by_position, options.pipeline, options.lang),
        chosen_learner,
        {"learner": "logistic", "pipeline": ""},
    ),
    "graph-lemmas": Recipe(
        "The shape of the graph of dependency arcs between lemmas",
        lambda options: DependencyGraphs(by_lemma, options.pipeline, options.lang),
        chosen_learner,
        {"learner": "logistic", "pipeline": ""},
    ),
    "knowledge-graph": Recipe(
        "How near a text's subjects and objects lie in a graph of triples from the real texts",
        lambda options: Truth(options.pipeline, options.lang),
        _truth_learner,
        {"learner": "logistic", "pipeline": "", "drop_outliers": False},
    ),
}
