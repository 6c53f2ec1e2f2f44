"""The names in tweets: as people labelled them in three small corpora, and as a teacher finds them in the news."""

import random
from collections.abc import Iterator
from itertools import groupby
from zlib import crc32

import msgspec
from platformdirs import user_cache_path
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from tipwire.core.files import replacement
from tipwire.fakenews.parts import needing
from tipwire.language.tokens import is_headline_case, sanitise, spaced
from tipwire.training import genres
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

CHECKPOINT = "dslim/bert-base-NER"
NEWS = {"news", "news_sport", "news_tech_entertainment", "headlines", "crisislex_t6", "crisislex_t26", "semeval"}
POSTS, BATCH = 100_000, 64
SURE = 0.8  # words that the teacher is less sure of teach nothing

Found = tuple[int, int, str, float]  # a name's start and end among characters, its label and its probability


def labelled(nlp: Language, corpora: Corpora, names: list[str]) -> Iterator[Doc]:
    for name in names:
        lines = corpora.path(f"entities/{name}").read_text(encoding="utf-8").splitlines()
        for filled, rows in groupby((line.split() for line in lines), key=bool):
            if filled and (tagged := list(_sanitised([row for row in rows if row[0] != "-DOCSTART-"]))):
                words, tags = map(list, zip(*tagged, strict=True))
                yield Doc(nlp.vocab, words, ents=tags)


def _sanitised(rows: list[list[str]]) -> Iterator[tuple[str, str]]:
    """The words and tags of a tweet, sanitised as live posts are. A corpus's placeholder for a link stays."""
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


def model_labelled(nlp: Language, corpora: Corpora) -> Iterator[Doc]:
    texts = _news(corpora)
    for doc, found in zip(map(nlp.make_doc, texts), taught(texts), strict=True):
        chances: dict[Span, float] = {}
        for start, end, label, chance in found:
            if span := doc.char_span(start, end, label, alignment_mode="expand"):
                chances[span] = chance
        spans = filter_spans(chances)
        sure = [span for span in spans if chances[span] >= SURE and span.label_ in LABELS]
        doc.set_ents(sure, missing=[span for span in spans if chances[span] < SURE])
        yield doc


def _news(corpora: Corpora) -> list[str]:
    """Only posts whose capitals mean something, as the teacher leans on them. The shortest come first."""
    texts = {spaced(example.text) for example in genres.all_examples(corpora) if example.corpus in NEWS}
    cased = sorted(text for text in texts if text != text.lower() and not is_headline_case(text))
    return sorted(random.Random(0).sample(cased, min(POSTS, len(cased))), key=len)


def taught(texts: list[str]) -> list[list[Found]]:
    """The teacher's names in each text. It takes most of a CPU hour, so its answers are cached."""
    inputs = repr([CHECKPOINT, texts])
    cached = user_cache_path("tipwire", ensure_exists=True) / f"entities-{crc32(inputs.encode()):08x}.json"
    if not cached.exists():
        with replacement(cached) as partial:
            partial.write_bytes(msgspec.json.encode(list(_teach(texts))))
    return msgspec.json.decode(cached.read_bytes(), type=list[list[Found]])


def _teach(texts: list[str]) -> Iterator[list[Found]]:
    with needing("neural"):
        from transformers import pipeline

    teacher = pipeline("token-classification", CHECKPOINT, aggregation_strategy="first", dtype="bfloat16")
    for names in teacher(texts, batch_size=BATCH):
        yield [(name["start"], name["end"], name["entity_group"], float(name["score"])) for name in names]
