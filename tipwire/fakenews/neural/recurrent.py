"""LSTM and GRU classifiers of token indices, with or without a convolution in front."""

import numpy as np
from torch import Tensor, nn

from tipwire.fakenews.features.indices import PAD
from tipwire.fakenews.neural.loop import train
from tipwire.fakenews.neural.network import Network, mean_of
from tipwire.fakenews.parts import Lesson, Matrix, Scores, State
from tipwire.fakenews.recipe import Options

CELLS = {"lstm": nn.LSTM, "gru": nn.GRU}
KERNEL = 5  # tokens
POOL = 2
DROPOUT = 0.3


class _Reader(Network):
    def __init__(self, tokens: int, cell: str, convolve: bool, options: Options) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, options.embedding, sparse=True)
        self.convolution = nn.Conv1d(options.embedding, options.hidden, KERNEL, padding="same") if convolve else None
        self.cell = CELLS[cell](options.hidden if convolve else options.embedding, options.hidden, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(options.hidden, 1), nn.Flatten(0))
        nn.init.zeros_(self.embedding.weight)  # so a bucket that training never saw says nothing

    def forward(self, tokens: Tensor) -> Tensor:
        real = tokens != PAD
        vectors = self.embedding(tokens.clamp(min=0)) * real[..., None]
        if self.convolution is not None:
            found = self.convolution(vectors.mT).relu() * real[:, None]
            vectors, real = nn.functional.max_pool1d(found, POOL, ceil_mode=True).mT, real[:, ::POOL]
        return self.head(mean_of(self.cell(vectors)[0], real))


class Recurrent:
    """Learns from `HashedIndices` or `VocabularyIndices`."""

    def __init__(self, options: Options, cell: str, convolve: bool) -> None:
        self._options, self._cell, self._convolve = options, cell, convolve

    def fit(self, features: Matrix, lesson: Lesson) -> None:
        self._network = train(self._blank, features, lesson, self._options)

    def scores(self, features: Matrix) -> Scores:
        return self._network.outputs(features)

    def state(self) -> State:
        """Only the embeddings that it learnt, which are few of the buckets."""
        weights = dict(self._network.weights())
        table = weights.pop("embedding.weight")
        used = np.flatnonzero(table.any(axis=1))
        return {**weights, "used": used, "embeddings": table[used]}

    def restore(self, state: State) -> None:
        weights = dict(state)
        table = np.zeros((self._options.buckets, self._options.embedding), np.float32)
        table[weights.pop("used")] = weights.pop("embeddings")
        self._network = self._blank()
        self._network.set_weights({**weights, "embedding.weight": table})

    def _blank(self) -> _Reader:
        return _Reader(self._options.buckets, self._cell, self._convolve, self._options)
