"""The table of recipes: our own, and those of the published systems, whose parts are in this folder.

Each part's module describes its method. `tipwire model list` prints each recipe's options, which `--set` changes:

    calibration    refit: learn from 80%, calibrate on the rest, then learn from all. once: learn from 90%, and
                   calibrate on the rest. none: keep the learner's own probabilities
    even_odds      give probabilities as if fake and real were equally common, which finds more of a rare class
    features       the most columns
    ngrams         the longest run of words
    stop_words     whether to drop them; and `stem`, whether to stem
    learner        logistic, passive-aggressive, svm, bayes, knn, mlp, tree, forest, adaboost, gradient-boosting,
                   voting (of logistic, passive-aggressive and tree), xgboost, lightgbm or catboost
    search         how many random settings of the learner to try, by AUC on three folds of whole groups
    plain, cost    `wording`: ignore case, most punctuation, links and mentions; the SVMs' C
    pipeline       a spaCy package or folder, which a saved model needs too
    drop_outliers  leave out training texts over 1.5 interquartile ranges beyond their class's quartiles
    lexicon        a file with a word a line, or a folder with positive-words.txt and negative-words.txt
    checkpoint     a Hugging Face name or folder of BERT, RoBERTa, XLM-R, CamemBERT or ELECTRA; by default, by language
    layers         how many of its lowest layers to keep, or 0 for all; `tune_embeddings` lets those learn too
    length         the most tokens read
    indices        md5, into so many `buckets`, or vocabulary
    vocabulary     the most words known

`epochs`, `batch`, `rate` and `dropout` set a network's training, and `embedding`, `hidden`, `latent` and `topics` its
sizes. `vae_l2` and `head_l2` are LDAVAE's penalties, which count once for the training set.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

from tipwire.core.errors import TipwireError
from tipwire.fakenews import wording
from tipwire.fakenews.parts import Features, Learner, Option, Options, Recipe, hint
from tipwire.fakenews.recipes.knowledge_graph import Truth, WithoutOutliers
from tipwire.fakenews.recipes.learners import chosen_learner
from tipwire.fakenews.recipes.neural import check_limits, neural_part
from tipwire.fakenews.recipes.reviews import OpinionShare, SideBySide, VerbsAndNouns
from tipwire.fakenews.recipes.terms import Counts, Hashed, HashedIndices, Tfidf, VocabularyIndices, words
from tipwire.fakenews.recipes.topics import Topics
from tipwire.fakenews.recipes.word_graphs import DependencyGraphs, WordGraphs, by_lemma, by_position

Defaults = dict[str, Option]


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise TipwireError(f"there is no recipe {name!r}; {hint(name, RECIPES) or '`tipwire model list` prints them'}")
    return RECIPES[name]


def checked(name: str, given: Mapping[str, Any]) -> Defaults:
    """All the options of the recipe with this name. Raises TipwireError if it or an option is wrong."""
    return recipe_named(name).checked(given)


def _bag(features: int, ngrams: int, *, stop_words: bool = False, stem: bool = False) -> Defaults:
    return {"features": features, "ngrams": ngrams, "stop_words": stop_words, "stem": stem}


def _schedule(epochs: int, batch: int, rate: float) -> Defaults:
    return {"epochs": epochs, "batch": batch, "rate": rate, "calibration": "once"}


def _indices(options: Options) -> Features:
    tokenise = partial(words, lang=options.lang, stop_words=options.stop_words, stem=options.stem)
    if options.indices == "md5":
        return HashedIndices(tokenise, options.buckets, options.length)
    if options.indices == "vocabulary":
        return VocabularyIndices(tokenise, options.buckets, options.length)
    raise TipwireError(f"indices cannot be {options.indices!r}: choose from md5, vocabulary")


def _recurrent(name: str) -> Recipe:
    cell = name.removeprefix("cnn-")
    return Recipe(
        name,
        f"{name.upper()} on MD5-hashed token indices, or on a vocabulary",
        _indices,
        lambda options: neural_part("network.Recurrent", options, cell, name.startswith("cnn-")),
        _INDICES | {"embedding": 64, "hidden": 64} | _schedule(10, 32, 2e-3),
    )


def _truth_learner(options: Options) -> Learner:
    return WithoutOutliers(chosen_learner(options)) if options.drop_outliers else chosen_learner(options)


def latent(options: Options) -> Features:
    """It gets only its own options, so it is the same part with and without topics beside it."""
    own = Options(seed=options.seed, **{name: getattr(options, name) for name in _VAE})
    vocabulary = VocabularyIndices(partial(words, lang=options.lang), options.vocabulary, options.length)
    part: Features = neural_part("autoencoders.Latent", own, vocabulary)
    return part


def _topics(options: Options, *, with_latent: bool = False) -> Features:
    check_limits(options)
    vocabulary = VocabularyIndices(partial(words, lang=options.lang, stop_words=True), options.vocabulary)
    return Topics(vocabulary, options, latent(options) if with_latent else None)


def _with_tags(options: Options) -> Features:
    return SideBySide(tags=VerbsAndNouns(options.pipeline, options.lang), words=Counts.of(options))


def _with_opinion(options: Options) -> Features:
    return SideBySide(opinion=OpinionShare(options.lexicon), rest=_with_tags(options))


_SVM: Defaults = {"learner": "svm", "search": 0}
_TUNED: Defaults = {"learner": "logistic", "search": 10}
_BFND = _bag(5000, 3, stop_words=True, stem=True) | _TUNED
_INDICES: Defaults = {"indices": "md5", "buckets": 150_000, "length": 300, "stop_words": True, "stem": True}
_BERT: Defaults = {"checkpoint": "", "length": 512, "layers": 0}  # "" is by language, and 0 is all
_PARSED: Defaults = {"learner": "logistic", "pipeline": ""}
_LDAVAE: Defaults = {"vocabulary": 10_000, "learner": "logistic"}
_VAE = _LDAVAE | {"embedding": 32, "latent": 32, "length": 100, "vae_l2": 0.05, "head_l2": 0.3}
_VAE |= _schedule(10, 64, 5e-3)
_REVIEWS: Defaults = _bag(100_000, 1, stop_words=True) | {"learner": "bayes", "search": 0}
_TAGGED: Defaults = _REVIEWS | {"pipeline": "en_core_web_sm"}

_TABLE = [
    wording.RECIPE,
    Recipe(
        "baseline",
        "TF-IDF of words and word pairs, with a linear SVM",
        Tfidf.of,
        chosen_learner,
        _bag(50_000, 2) | _SVM,
    ),
    # BFND, made for Bangla
    Recipe("hashing", "Signed hashes of 1-3-grams, with a tuned classic learner", Hashed.of, chosen_learner, _BFND),
    Recipe("tfidf", "TF-IDF of 1-3-grams, with a tuned classic learner", Tfidf.of, chosen_learner, _BFND),
    Recipe(
        "autoencoder",
        "Signed hashes as an autoencoder rebuilds them, with a tuned classic learner",
        lambda options: neural_part("autoencoders.Reconstructed", options, Hashed.of(options)),
        chosen_learner,
        _BFND | _schedule(20, 64, 1e-3),
    ),
    *map(_recurrent, ("lstm", "gru", "cnn-lstm", "cnn-gru")),
    # Published for Fake.br
    Recipe(
        "bert-frozen",
        "The mean of BERT's vectors, with a tuned classic learner",
        partial(neural_part, "bert.FrozenBert"),
        chosen_learner,
        _BERT | _TUNED | {"calibration": "once"},
    ),
    Recipe(
        "bert",
        "BERT, fine-tuned",
        partial(neural_part, "bert.WordPieces"),
        partial(neural_part, "bert.FineTunedBert"),
        _BERT | {"dropout": 0.1, "tune_embeddings": True} | _schedule(5, 16, 2e-5),
    ),
    Recipe("bag-of-words", "Word counts, with a classic learner", Counts.of, chosen_learner, _bag(5000, 1) | _SVM),
    Recipe(
        "graph-adjacent",
        "The shape of the graph of adjacent words",
        lambda options: WordGraphs(options.lang),
        chosen_learner,
        {"learner": "logistic"},
    ),
    Recipe(
        "graph-positions",
        "The shape of the graph of dependency arcs between tokens",
        lambda options: DependencyGraphs(by_position, options.pipeline, options.lang),
        chosen_learner,
        _PARSED,
    ),
    Recipe(
        "graph-lemmas",
        "The shape of the graph of dependency arcs between lemmas",
        lambda options: DependencyGraphs(by_lemma, options.pipeline, options.lang),
        chosen_learner,
        _PARSED,
    ),
    Recipe(
        "knowledge-graph",
        "How near a text's subjects and objects lie in a graph of triples from the real texts",
        lambda options: Truth(options.pipeline, options.lang),
        _truth_learner,
        _PARSED | {"drop_outliers": False},
    ),
    # LDAVAE (Hosseini et al. 2022)
    Recipe(
        "ldavae",
        "A variational autoencoder's latent vector and LDA topics, which explain it",
        partial(_topics, with_latent=True),
        chosen_learner,
        _VAE | {"topics": 10},
    ),
    Recipe("vae", "LDAVAE's latent vector alone", latent, chosen_learner, _VAE),
    Recipe("lda", "LDAVAE's topics alone", _topics, chosen_learner, _LDAVAE | {"topics": 10}),
    # Deceptive reviews
    Recipe("reviews", "Unigram Naive Bayes with Laplace smoothing", Counts.of, chosen_learner, _REVIEWS),
    Recipe("reviews-pos", "reviews, with counts of verbs and nouns", _with_tags, chosen_learner, _TAGGED),
    Recipe(
        "reviews-opinion",
        "reviews-pos, with the share of opinion words",
        _with_opinion,
        chosen_learner,
        _TAGGED | {"lexicon": ""},
    ),
]
RECIPES = {recipe.name: recipe for recipe in _TABLE}
