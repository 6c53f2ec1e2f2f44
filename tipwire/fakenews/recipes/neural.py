"""BFND's autoencoder and recurrent networks, and BERT."""

from collections.abc import Callable
from functools import partial

from tipwire.errors import TipwireError
from tipwire.fakenews.features.bags import Hashed
from tipwire.fakenews.features.indices import HashedIndices, VocabularyIndices
from tipwire.fakenews.features.words import words
from tipwire.fakenews.learners.classic import chosen_learner
from tipwire.fakenews.neural.limits import neural
from tipwire.fakenews.parts import Features, Learner
from tipwire.fakenews.recipe import Option, Options, Recipe
from tipwire.fakenews.recipes.hashing import TERMS

_INDICES: dict[str, Callable[..., Features]] = {"md5": HashedIndices, "vocabulary": VocabularyIndices}


def _reconstructed(options: Options) -> Features:
    with neural(options):
        from tipwire.fakenews.neural.autoencoder import Reconstructed
    return Reconstructed(Hashed.of(options), options)


def _indices(options: Options) -> Features:
    if options.indices not in _INDICES:
        raise TipwireError(f"indices cannot be {options.indices!r}: choose from {', '.join(_INDICES)}")
    tokenise = partial(words, lang=options.lang, stop_words=options.stop_words, stem=options.stem)
    return _INDICES[options.indices](tokenise, options.buckets, options.length)


def _recurrent(options: Options, cell: str, convolve: bool) -> Learner:
    with neural(options):
        from tipwire.fakenews.neural.recurrent import Recurrent
    return Recurrent(options, cell, convolve)


def _frozen_bert(options: Options) -> Features:
    with neural(options):
        from tipwire.fakenews.neural.bert import FrozenBert
    return FrozenBert(options)


def _word_pieces(options: Options) -> Features:
    with neural(options):
        from tipwire.fakenews.neural.bert import WordPieces
    return WordPieces(options)


def _fine_tuned_bert(options: Options) -> Learner:
    with neural(options):
        from tipwire.fakenews.neural.bert import FineTunedBert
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

RECIPES = {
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
