"""Every recipe on its real corpus. Each page here lists its ROWS; `python -m benchmarks.fakenews` runs them."""

from typing import NamedTuple


class Row(NamedTuple):
    recipe: str
    corpus: str  # one of tipwire.training.corpora.CORPORA
    published: float | dict | None = None  # accuracy on "test", or by test set, as in {"test": 0.96, "G1 covid": 0.83}
    baseline: float | dict | None = None  # in place of the corpus's own
    options: dict | None = None
    note: str = ""  # what was scaled down
    train_size: int | None = None  # learn from only about this many texts, in whole groups
    test_size: int | None = None  # and likewise test

    @property
    def key(self):
        return " ".join([self.recipe, self.corpus, *self.changes])

    @property
    def changes(self):
        return [f"{name}={value}" for name, value in (self.options or {}).items()]
