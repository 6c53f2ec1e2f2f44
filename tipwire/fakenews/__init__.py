"""The fake-news library: recipes made of features and a learner, with one trainer and one evaluator."""

from typing import Literal

from msgspec import Struct

from tipwire.fakenews.parts import Evidence

# The answer to a check.


NOTE = "This judges how the text is worded, not whether it is true. It checks no facts."


class Check(Struct):
    label: Literal["fake", "real", "unknown"]
    fake_probability: float | None = None
    reason: str | None = None  # why it is unknown
    evidence: list[Evidence] = []
    note: str = NOTE
