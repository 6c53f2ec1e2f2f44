"""The genre of every post in the corpora: model-labelled for a few thousand, and by a teacher for the rest.

`genres.csv` holds the labels, by a hash of each post's text.
"""

import html
import re
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from tipwire.core.files import replacement
from tipwire.core.posts import Post
from tipwire.fakenews.parts import needing
from tipwire.ingest import read_posts
from tipwire.language import language
from tipwire.language.tokens import URL, terms_of
from tipwire.training.corpora import Corpora, own_table

GENRES = ("grave report", "hard report", "soft report", "reaction", "opinion", "feature", "promotion", "chatter")
CHECKPOINT = "sentence-transformers/all-MiniLM-L12-v2"
HELD_OUT = 8  # one group in so many is kept from all training, to measure by

_LINK_OR_PREFIX = re.compile(rf"{URL}|^RT @\w+:")
_MENTION = re.compile(r"@\w+")


class Example(NamedTuple):
    text: str
    corpus: str
    group: str  # an account, an event or an outlet: never on both sides of a split

    @property
    def digest(self) -> str:
        return digest(self.text)

    @property
    def held_out(self) -> bool:
        return crc32(self.group.encode(errors="replace")) % HELD_OUT == 0


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def examples(corpora: Corpora) -> list[Example]:
    """Each text once, without those that have the terms of a post in the test set."""
    tested = {_terms(row["text"]) for row in corpora.rows("languages/news_test")}
    by_text = {example.text: example for example in all_examples(corpora)}
    return [example for text, example in by_text.items() if _terms(text) not in tested]


def labels() -> dict[str, int]:
    """The number of each labelled post's genre, by digest."""
    return {row["digest"]: GENRES.index(row["genre"]) for row in own_table("genres")}


def taught(posts: list[Example]) -> NDArray[np.float32]:
    """The teacher's probability of each genre for each post. It is slow, so its answers are cached."""
    known = labels()
    inputs = repr([CHECKPOINT, known, [post.digest for post in posts]])
    cached = user_cache_path("tipwire", ensure_exists=True) / f"genres-{crc32(inputs.encode()):08x}.npy"
    if not cached.exists():
        with replacement(cached) as partial, partial.open("wb") as file:
            np.save(file, _teach(posts, known))
    probabilities: NDArray[np.float32] = np.load(cached)
    return probabilities


def _teach(posts: list[Example], known: dict[str, int]) -> NDArray[np.float32]:
    with needing("neural"):
        from tipwire.training.teacher import Teacher

    labelled = [post for post in posts if post.digest in known and not post.held_out]
    teacher = Teacher(CHECKPOINT, len(GENRES))
    teacher.fit([plain(post.text) for post in labelled], [known[post.digest] for post in labelled])
    return teacher.probabilities([plain(post.text) for post in posts])


def plain(text: str) -> str:
    """Without links, which give a corpus away, and without handles."""
    return _MENTION.sub("@", _LINK_OR_PREFIX.sub("", html.unescape(text)))


def _terms(text: str) -> frozenset[int]:
    return frozenset(terms_of(language("en").tokenise(text)))


def all_examples(corpora: Corpora) -> Iterator[Example]:
    for row in corpora.rows("news_filter/account_timelines"):
        yield Example(row["text"], row["group"], row["user"])
    for row in corpora.rows("news_filter/humour_accounts"):
        yield Example(row["text"], "humour", "humour")
    for corpus in ("crisislex_t6", "crisislex_t26"):
        for row in corpora.rows(f"news_filter/{corpus}"):
            yield Example(row["text"], corpus, row["event"].lower())
    for row in corpora.rows("sentiment/semeval2017"):
        yield Example(row["text"], "semeval", row["id"])
    for row in corpora.rows("languages/headlines"):
        if row["lang"] == "en":
            yield Example(row["text"], "headlines", str(row["outlet"]))
    for row in corpora.rows("veracity/isot/titles"):
        if row["label"] != "fake":
            yield Example(row["title"], "isot", "Reuters' titles")
    for post in read_posts([corpora.path("streams/raw_v1"), corpora.path("streams/raw_2021")]):
        if isinstance(post, Post) and post.lang == "en":
            yield Example(post.text, "stream", post.writer)
