"""A text's shares of LDA topics, alone or beside other features. The topics explain the score."""

from collections.abc import Sequence

import numpy as np
from scipy.special import digamma

from tipwire.core.errors import TipwireError
from tipwire.fakenews import Evidence
from tipwire.fakenews.parts import Features, Learner, Matrix, Options, State, TrainingSet, inner, nested
from tipwire.fakenews.recipes.terms import UNKNOWN, VocabularyIndices, count_matrix

PASSES = 5
UPDATES = 30  # of a text's shares: a fixed number, so that they do not hang on the other texts
NAMING_WORDS = 6
THE_REST = "the wording, apart from its topics"


class Topics:
    def __init__(self, vocabulary: VocabularyIndices, options: Options, beside: Features | None = None) -> None:
        self._vocabulary, self._count, self._seed, self._beside = vocabulary, options.topics, options.seed, beside

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        from sklearn.decomposition import LatentDirichletAllocation

        self._vocabulary.fit(texts, training)
        if not self._vocabulary.words:
            raise TipwireError("no word occurs twice, stop words aside, so there are no topics: add more texts")
        training.progress("finding topics", 0.0)
        lda = LatentDirichletAllocation(self._count, max_iter=PASSES, learning_method="online", random_state=self._seed)
        self._topics = lda.fit(self._counts(texts)).exp_dirichlet_component_
        features = np.hstack([self._shares(texts), *([self._beside.fit(texts, training)] if self._beside else [])])
        self._usual = features.mean(axis=0)
        return features

    def transform(self, texts: Sequence[str]) -> Matrix:
        return np.hstack([self._shares(texts), *([self._beside.transform(texts)] if self._beside else [])])

    def evidence(self, texts: Sequence[str], learner: Learner) -> list[list[Evidence]]:
        """The topics that a text has more of than usual, each with the change in score from its usual share."""
        features, names = self.transform(texts), self._names()
        shares = features[:, : self._count]
        # A text with no known word has even shares, and so no topic.
        marked = shares > np.maximum(self._usual[: self._count], shares.min(axis=1, keepdims=True))
        effects = [self._effect(features, learner, slice(topic, topic + 1)) for topic in range(self._count)]
        found = [[Evidence(names[k], effects[k][at]) for k in np.flatnonzero(row)] for at, row in enumerate(marked)]
        if self._beside:
            for items, effect in zip(found, self._effect(features, learner, slice(self._count, None)), strict=True):
                items.append(Evidence(THE_REST, effect))
        return found

    def state(self) -> State:
        parts = nested(vocabulary=self._vocabulary.state(), beside=self._beside.state() if self._beside else {})
        return {"topics": self._topics, "usual": self._usual, **parts}

    def restore(self, state: State) -> None:
        self._topics, self._usual = state["topics"], state["usual"]
        self._vocabulary.restore(inner(state, "vocabulary"))
        if self._beside:
            self._beside.restore(inner(state, "beside"))

    def _counts(self, texts: Sequence[str]) -> Matrix:
        rows = [[index - 1 for index in row if index != UNKNOWN] for row in self._vocabulary.whole(texts)]
        return count_matrix(rows, len(self._vocabulary.words))

    def _shares(self, texts: Sequence[str]) -> Matrix:
        """The variational updates of Blei, Ng and Jordan (2003), for all texts at once, from the topics alone."""
        counts = self._counts(texts)
        words = self._topics.T[counts.indices]
        lengths = np.diff(counts.indptr)
        weights = np.ones((len(texts), self._count))
        ratios = counts.copy()
        for _ in range(UPDATES):
            expected = np.exp(digamma(weights) - digamma(weights.sum(axis=1, keepdims=True)))
            ratios.data = counts.data / (np.einsum("ij,ij->i", expected.repeat(lengths, axis=0), words) + 1e-100)
            weights = 1 / self._count + expected * (ratios @ self._topics.T)
        return weights / weights.sum(axis=1, keepdims=True)

    def _effect(self, features: Matrix, learner: Learner, columns: slice) -> list[float]:
        usual = features.copy()
        usual[:, columns] = self._usual[columns]
        return list(map(float, learner.scores(features) - learner.scores(usual)))

    def _names(self) -> list[str]:
        words = list(self._vocabulary.words)
        return [f"topic: {', '.join(words[at] for at in np.argsort(-topic)[:NAMING_WORDS])}" for topic in self._topics]
