"""Train a small spaCy recogniser of people, places and organisations in tweets."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import spacy
from spacy.attrs import ORTH  # type: ignore[import-not-found]
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.util import fix_random_seed

from tipwire import models
from tipwire.training.corpora import Corpora
from tipwire.training.entity_labels import TEST, TRAIN, labelled, model_labelled

EPOCHS, BATCH = 10, 64
SHORT_WORD = 3  # letters: many outlets leave such a word of a headline as it is
NETWORK = {
    "hidden_width": 32,
    "tok2vec": {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": {
            "@architectures": "spacy.MultiHashEmbed.v2",
            "width": 48,
            "attrs": ["NORM", "PREFIX", "SUFFIX", "SHAPE"],
            "rows": [20_000, 500, 2000, 500],
            "include_static_vectors": False,
        },
        "encode": {
            "@architectures": "spacy.MaxoutWindowEncoder.v2",
            "width": 48,
            "depth": 2,
            "window_size": 1,
            "maxout_pieces": 2,
        },
    },
}

Casing = Callable[[str], str]


def _as_written(word: str) -> str:
    return word


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:]


def _headline(word: str) -> str:
    return word if len(word) <= SHORT_WORD else _capitalised(word)


# How often a post is shown in each. Otherwise the network takes every capital of a headline for a name.
CASINGS: dict[Casing, int] = {_as_written: 70, _capitalised: 11, _headline: 11, str.upper: 3, str.lower: 5}


def train(corpora: Corpora, path: Path) -> None:
    fix_random_seed(0)
    nlp = _untrained()
    posts = [*labelled(nlp, corpora, TRAIN), *model_labelled(nlp, corpora)]
    optimiser = nlp.initialize(lambda: (_example(post, _as_written) for post in posts))
    optimiser.averages = {}  # the mean of the weights over training beats the last step's
    for _ in range(EPOCHS):
        random.shuffle(posts)
        for start in range(0, len(posts), BATCH):
            casings = random.choices(list(CASINGS), list(CASINGS.values()), k=BATCH)
            nlp.update(list(map(_example, posts[start : start + BATCH], casings)), drop=0.1, sgd=optimiser)
    with nlp.use_params(optimiser.averages):
        _untrained().from_bytes(nlp.to_bytes(exclude=["vocab"])).to_disk(path)  # the weights, without the words


def evaluate(corpora: Corpora) -> dict[str, float]:
    """The shipped recogniser's scores on Tweebank's test set, which training never reads, and on it as headlines."""
    nlp = spacy.load(models.SHIPPED / "en" / models.FILES["entities"])
    posts = list(labelled(nlp, corpora, TEST))
    plain, headlines = (nlp.evaluate([_example(post, casing) for post in posts]) for casing in (_as_written, _headline))
    return {
        "precision": plain["ents_p"],
        "recall": plain["ents_r"],
        "f1": plain["ents_f"],
        "headline_f1": headlines["ents_f"],
    }


def _untrained() -> Language:
    nlp = spacy.blank("en")
    tokeniser: Any = nlp.tokenizer
    # It would give "Calif." the norm "California", which the examples, being made from words, never have.
    tokeniser.rules = {text: [{ORTH: part[ORTH]} for part in parts] for text, parts in tokeniser.rules.items()}
    nlp.add_pipe("ner", config={"model": NETWORK})
    return nlp


def _example(post: Doc, casing: Casing) -> Example:
    words = [casing(token.text) for token in post]
    tags = [f"{token.ent_iob_}-{token.ent_type_}".strip("-") for token in post]  # empty where it is unknown
    return Example(Doc(post.vocab, words), Doc(post.vocab, words, ents=tags))
