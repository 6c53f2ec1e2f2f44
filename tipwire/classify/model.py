"""The credibility model: its file format, and how it turns signals into probabilities, a verdict and reasons."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import tanh
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tipwire.classify.signals import CITED, Readers, Signal, values
from tipwire.core.events import Credibility, Reason
from tipwire.core.messages import TOKENS
from tipwire.models.linear import Weights, opened

FORMAT = 2  # apart from that of `Weights`, so that neither is taken for the other
SIGNALS = ("wording", "denials", "questions", "sources", "coordination", "new_accounts")

LIKELY = 0.5
LOW = 0.15
DENIERS, DENIED_SHARE = 3, 0.08
WIDELY = 1.38  # four sources with no copies, or eight if a third of the reports are copies
SLIGHT = 0.05  # a smaller effect is not worth a reason

_PHRASES = {
    "denials": "denied by {} author{}",
    "questions": "questioned by {} author{}",
    "sources": "reported by at least {} independent source{}",
    "coordination": "near-copies from {} new account{} in a burst",
    "new_accounts": "claimed by {} account{} under a month old",
}


class Head(NamedTuple):
    """A logistic model of a story's signals."""

    constant: float
    weights: dict[str, float]

    def probability(self, values: Mapping[str, float]) -> float:
        log_odds = self.constant + sum(self.weights.get(name, 0.0) * value for name, value in values.items())
        return 0.5 + 0.5 * tanh(log_odds / 2)


@dataclass(frozen=True)
class Model:
    readers: Readers
    fake: Head
    rumour: Head

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"format": FORMAT}
        for name, reader in self.readers._asdict().items():
            known = np.flatnonzero(reader.tokens).astype(np.int32)
            arrays |= {f"{name}_tokens": known, name: reader.tokens[known], f"{name}_constant": reader.constant}
        for name, head in (("fake", self.fake), ("rumour", self.rumour)):
            arrays[name] = [head.constant, *(head.weights[signal] for signal in SIGNALS)]
        np.savez_compressed(path, **arrays)

    @staticmethod
    def load(path: Path) -> "Model":
        with opened(path, FORMAT) as saved:
            readers = Readers(*(_reader(saved, name) for name in Readers._fields))
            return Model(readers, _head(saved, "fake"), _head(saved, "rumour"))


def judge(found: dict[str, Signal], model: Model) -> Credibility:
    evidence = values(found)
    fake = model.fake.probability(evidence)
    rumour = max(model.rumour.probability(evidence), fake)  # a false story is a rumour too
    return Credibility(round(fake, 3), round(rumour, 3), _verdict(fake, found), _reasons(found, model.fake))


def _verdict(fake: float, found: dict[str, Signal]) -> str:
    """Wording alone accuses no story, and nothing confirms one."""
    if found["denials"].number >= DENIERS and found["denials"].value >= DENIED_SHARE:
        return "likely false" if fake >= LIKELY else "disputed"
    if found["coordination"].number:
        return "suspicious spread"
    if found["sources"].value >= WIDELY and fake < LOW:
        return "widely reported, not verified"
    return "not enough evidence"


def _reasons(found: dict[str, Signal], head: Head) -> list[Reason]:
    reasons = []
    for name, signal in found.items():
        effect = head.weights[name] * signal.value
        if abs(effect) >= SLIGHT:
            cited = [member.post.id for member in signal.members[:CITED]]
            reasons.append(Reason(_phrase(name, signal), round(effect, 2), cited))
    return sorted(reasons, key=lambda reason: -abs(reason.effect))


def _phrase(name: str, signal: Signal) -> str:
    if name == "wording":
        return f"worded {'like' if signal.value > 0 else 'unlike'} early, unverified reports"
    if name == "text_model":
        return f"worded like the text model's {'fake' if signal.value > 0 else 'real'} examples"
    return _PHRASES[name].format(signal.number, "" if signal.number == 1 else "s")


def _reader(saved: Mapping[str, Any], name: str) -> Weights:
    tokens = np.zeros(TOKENS, np.float32)
    tokens[saved[f"{name}_tokens"]] = saved[name]
    return Weights(tokens, float(saved[f"{name}_constant"]))


def _head(saved: Mapping[str, Any], name: str) -> Head:
    constant, *weights = map(float, saved[name])
    return Head(constant, dict(zip(SIGNALS, weights, strict=True)))
