"""The fake-news library: `check`, and the recipes of features and a learner that make its models.

This file holds only the answer to a check, so that naming it imports nothing heavy.
"""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from tipwire.core.events import FactCheck

NOTE = "This judges how the text is worded, not whether it is true. It checks no facts."


class Evidence(Struct, frozen=True, gc=False):
    text: str
    effect: float  # on the log-odds that the text is fake

    def __iter__(self) -> Iterator[Any]:
        """So that `dict` takes a list of these."""
        return iter((self.text, self.effect))


class CheckRow(NamedTuple):
    label: str
    fake_probability: float | None
    reason: str | None
    evidence: str
    factchecks: str  # their ids


class Check(Struct):
    label: Literal["fake", "real", "unknown"]
    fake_probability: float | None = None
    reason: str | None = None  # why it is unknown
    evidence: list[Evidence] = []
    note: str = NOTE
    factchecks: list[FactCheck] = []

    def row(self) -> CheckRow:
        """Flat, for a DataFrame."""
        evidence = "; ".join(f"{clue.text} {clue.effect:+.2f}" for clue in self.evidence)
        factchecks = "; ".join(lead.id for lead in self.factchecks)
        return CheckRow(self.label, self.fake_probability, self.reason, evidence, factchecks)
