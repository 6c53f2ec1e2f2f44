"""Passes features through an autoencoder, whose reconstruction is what the learner sees."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from tipwire.fakenews.neural.loop import train
from tipwire.fakenews.neural.network import Network
from tipwire.fakenews.parts import Features, Lesson, Matrix, State, inner, nested
from tipwire.fakenews.recipe import Options


class _Autoencoder(Network):
    heavy = True

    def __init__(self, n: int) -> None:
        super().__init__()
        half = max(1, n // 2)
        self.encoder = nn.Sequential(*_blocks(n, 2 * n, n), nn.Linear(n, half))
        self.decoder = nn.Sequential(*_blocks(half, n, 2 * n), nn.Linear(2 * n, n))
        # Rows of unit length have entries near 1 / sqrt(n), and batch norm works at 1.
        self.scale = n**0.5

    def forward(self, features: Tensor) -> Tensor:
        return self.decoder(self.encoder(features * self.scale)).float() / self.scale

    def loss(self, inputs: Tensor, fake: Tensor) -> Tensor:
        return nn.functional.mse_loss(self(inputs), inputs) * self.scale**2


def _blocks(*widths: int) -> list[nn.Module]:
    return [nn.Sequential(nn.Linear(a, b), nn.BatchNorm1d(b), nn.LeakyReLU(0.3)) for a, b in pairwise(widths)]


class Reconstructed:
    def __init__(self, source: Features, options: Options) -> None:
        self._source, self._options = source, options

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        features = self._source.fit(texts, lesson)
        self._network = train(lambda: _Autoencoder(features.shape[1]), features, lesson, self._options)
        return self._network.outputs(features)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._network.outputs(self._source.transform(texts))

    def state(self) -> State:
        return nested(source=self._source.state(), network=self._network.weights())

    def restore(self, state: State) -> None:
        self._source.restore(inner(state, "source"))
        self._network = _Autoencoder(self._source.transform([""]).shape[1])
        self._network.set_weights(inner(state, "network"))
