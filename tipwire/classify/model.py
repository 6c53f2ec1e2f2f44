"""The credibility model: how it turns signals into probabilities, and its file format."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tipwire.classify.signals import Readers
from tipwire.core.messages import TOKENS
from tipwire.models.linear import Weights, logistic, opened

FORMAT = 2  # apart from that of `Weights`, so that neither is taken for the other
SIGNALS = ("wording", "denials", "questions", "sources", "coordination", "new_accounts")  # whose weights are saved
# The weights of the evidence that no corpus can teach, as a labelled thread has one source. They are judgement.
PRIORS = {
    "outlets": -0.3,
    "officials": -0.1,
    "eyewitnesses": -0.1,
    "trusted": -1.0,
    "distrusted": 1.5,
    "official_denials": 1.0,
    "flooding": 1.5,
}


class Head(NamedTuple):
    """A logistic model of a story's signals."""

    constant: float
    weights: dict[str, float]

    def probability(self, values: Mapping[str, float]) -> float:
        log_odds = self.constant + sum(self.weights.get(name, 0.0) * value for name, value in values.items())
        return logistic(log_odds)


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


def _reader(saved: Mapping[str, Any], name: str) -> Weights:
    tokens = np.zeros(TOKENS, np.float32)
    tokens[saved[f"{name}_tokens"]] = saved[name]
    return Weights(tokens, float(saved[f"{name}_constant"]))


def _head(saved: Mapping[str, Any], name: str) -> Head:
    constant, *weights = map(float, saved[name])
    return Head(constant, dict(zip(SIGNALS, weights, strict=True)) | PRIORS)
