"""The posts that add something to a story. Summarize shows them, and cluster holds on to them for it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from tipwire.claims import Toll, claims
from tipwire.messages import Member

KEY_TERMS = 24
NEW_KEY_TERMS = 3  # make a detail
LEAST_NEWS = 0.5
DENIALS = 2


class Step(NamedTuple):
    kind: Literal["toll", "denial", "detail"]
    member: Member
    adds: str | None = None


def steps(members: Iterable[Member], centroid: dict[int, float]) -> Iterator[Step]:
    """In order: each new high toll, the first denials, and each report that brings in several of the key terms."""
    unseen = set(islice(centroid, KEY_TERMS))
    tolls = _Tolls()
    denials: list[Member] = []
    for member in members:
        said = claims(member.post.text)
        if (said.refutes if member.comment else said.denies) and _is_further(member, denials):
            denials.append(member)
            yield Step("denial", member)
        elif member.comment or (member.news is not None and member.news < LEAST_NEWS):
            continue
        elif said.tolls and (figures := tolls.new(member.post.writer, said.tolls)):
            yield Step("toll", member, figures)
        elif len(unseen.intersection(member.terms)) >= NEW_KEY_TERMS:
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
        self._told: set[tuple[str, int]] = set()

    def new(self, writer: str, tolls: Iterable[tuple[str, int]]) -> str:
        """In words, the figures that are above the agreed ones and have not been told."""
        fresh = [toll for toll in tolls if self._tolls[toll[0]].hear(writer, toll[1]) and toll not in self._told]
        self._told.update(fresh)
        return ", ".join(f"{count:,} {kind}" for kind, count in fresh)
