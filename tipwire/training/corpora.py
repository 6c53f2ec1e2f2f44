"""Readers for the public corpora. Those of fake and real texts are each split so that the test says something."""

import csv
import gzip
import os
import re
from collections.abc import Callable, Iterable, Iterator
from html import unescape
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from scipy.sparse import csr_array

from tipwire.core.errors import TipwireError
from tipwire.core.messages import TOKENS
from tipwire.fakenews.labelled import Labelled, distinct

Row = dict[str, Any]
HOTEL_SPLITS = 20
HOTEL_FOLDS = 5
_TELLS = re.compile("['\"‘’‚“”„,]")


class Corpora:
    """The folder of public corpora, laid out as replay_data/README.md describes."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        named = folder or os.environ.get("TIPWIRE_DATA")
        if not named:
            raise TipwireError("training needs the public corpora: name their folder with --data or TIPWIRE_DATA")
        self._folder = Path(named)

    def path(self, name: str) -> Path:
        path = self._folder / name
        if not path.exists():
            raise TipwireError(f"{path} is missing: replay_data/README.md lists the corpora and their paths")
        return path

    def rows(self, name: str) -> Iterator[Row]:
        with gzip.open(self.path(f"{name}.jsonl.gz")) as file:
            yield from map(msgspec.json.decode, file)

    def table(self, name: str) -> list[Row]:
        return _table(self.path(f"{name}.csv"))


class Split(NamedTuple):
    train: Labelled
    tests: dict[str, Labelled]


class Corpus(NamedTuple):
    lang: str
    splits: Callable[[Corpora], list[Split]]  # several are folds, whose tests are scored as one


def own_table(name: str) -> list[Row]:
    """One of those that come with tipwire."""
    return _table(Path(__file__).with_name(f"{name}.csv"))


def token_matrix(posts: list[list[int]]) -> csr_array:
    """A row a post, with 1 in the column of each of its tokens."""
    columns = np.fromiter(chain.from_iterable(posts), np.int32)
    starts = np.cumsum([0, *map(len, posts)], dtype=np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(posts), TOKENS))


def fakebr_articles(corpora: Corpora) -> Labelled:
    """Size-normalised, as length alone tells the full texts apart. A group is a fake article and its true pair."""
    return _labelled(corpora.rows("veracity/fakebr/size_normalized"), "text", "label", "fake", "pair_id")


def g1_sets(corpora: Corpora) -> dict[str, Labelled]:
    """For testing only."""
    rows = list(corpora.rows("veracity/fakebr/g1_validation"))
    return {
        f"G1 {name}": _labelled((row for row in rows if row["set"] == name), "text", "label", "fake")
        for name in ("custom", "covid")
    }


def constraint_posts(corpora: Corpora, *parts: str) -> Labelled:
    """The parts are train, val and test."""
    rows = (row for part in parts for row in corpora.table(f"veracity/constraint2021/{part}"))
    return _labelled(rows, "tweet", "label", "fake")


def bangla_articles(corpora: Corpora, *parts: str) -> Labelled:
    """MultiBanFake's headlines with their descriptions. The parts are validation and test."""
    rows = [row for row in corpora.rows("veracity/bangla/multibanfake") if row["split"] in parts]
    texts = (f"{row['headline'] or ''}\n{row['description'] or ''}".strip() for row in rows)
    return Labelled.of(texts, (str(row["label"]) == "1" for row in rows))


def isot_titles(corpora: Corpora) -> Labelled:
    """Without quote marks or commas: in this copy a garbled quote marks the fakes, and only real titles have commas."""
    titles = _labelled(corpora.rows("veracity/isot/titles"), "title", "label", "fake")
    return distinct(Labelled.of((" ".join(_TELLS.sub("", title).split()) for title in titles.texts), titles.fake))[0]


