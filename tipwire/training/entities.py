"""Train a small spaCy recogniser of people, places and organisations in tweets."""

import random
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.util import fix_random_seed

from tipwire import models
from tipwire.language.tokens import sanitise
from tipwire.training.corpora import Corpora

TRAIN = [
    *(f"btc/{part}.conll" for part in "abefgh"),
    *(f"wnut17/{part}" for part in ("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated")),
    *("tweebank/train.bio", "tweebank/dev.bio"),
]
TEST = ["tweebank/test.bio"]
LABELS = {
    "PER": "PER",
    "person": "PER",
    "LOC": "LOC",
    "location": "LOC",
    "ORG": "ORG",
    "corporation": "ORG",
    "group": "ORG",
}
EPOCHS, BATCH = 16, 32
NETWORK = {
    "hidden_width": 32,
    "tok2vec": {
        "@architectures": "spacy.HashEmbedCNN.v2",
        "width": 48,
        "depth": 2,
        "embed_size": 4000,
        "window_size": 1,
        "maxout_pieces": 2,
        "subword_features": True,
        "pretrained_vectors": None,
    },
}


def train(corpora: Corpora, path: Path) -> None:
    fix_random_seed(0)
    nlp = _untrained()
    examples = list(_examples(nlp, corpora, TRAIN))
    optimiser = nlp.initialize(lambda: examples)
    optimiser.averages = {}  # the mean of the weights over training beats the last step's
    for _ in range(EPOCHS):
        random.shuffle(examples)
        for start in range(0, len(examples), BATCH):
            nlp.update(examples[start : start + BATCH], drop=0.2, sgd=optimiser)
    with nlp.use_params(optimiser.averages):
        _untrained().from_bytes(nlp.to_bytes(exclude=["vocab"])).to_disk(path)  # the weights, without the words


def evaluate(corpora: Corpora) -> dict[str, float]:
    """The shipped recogniser's scores on Tweebank's test set, which training never reads."""
    nlp = spacy.load(models.SHIPPED / "en" / models.FILES["entities"])
    scores = nlp.evaluate(list(_examples(nlp, corpora, TEST)))
    return {"precision": scores["ents_p"], "recall": scores["ents_r"], "f1": scores["ents_f"]}


def _untrained() -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("ner", config={"model": NETWORK})
    return nlp


def _examples(nlp: Language, corpora: Corpora, names: list[str]) -> Iterator[Example]:
    for name in names:
        lines = corpora.path(f"entities/{name}").read_text(encoding="utf-8").splitlines()
        for filled, rows in groupby((line.split() for line in lines), key=bool):
            if filled and (tagged := list(_sanitised([row for row in rows if row[0] != "-DOCSTART-"]))):
                words, tags = map(list, zip(*tagged, strict=True))
                yield Example(Doc(nlp.vocab, words), Doc(nlp.vocab, words, ents=tags))


def _sanitised(rows: list[list[str]]) -> Iterator[tuple[str, str]]:
    """The words and tags of a tweet as the recogniser will meet it: no URLs or mentions, and hashtags split."""
    sign, inside = "", None
    for row in rows:
        if row[0] in ("@", "#"):  # one corpus makes these tokens of their own
            sign, inside = row[0], None
            continue
        position, _, kind = row[-1].partition("-")
        label = LABELS.get(kind) if len(row) > 1 else None
        inside = inside if position == "I" else None
        for word in sanitise(sign + row[0]).split():
            yield word, "O" if label is None else f"{'I' if inside == label else 'B'}-{label}"
            inside = label
        sign = ""
