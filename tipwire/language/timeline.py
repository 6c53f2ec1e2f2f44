"""The posts that add something to a story. Summarize shows them, and cluster holds on to them for it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from tipwire.core.messages import Member
from tipwire.language import Language
from tipwire.language.claims import Claims, Toll

KEY_TERMS = 24
NEW_KEY_TERMS = 3  # make a detail
LEAST_NEWS = 0.5
DENIALS = 2
WILD = 10  # a lone figure of this many times another, and of 100 or more, may be a mistake


class Step(NamedTuple):
    kind: Literal["toll", "denial", "detail"]
    member: Member
    adds: str | None = None


def steps(members: Iterable[Member], centroid: dict[int, float], language: Language) -> Iterator[Step]:
    """In order: each new high toll, the first denials, and each report that brings in several of the key terms."""
    unseen = set(islice(centroid, KEY_TERMS))
    tolls = _Tolls()
    denials: list[Member] = []
    for member in members:
        said = language.claims(member.post.text)
        if said.denies and (said.refutes or not member.comment) and _is_further(member, denials):
            denials.append(member)
            yield Step("denial", member)
        elif member.comment or (member.news is not None and member.news < LEAST_NEWS):
            continue
        elif said.tolls and (figures := tolls.new(member.post.writer, said)):
            yield Step("toll", member, figures)
        elif not unseen.isdisjoint(member.terms) and len(unseen.intersection(member.terms)) >= NEW_KEY_TERMS:
            yield Step("detail", member)
        else:
            continue
        unseen.difference_update(member.terms)


def _is_further(denial: Member, earlier: list[Member]) -> bool:
    alike = (denial.repeats(other) or denial.post.writer == other.post.writer for other in earlier)
    return len(earlier) < DENIALS and not any(alike)


class _Tolls:
    def __init__(self) -> None:
        self._tolls: defaultdict[str, Toll] = defaultdict(Toll)
        self._told: defaultdict[str, list[tuple[int, bool]]] = defaultdict(list)  # each figure, and if it was vague

    def new(self, writer: str, said: Claims) -> str:
        """In words, the figures that are above the agreed ones and those told."""
        fresh, words = [], dict(said.vague)
        for kind, count in said.tolls:
            if self._tolls[kind].hear(writer, count) and self._is_rise(kind, count, kind in words):
                self._told[kind].append((count, kind in words))
                fresh.append(f"{words.get(kind) or f'{count:,}'} {kind}")
        return ", ".join(fresh)

    def _is_rise(self, kind: str, count: int, vague: bool) -> bool:
        """Neither a wild figure nor a vague one hides the exact ones after it."""
        if vague:
            return all(told < count for told, _ in self._told[kind])
        return not any(count <= told < WILD * max(count, WILD) for told, rough in self._told[kind] if not rough)
