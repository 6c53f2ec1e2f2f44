"""Every recipe on its real corpus. Each page here lists its ROWS; `python -m benchmarks.fakenews` runs them.

Each row goes through the same trainer and evaluator as a user's files, on one core. The splits are:

    fakebr       size-normalised, 70/30 by pair. The later G1 sets have only 14 and 30 texts
    constraint   the official training and validation sets, against the official test set
    bangla       MultiBanFake's validation set against its test set, where chance moves a figure by 3 points
    isot, covid  80/20 without duplicates, and ISOT without the quote marks and commas that give its labels away
    mediaeval    the development set against the test set, whose events are new
    pheme        source tweets, false against the rest, leaving out each event in turn
    ott          five folds by hotel
    hotels       the mean of 20 splits at 80/20

The table's baseline is the figure reported for TF-IDF with a linear model. For ISOT and COVID it had the duplicates and
marks, so it is inflated. The design of `wording` was chosen by cross-validation within the training sets. Ott has no
separate test set, so that figure is slightly flattered.
"""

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
