"""Joins several kinds of feature."""

from collections.abc import Sequence

from tipwire.fakenews.parts import Features, Lesson, Matrix, State, inner, nested


class SideBySide:
    """The columns of several parts, as one sparse matrix."""

    def __init__(self, **parts: Features) -> None:
        self._parts = parts

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        return _joined([part.fit(texts, lesson) for part in self._parts.values()])

    def transform(self, texts: Sequence[str]) -> Matrix:
        return _joined([part.transform(texts) for part in self._parts.values()])

    def state(self) -> State:
        return nested(**{name: part.state() for name, part in self._parts.items()})

    def restore(self, state: State) -> None:
        for name, part in self._parts.items():
            part.restore(inner(state, name))


def _joined(blocks: list[Matrix]) -> Matrix:
    from scipy import sparse

    return sparse.hstack([sparse.csr_matrix(block) for block in blocks], "csr")
