"""A spaCy pipeline that is trained on the spot, for the English sentences of `kit`, and texts whose shape differs."""

import random
from functools import cache
from tempfile import TemporaryDirectory

import spacy
from spacy.lookups import Lookups
from spacy.training import Example

from tests.fakenews import kit
from tipwire.fakenews.labelled import Labelled

# The council approved the annual budget in the city .
_PARSE = {
    "heads": [1, 2, 2, 5, 5, 2, 8, 8, 2, 2],
    "deps": ["det", "nsubj", "ROOT", "det", "amod", "obj", "case", "det", "obl", "punct"],
    "pos": ["DET", "NOUN", "VERB", "DET", "ADJ", "NOUN", "ADP", "DET", "NOUN", "PUNCT"],
}
_SMALL = {
    "@architectures": "spacy.HashEmbedCNN.v2",
    "pretrained_vectors": None,
    "width": 32,
    "depth": 1,
    "embed_size": 300,
    "window_size": 1,
    "maxout_pieces": 2,
    "subword_features": False,
}


def folder():
    """For the option `pipeline`."""
    return _saved().name


def corpus(size=120, seed=0):
    """A fake text says one thing three times, so its graphs differ from a real one's."""
    plain, draw = kit.corpus(size, seed=seed), random.Random(seed)
    pairs = zip(plain.texts, plain.fake, strict=True)
    texts = (text + f" {kit.sentence(True, draw=draw)}" * 3 if fake else text for text, fake in pairs)
    return Labelled.of(texts, plain.fake, plain.groups)


@cache
def _saved():
    spacy.util.fix_random_seed(0)
    nlp, draw = spacy.blank("en"), random.Random(0)
    nlp.add_pipe("morphologizer", config={"model": {"tok2vec": _SMALL}})
    nlp.add_pipe("parser", config={"model": {"tok2vec": _SMALL}, "min_action_freq": 1})
    examples = [_example(nlp, draw) for _ in range(48)]
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.01
    for batch in spacy.util.minibatch(examples * 4, 8):
        nlp.update(batch, sgd=optimizer)
    lemmas = Lookups()
    lemmas.add_table("lemma_lookup", {"approved": "approve"})
    nlp.add_pipe("lemmatizer", config={"mode": "lookup"}).initialize(lookups=lemmas)
    saved = TemporaryDirectory()
    nlp.to_disk(saved.name)
    return saved


def _example(nlp, draw):
    doc = nlp.make_doc(" ".join(kit.sentence(draw.random() < 0.5, draw=draw) for _ in range(2)))
    heads = _PARSE["heads"] + [head + len(_PARSE["heads"]) for head in _PARSE["heads"]]
    return Example.from_dict(doc, {"heads": heads, "deps": _PARSE["deps"] * 2, "pos": _PARSE["pos"] * 2})
