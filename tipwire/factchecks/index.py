"""Finds the fact-checks that a text repeats: an inverted index picks a few, and each of those is compared closely."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tipwire.core.events import FactCheck
from tipwire.factchecks.scoring import SURE, Likeness, Wording, likeness, may_be_alike
from tipwire.factchecks.terms import cleaned, frequencies, languages, sizes, terms
from tipwire.language import Language

MOST_MATCHES = 3
CANDIDATES = 8
NEAR = 0.5  # a candidate shares over this much of what the first does
READ = 2000  # characters of a text, claim or title
PASSAGE, OVERLAP = 400, 150  # characters: a long text is matched in parts, as it has a little of every claim
SMOOTHING_CLAIMS = 50  # added to their number, so that a term of a small file does not seem common
COMMON, LIGHTEST = 2.0, 0.3  # a term weighs its idf less the first, and at least the second
REMEMBERED = 1 << 14  # fact-checks whose terms are kept at hand
LENGTH_POWER = 0.4  # how much a claim's length counts against it in the index


class FactChecks:
    """Fact-checks in any languages. A text matches those in its own, as nothing is translated."""

    def __init__(self, factchecks: Iterable[FactCheck]) -> None:
        self._all = list(factchecks)
        texts = [f"{check.claim[:READ]} {(check.title or '')[:READ]}" for check in self._all]
        grouped = defaultdict(list)
        for check, lang in zip(self._all, languages(texts), strict=True):
            grouped[lang].append(check)
        self._indexes = [_Index(checks, lang) for lang, checks in grouped.items()]

    def __len__(self) -> int:
        return len(self._all)

    def matches(self, text: str) -> list[FactCheck]:
        """The best first. Empty if none is sure."""
        scored = [(found.score(len(self)), check) for check, found in self.candidates(text)]
        best: dict[str, FactCheck] = {}
        for value, check in sorted(scored, key=lambda pair: -pair[0]):
            if value >= SURE:
                best.setdefault(check.id, replace(check, score=round(value, 3)))
        return list(best.values())[:MOST_MATCHES]

    def candidates(self, text: str) -> Iterator[tuple[FactCheck, Likeness]]:
        """Those that share most with each passage of the text."""
        text = cleaned(text[:READ])
        for start in range(0, max(len(text) - OVERLAP, 1), PASSAGE - OVERLAP):
            for index in self._indexes:
                yield from index.candidates(text[start : start + PASSAGE])


class _Index:
    """The fact-checks of one language, by their terms."""

    def __init__(self, checks: list[FactCheck], lang: Language) -> None:
        self._checks, self._lang = checks, lang
        used, lengths = array("i"), []
        for check in checks:
            own = set(terms(" ".join(_claim_and_title(check)), lang))
            used.extend(own)
            lengths.append(len(own))
        order = np.argsort(used, kind="stable")
        self._terms = np.asarray(used)[order]  # sorted, with one entry for each fact-check that has the term
        self._rows = np.repeat(np.arange(len(checks), dtype=np.int32), lengths)[order]
        masses = np.bincount(self._rows, self._weights(self._terms), len(checks))
        self._scales = (1 + masses) ** -LENGTH_POWER
        self._terms_at = lru_cache(REMEMBERED)(self._terms_of_row)

    def candidates(self, passage: str) -> Iterator[tuple[FactCheck, Likeness]]:
        own = frozenset(terms(passage, self._lang))
        checks = [self._checks[row] for row in self._nearest(own) if may_be_alike(own, *self._terms_at(row))]
        if not checks:
            return
        text = Wording.of(passage, self._lang)
        wordings = [[Wording.of(part, self._lang) for part in _claim_and_title(check)] for check in checks]
        used = list(text.terms.union(*(wording.terms for wording in chain(*wordings))))
        listed = np.array(used, np.int32)
        size_of = dict(zip(used, sizes(listed).tolist(), strict=True))
        weight_of = dict(zip(used, self._weights(listed).tolist(), strict=True))
        for check, (claim, title) in zip(checks, wordings, strict=True):
            if found := likeness(text, claim, title, size_of, weight_of):
                yield check, found

    def _terms_of_row(self, row: int) -> tuple[list[int], list[int]]:
        claim, title = _claim_and_title(self._checks[row])
        return terms(claim, self._lang), terms(title, self._lang)

    def _nearest(self, own: frozenset[int]) -> list[int]:
        """The rows that share the most weight with these terms. Of equals, the first in the file comes first."""
        found = np.array(sorted(own), np.int32)
        starts, ends = self._spans(found)
        if (ends - starts).sum() == 0:
            return []
        sharing = np.concatenate([self._rows[start:end] for start, end in zip(starts, ends, strict=True)])
        shared = np.bincount(sharing, np.repeat(self._weights(found), ends - starts), len(self._checks)) * self._scales
        rows = np.flatnonzero(shared > shared.max() * NEAR)
        nearest: list[int] = rows[np.argsort(-shared[rows], kind="stable")[:CANDIDATES]].tolist()
        return nearest

    def _weights(self, found: NDArray[np.int32]) -> NDArray[np.float64]:
        """A term tells little if it is common either in ordinary posts or in these claims."""
        starts, ends = self._spans(found)
        in_claims = (ends - starts - 1) / (len(self._checks) + SMOOTHING_CLAIMS)
        idf = -np.log(np.maximum(frequencies(found, self._lang), in_claims))
        weights: NDArray[np.float64] = sizes(found) * np.maximum(idf - COMMON, LIGHTEST)
        return weights

    def _spans(self, found: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return self._terms.searchsorted(found, "left"), self._terms.searchsorted(found, "right")


def _claim_and_title(check: FactCheck) -> tuple[str, str]:
    return cleaned(check.claim[:READ]), cleaned((check.title or "")[:READ])