def covid_claims(corpora: Corpora) -> Labelled:
    """Many are in Constraint too, so the two are never pooled."""
    return distinct(_labelled(corpora.table("veracity/covid/covidSelfDataset"), "text", "outcome", "fake"))[0]


def mediaeval_posts(corpora: Corpora, part: str) -> Labelled:
    """The 2016 task's dev or test part, grouped by event."""
    posts = corpora.rows("veracity/mediaeval/posts")
    rows = (row for row in posts if str(row["year"]) == "2016" and row["split"] == part)
    return _labelled(rows, "text", "label", "fake", "event")


def pheme_tweets(corpora: Corpora) -> Labelled:
    """Source tweets, grouped by event. The unverified ones are left out."""
    rows = [row for row in corpora.rows("veracity/pheme/threads") if row["label"] in ("false", "true", "non-rumour")]
    texts = (unescape(row["source"]["text"]) for row in rows)
    return Labelled.of(texts, (row["label"] == "false" for row in rows), (row["event"] for row in rows))


def ott_reviews(corpora: Corpora) -> Labelled:
    return _labelled(corpora.table("veracity/hotel_reviews/ott"), "review", "deceptive", "deceptive", "hotel")


def hotel_reviews(corpora: Corpora) -> Labelled:
    fake, real = (_reviews(corpora, kind) for kind in "FT")
    return Labelled.of(fake + real, [True] * len(fake) + [False] * len(real))


def _ott_folds(corpora: Corpora) -> list[Split]:
    reviews = ott_reviews(corpora)
    folds = reviews.group_numbers() % HOTEL_FOLDS
    return [Split(reviews.take(folds != k), {"test": reviews.take(folds == k)}) for k in range(HOTEL_FOLDS)]


def _hotel_splits(corpora: Corpora) -> list[Split]:
    """One 80/20 split tests only 86 reviews, which leaves five points to chance."""
    reviews = hotel_reviews(corpora)
    return [split for seed in range(HOTEL_SPLITS) for split in _held_out(reviews, 0.2, seed=seed)]


def _given(train: Labelled, test: Labelled) -> list[Split]:
    return [Split(train, {"test": test})]


def _held_out(data: Labelled, share: float, further: dict[str, Labelled] | None = None, seed: int = 0) -> list[Split]:
    train, test = data.split(share, seed) or (data, data.take([]))
    return [Split(train, {"test": test, **(further or {})})]


CORPORA = {
    "fakebr": Corpus("pt", lambda c: _held_out(fakebr_articles(c), 0.3, g1_sets(c))),
    "constraint": Corpus("en", lambda c: _given(constraint_posts(c, "train", "val"), constraint_posts(c, "test"))),
    "bangla": Corpus("bn", lambda c: _given(bangla_articles(c, "validation"), bangla_articles(c, "test"))),
    "isot": Corpus("en", lambda c: _held_out(isot_titles(c), 0.2)),
    "covid": Corpus("en", lambda c: _held_out(covid_claims(c), 0.2)),
    "mediaeval": Corpus("en", lambda c: _given(mediaeval_posts(c, "dev"), mediaeval_posts(c, "test"))),
    "pheme": Corpus("en", lambda c: [Split(rest, {"test": event}) for rest, event in pheme_tweets(c).each_group_out()]),
    "ott": Corpus("en", _ott_folds),
    "hotels": Corpus("en", _hotel_splits),
}


def _labelled(rows: Iterable[Row], text: str, label: str, fake: str, group: str = "") -> Labelled:
    kept = [row for row in rows if (row[text] or "").strip()]
    return Labelled.of(
        (row[text] for row in kept), (row[label] == fake for row in kept), (row.get(group) for row in kept)
    )


def _table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _reviews(corpora: Corpora, kind: str) -> list[str]:
    lines = corpora.path(f"veracity/hotel_reviews/hotel{kind}-train.txt").read_text("utf-8").split("\n")
    return [review for line in lines if (review := line.partition("\t")[2].strip())]
