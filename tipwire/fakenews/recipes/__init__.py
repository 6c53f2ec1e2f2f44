"""The table of recipes, a page for each system."""

from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from functools import partial
from math import isfinite
from typing import Any

import msgspec

from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import Features, Learner, Option, Options, Recipe
from tipwire.fakenews.recipes.bags import Counts, Hashed, Tfidf, words
from tipwire.fakenews.recipes.knowledge_graph import Truth, WithoutOutliers
from tipwire.fakenews.recipes.learners import chosen_learner
from tipwire.fakenews.recipes.neural import check_limits, neural
from tipwire.fakenews.recipes.reviews import OpinionShare, SideBySide, VerbsAndNouns
from tipwire.fakenews.recipes.topics import HashedIndices, VocabularyIndices
from tipwire.fakenews.recipes.word_graphs import DependencyGraphs, WordGraphs, by_lemma, by_position

# Our own recipe, which is the default and makes the shipped models, and the baseline that all are measured against.


def _wording(options: Options) -> Features:
    from tipwire.fakenews.wording import Wording

    return Wording(options.features, options.plain)


def _blend(options: Options) -> Learner:
    from tipwire.fakenews.wording import Blend

    return Blend(options.cost, options.seed)


_OWN = {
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


# The bag of words that was published for Fake.br, with any classic learner.


_PORTUGUESE = {
    "bag-of-words": Recipe(
        "Word counts, with a classic learner",
        Counts.of,
        chosen_learner,
        {"features": 5000, "ngrams": 1, "stop_words": False, "stem": False, "learner": "svm", "search": 0},
    ),
}


# BFND, made for Bangla: hashed runs of stems against TF-IDF, each with any classic learner.


TERMS: dict[str, Option] = {"features": 5000, "ngrams": 3, "stop_words": True, "stem": True}
_OPTIONS: dict[str, Option] = {**TERMS, "learner": "logistic", "search": 10}

_HASHING = {
    "hashing": Recipe("Signed hashes of 1-3-grams, with a tuned classic learner", Hashed.of, chosen_learner, _OPTIONS),
    "tfidf": Recipe("TF-IDF of 1-3-grams, with a tuned classic learner", Tfidf.of, chosen_learner, _OPTIONS),
}


# Deceptive reviews: Naive Bayes on words, then with verbs and nouns, then with the share of opinion.


_WORDS: dict[str, Option] = {
    "features": 100_000, "ngrams": 1, "stop_words": True, "stem": False, "learner": "bayes", "search": 0
}  # fmt: skip
_TAGS = _WORDS | {"pipeline": "en_core_web_sm"}
_OPINION = _TAGS | {"lexicon": ""}


def _with_tags(options: Options) -> Features:
    return SideBySide(tags=VerbsAndNouns(options.pipeline, options.lang), words=Counts.of(options))


def _with_opinion(options: Options) -> Features:
    return SideBySide(opinion=OpinionShare(options.lexicon), rest=_with_tags(options))


_REVIEWS = {
    "reviews": Recipe("Unigram Naive Bayes with Laplace smoothing", Counts.of, chosen_learner, _WORDS),
    "reviews-pos": Recipe("reviews, with counts of verbs and nouns", _with_tags, chosen_learner, _TAGS),
    "reviews-opinion": Recipe("reviews-pos, with the share of opinion words", _with_opinion, chosen_learner, _OPINION),
}


# Word graphs, and the knowledge graph of triples.


def _truth_learner(options: Options) -> Learner:
    return WithoutOutliers(chosen_learner(options)) if options.drop_outliers else chosen_learner(options)


_GRAPHS: dict[str, Recipe] = {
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


# BFND's autoencoder and recurrent networks, and BERT.


_INDICES: dict[str, Callable[..., Features]] = {"md5": HashedIndices, "vocabulary": VocabularyIndices}


def _reconstructed(options: Options) -> Features:
    with neural(options):
        from tipwire.fakenews.recipes.neural.autoencoders import Reconstructed
    return Reconstructed(Hashed.of(options), options)


def _indices(options: Options) -> Features:
    if options.indices not in _INDICES:
        raise TipwireError(f"indices cannot be {options.indices!r}: choose from {', '.join(_INDICES)}")
    tokenise = partial(words, lang=options.lang, stop_words=options.stop_words, stem=options.stem)
    return _INDICES[options.indices](tokenise, options.buckets, options.length)


def _recurrent(options: Options, cell: str, convolve: bool) -> Learner:
    with neural(options):
        from tipwire.fakenews.recipes.neural.network import Recurrent
    return Recurrent(options, cell, convolve)


def _frozen_bert(options: Options) -> Features:
    with neural(options):
        from tipwire.fakenews.recipes.neural.bert import FrozenBert
    return FrozenBert(options)


def _word_pieces(options: Options) -> Features:
    with neural(options):
        from tipwire.fakenews.recipes.neural.bert import WordPieces
    return WordPieces(options)


def _fine_tuned_bert(options: Options) -> Learner:
    with neural(options):
        from tipwire.fakenews.recipes.neural.bert import FineTunedBert
    return FineTunedBert(options)


def schedule(epochs: int, batch: int, rate: float) -> dict[str, Option]:
    return {"epochs": epochs, "batch": batch, "rate": rate, "calibration": "once"}


_RECURRENT: dict[str, Option] = {
    "indices": "md5",
    "buckets": 150_000,
    "length": 300,
    "stop_words": True,
    "stem": True,
    "embedding": 64,
    "hidden": 64,
    **schedule(10, 32, 2e-3),
}
_BERT: dict[str, Option] = {"checkpoint": "", "length": 512, "layers": 0}  # "" is by language, and 0 is all

_NEURAL = {
    "autoencoder": Recipe(
        "Signed hashes as an autoencoder rebuilds them, with a tuned classic learner",
        _reconstructed,
        chosen_learner,
        {**TERMS, "learner": "logistic", "search": 10, **schedule(20, 64, 1e-3)},
    ),
    **{
        name: Recipe(
            f"{name.upper()} on MD5-hashed token indices, or on a vocabulary",
            _indices,
            partial(_recurrent, cell=name.removeprefix("cnn-"), convolve=name.startswith("cnn-")),
            _RECURRENT,
        )
        for name in ("lstm", "gru", "cnn-lstm", "cnn-gru")
    },
    "bert-frozen": Recipe(
        "The mean of BERT's vectors, with a tuned classic learner",
        _frozen_bert,
        chosen_learner,
        {**_BERT, "learner": "logistic", "search": 10, "calibration": "once"},
    ),
    "bert": Recipe(
        "BERT, fine-tuned",
        _word_pieces,
        _fine_tuned_bert,
        {**_BERT, "dropout": 0.1, "tune_embeddings": True, **schedule(5, 16, 2e-5)},
    ),
}


# LDAVAE (Hosseini et al. 2022): a variational autoencoder's latent vector and LDA's topics, together or alone.


_SHARED: dict[str, Option] = {"vocabulary": 10_000, "learner": "logistic"}
_LDA: dict[str, Option] = {**_SHARED, "topics": 10}
_VAE: dict[str, Option] = {
    **_SHARED,
    "embedding": 32,
    "latent": 32,
    "length": 100,
    "vae_l2": 0.05,
    "head_l2": 0.3,
    **schedule(10, 64, 5e-3),
}


def latent(options: Options) -> Features:
    with neural(options):
        from tipwire.fakenews.recipes.neural.autoencoders import Latent
    vocabulary = VocabularyIndices(partial(words, lang=options.lang), options.vocabulary, options.length)
    return Latent(vocabulary, Options(seed=options.seed, **{name: getattr(options, name) for name in _VAE}))


def _topics(options: Options, beside: Features | None = None) -> Features:
    from tipwire.fakenews.recipes.topics import Topics

    check_limits(options)
    vocabulary = VocabularyIndices(partial(words, lang=options.lang, stop_words=True), options.vocabulary)
    return Topics(vocabulary, options, beside)


_LDAVAE = {
    "ldavae": Recipe(
        "A variational autoencoder's latent vector and LDA topics, which explain it",
        lambda options: _topics(options, latent(options)),
        chosen_learner,
        {**_VAE, **_LDA},
    ),
    "vae": Recipe("LDAVAE's latent vector alone", latent, chosen_learner, _VAE),
    "lda": Recipe("LDAVAE's topics alone", _topics, chosen_learner, _LDA),
}


RECIPES = _OWN | _HASHING | _NEURAL | _PORTUGUESE | _GRAPHS | _LDAVAE | _REVIEWS


# Finds a recipe by name, and checks the options that a user gives it.


# The share of the training texts that each way of calibrating holds out.
HELD_OUT = {
    "refit": 0.2,  # then learn again from all of them
    "once": 0.1,  # and keep that model: for costly recipes
    "none": 0.0,  # for learners whose scores are calibrated already
}
# Every recipe has these. One that lists them among its own options changes their defaults.
COMMON: dict[str, Option] = {"calibration": "refit", "even_odds": False}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise TipwireError(f"there is no recipe {name!r}; {hint(name, RECIPES) or '`tipwire model list` prints them'}")
    recipe: Recipe = RECIPES[name]
    return recipe


def checked(name: str, given: Mapping[str, Any]) -> dict[str, Option]:
    """All of a recipe's options: its defaults, changed by those given, which may be spelled as text."""
    options = {**COMMON, **recipe_named(name).options}
    for spelled, value in given.items():
        option = spelled if spelled in options else spelled.lower().replace("-", "_")
        if option not in options:
            advice = hint(option, options) or f"it has {', '.join(options)}"
            raise TipwireError(f"the recipe {name} has no option {spelled!r}; {advice}")
        options[option] = _converted(option, value, options[option])
    if options["calibration"] not in HELD_OUT:
        raise TipwireError(f"calibration cannot be {options['calibration']!r}: choose from {', '.join(HELD_OUT)}")
    return options


def hint(name: str, known: Collection[str]) -> str | None:
    close = get_close_matches(name, known, n=1)
    return f"did you mean {close[0]}?" if close else None


def _converted(option: str, value: Any, default: Option) -> Option:
    try:
        converted: Option = (
            str(value) if isinstance(default, str) else msgspec.convert(value, type(default), strict=False)
        )
    except msgspec.ValidationError as error:
        raise TipwireError(f"{option} cannot be {value!r}: {error}") from None
    if not isinstance(converted, str) and not (isfinite(converted) and converted >= min(0, float(default))):
        raise TipwireError(f"{option} cannot be {value!r}: it must be finite, and not negative")
    return converted
