"""A vector for each subword, in one space for all languages, and their file format."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tipwire.models.linear import opened

FORMAT = 1
STEP = 0.8  # between two levels, in standard deviations: few levels compress well

Vector = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class SubwordVectors:
    levels: NDArray[np.int8]  # a row a subword
    scales: NDArray[np.float16]  # of each row
    usual: dict[str, Vector]  # by language: the unit direction that all of its news shares

    @staticmethod
    def of(vectors: NDArray[np.floating], usual: Mapping[str, NDArray[np.floating]]) -> "SubwordVectors":
        scales = STEP * vectors.std(axis=1)
        levels = np.rint(vectors / np.maximum(scales, 1e-9)[:, None])
        return SubwordVectors(
            levels.astype(np.int8), scales.astype(np.float16), {lang: _unit(it) for lang, it in usual.items()}
        )

    def meaning(self, subwords: list[int], lang: str) -> Vector:
        """A unit vector, or zero. Texts with like meanings have a high cosine, whatever their languages."""
        total = self.scales[subwords].astype(np.float32) @ self.levels[subwords]
        usual = self.usual[lang]
        return _unit(total - (total @ usual) * usual)

    def save(self, path: Path) -> None:
        languages, usual = list(self.usual), list(self.usual.values())
        np.savez_compressed(
            path, format=FORMAT, levels=self.levels, scales=self.scales, languages=languages, usual=usual
        )

    @staticmethod
    def load(path: Path) -> "SubwordVectors":
        with opened(path, FORMAT) as saved:
            usual = dict(zip(saved["languages"].tolist(), saved["usual"], strict=True))
            return SubwordVectors(saved["levels"], saved["scales"], usual)


def _unit(vector: NDArray[np.floating]) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
