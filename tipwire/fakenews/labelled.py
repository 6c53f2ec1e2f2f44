"""Texts with their labels, and how to split them and drop their copies so that no test leaks."""

import html
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from tipwire.core.errors import TipwireError
from tipwire.language.tokens import URL

_TRIES = 20  # to find a split with both classes on both sides
_NOISE = regex.compile(rf"^(?:rt @\w+:? ?)+|{URL}")
_SPELLING = regex.compile(r"[^\p{L}\p{N}\p{M}]+|[\u0300-\u036f\ufe0f]+")


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    fake: NDArray[np.bool_]
    groups: list[Hashable]  # the event, account or source of each text, or None

    @staticmethod
    def of(texts: Iterable[str], fake: Iterable[Any], groups: Iterable[Hashable] | None = None) -> "Labelled":
        """Each of `fake` is True or 1 for a fake text, and False or 0 for a real one."""
        listed, labels = list(texts), list(fake)
        grouped: list[Hashable] = [None] * len(listed) if groups is None else list(groups)
        for name, column in {"labels": labels, "groups": grouped}.items():
            if len(column) != len(listed):
                raise TipwireError(f"there are {len(listed):,} texts and {len(column):,} {name}: give one for each")
        for row, (text, label) in enumerate(zip(listed, labels, strict=True)):
            _check(row, text, label)
        return Labelled(listed, np.array(labels, bool), grouped)

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Labelled") -> "Labelled":
        return Labelled(self.texts + other.texts, np.concatenate([self.fake, other.fake]), self.groups + other.groups)

    def take(self, chosen: Iterable[Any]) -> "Labelled":
        """The rows with these numbers, or those that a mask picks."""
        rows = np.array(list(chosen))
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(int)
        return Labelled([self.texts[row] for row in rows], self.fake[rows], [self.groups[row] for row in rows])

    @property
    def fewer(self) -> int:
        """The size of the smaller class."""
        return int(min(self.fake.sum(), (~self.fake).sum()))

    @property
    def prior(self) -> float:
        """The log-odds that a text is fake."""
        return float(np.log(self.fake.sum() / (~self.fake).sum()))

    def group_numbers(self) -> NDArray[np.intp]:
        """A text without a group is one of its own."""
        numbers: dict[Hashable, int] = {}
        names = ((row, None) if group is None else group for row, group in enumerate(self.groups))
        return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.intp)

    def split(self, share: float, seed: int = 0) -> tuple["Labelled", "Labelled"] | None:
        """The rest, and about `share` of each class, in whole groups. None if either would lack a class."""
        groups = self.group_numbers()
        random = np.random.default_rng(seed)
        sizes = np.stack([np.bincount(groups, ~self.fake), np.bincount(groups, self.fake)], axis=1)
        for _ in range(_TRIES):
            held = np.isin(groups, _fill(sizes, share, random))
            rest, part = self.take(~held), self.take(held)
            if rest.fewer and part.fewer:
                return rest, part
        return None

    def each_group_out(self) -> Iterator[tuple["Labelled", "Labelled"]]:
        groups = self.group_numbers()
        return ((self.take(groups != group), self.take(groups == group)) for group in np.unique(groups))


def digests(texts: Iterable[str]) -> NDArray[np.uint32]:
    """Enough to know a text again, and too little to read it."""
    return np.array([crc32(_normalised(text).encode(errors="replace")) for text in texts], np.uint32)


def distinct(data: Labelled) -> tuple[Labelled, int]:
    """The first copy of each text, and how many texts were dropped altogether as their copies' labels disagree."""
    first: dict[str, int] = {}
    disputed = set()
    for row, text in enumerate(data.texts):
        original = first.setdefault(_normalised(text), row)
        if data.fake[row] != data.fake[original]:
            disputed.add(original)
    return data.take(row for row in first.values() if row not in disputed), len(disputed)


def without(data: Labelled, known: NDArray[np.uint32]) -> Labelled:
    """The texts whose digests are not among those known."""
    return data.take(~np.isin(digests(data.texts), known))


def _check(row: int, text: object, label: object) -> None:
    if not isinstance(text, str):
        raise TipwireError(f"texts[{row}] is {text!r:.40}, not a string: leave out the rows that have no text")
    if not (isinstance(label, Real | np.bool_) and label in (0, 1)):
        raise TipwireError(
            f"fake[{row}] is {label!r:.40}: give True or 1 for fake and False or 0 for real, "
            'as in [label == "fake" for label in labels]'
        )


def _fill(sizes: NDArray[Any], share: float, random: np.random.Generator) -> list[int]:
    """Groups in random order, as far as each brings both classes nearer their share, then any that a class lacks."""
    totals = sizes.sum(axis=0).tolist()
    counts = sizes.tolist()
    order = random.permutation(len(sizes)).tolist()
    lacking = [share * total for total in totals]
    chosen = []
    for group in order:
        after = [gap - count for gap, count in zip(lacking, counts[group], strict=True)]
        if _distance(after, totals) < _distance(lacking, totals):
            lacking = after
            chosen.append(group)
    for label in (0, 1):
        if not sizes[chosen, label].sum():
            chosen += [group for group in order if counts[group][label]][:1]
    return chosen


def _distance(gaps: list[float], totals: list[float]) -> float:
    return sum((gap / max(total, 1)) ** 2 for gap, total in zip(gaps, totals, strict=True))


def _normalised(text: str) -> str:
    """What copies share: the text without case, accents, spacing, punctuation, links or a retweet's prefix."""
    folded = unicodedata.normalize("NFKD", html.unescape(text)).casefold()
    return _SPELLING.sub("", _NOISE.sub("", folded)) or folded.strip()
