"""Features from autoencoders: BFND's plain one, and the variational one of LDAVAE (Hosseini et al. 2022).

The plain one takes n columns through blocks of 2n and n to a bottleneck of n/2 and back, and the learner gets the
reconstruction. It has 9n² weights, which is 900 MB at the default n.

LDAVAE follows the layers listed at https://github.com/Marjan-Hosseini/LDAVAE. Word2vec learns from the training texts,
and is then fixed. Two bidirectional LSTMs and two tanh layers give a latent vector, from which a decoder rebuilds the
text and a head judges it. The loss is the sum of reconstruction, KL and classification.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gensim.models import Word2Vec
from numpy.typing import NDArray
from torch import Tensor, nn

from tipwire.fakenews.parts import Features, Matrix, Options, State, TrainingSet, inner, nested
from tipwire.fakenews.recipes.neural.network import Network, train
from tipwire.fakenews.recipes.terms import PAD, VocabularyIndices

WORD2VEC_EPOCHS = 20


class Reconstructed:
    """Other features, as an autoencoder rebuilds them."""

    def __init__(self, options: Options, source: Features) -> None:
        self._source, self._options = source, options

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        features = self._source.fit(texts, training)
        self._network = train(lambda: _Autoencoder(features.shape[1]), features, training, self._options)
        return self._network.outputs(features)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._network.outputs(self._source.transform(texts))

    def state(self) -> State:
        return nested(source=self._source.state(), network=self._network.weights())

    def restore(self, state: State) -> None:
        self._source.restore(inner(state, "source"))
        self._network = _Autoencoder(self._source.transform([""]).shape[1])
        self._network.set_weights(inner(state, "network"))


class Latent:
    """The latent vector of a variational autoencoder, which learns to rebuild a text and to judge it."""

    def __init__(self, options: Options, vocabulary: VocabularyIndices) -> None:
        self._vocabulary, self._options = vocabulary, options

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        tokens = self._vocabulary.fit(texts, training)
        training.progress("word2vec", 0.0)
        vectors = _word_vectors(self._vocabulary.whole(texts), len(self._vocabulary.words) + 1, self._options)
        self._network = train(lambda: _Vae(vectors, self._options, len(texts)), tokens, training, self._options)
        return self._network.outputs(tokens)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._network.outputs(self._vocabulary.transform(texts))

    def state(self) -> State:
        return nested(vocabulary=self._vocabulary.state(), network=self._network.weights())

    def restore(self, state: State) -> None:
        self._vocabulary.restore(inner(state, "vocabulary"))
        self._network = _Vae(state["network.embedding.weight"], self._options)
        self._network.set_weights(inner(state, "network"))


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


class _Vae(Network):
    """Its output is the mean of the latent vector, which is sampled only in training."""

    def __init__(self, vectors: NDArray[np.float32], options: Options, texts: int = 1) -> None:
        super().__init__()
        f, self.options, self.texts = options.latent, options, texts
        self.embedding = nn.Embedding.from_pretrained(torch.tensor(vectors), freeze=True)
        self.encoder, self.decoder = _Encoder(vectors.shape[1], f), _Decoder(f, len(vectors))
        self.head = nn.Sequential(_tanh_layers(f, 2 * f, f), nn.Linear(f, 1), nn.Flatten(0))

    def forward(self, tokens: Tensor) -> Tensor:
        return self._encode(tokens)[0]

    def loss(self, inputs: Tensor, fake: Tensor) -> Tensor:
        mean, log_variance = self._encode(inputs)
        latent, real = mean + torch.randn_like(mean) * (log_variance / 2).exp(), inputs != PAD
        misbuilt = nn.functional.cross_entropy(self.decoder(latent, real), inputs[real], reduction="sum")
        divergence = (mean**2 + log_variance.exp() - 1 - log_variance).mean() / 2
        return misbuilt / real.sum().clamp(min=1) + divergence + self._misjudged(latent, fake) + self._penalty()

    def held_out_loss(self, inputs: Tensor, fake: Tensor) -> Tensor:
        return self._misjudged(self(inputs), fake)

    def _encode(self, tokens: Tensor) -> Any:
        """The mean and the log variance."""
        real = tokens != PAD
        return self.encoder(self.embedding(tokens.clamp(min=0)) * real[..., None], real.sum(1).clamp(min=1))

    def _misjudged(self, latent: Tensor, fake: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(self.head(latent), fake)

    def _penalty(self) -> Tensor:
        """L2, counted once for the training set. Counted for each text, it outweighs the rest of the loss."""
        autoencoder = _squares(self.encoder) + _squares(self.decoder)
        return (self.options.vae_l2 * autoencoder + self.options.head_l2 * _squares(self.head)) / self.texts


class _Encoder(nn.Module):
    def __init__(self, w: int, f: int) -> None:
        super().__init__()
        self.first, self.second, self.dense = _BothWays(w, f), _BothWays(2 * f, f), _tanh_layers(2 * f, f, f)
        self.mean, self.log_variance = nn.Linear(f, f), nn.Linear(f, f)

    def forward(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        ahead, back = self.second(self.first(vectors, lengths), lengths).chunk(2, -1)
        hidden = self.dense(torch.cat([ahead[torch.arange(len(ahead)), lengths - 1], back[:, 0]], -1))
        return self.mean(hidden), self.log_variance(hidden)


class _Decoder(nn.Module):
    def __init__(self, f: int, words: int) -> None:
        super().__init__()
        self.dense, self.lstms, self.words = _tanh_layers(f, f), nn.LSTM(f, f, 2, batch_first=True), nn.Linear(f, words)

    def forward(self, latent: Tensor, real: Tensor) -> Tensor:
        """The logits of the vocabulary, at each place that holds a token."""
        repeated = self.dense(latent)[:, None].expand(-1, real.shape[1], -1)
        return self.words(self.lstms(repeated)[0][real])


class _BothWays(nn.Module):
    """A bidirectional LSTM whose backward pass starts at each row's own last token, not in its padding."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.LSTM(inputs, size, batch_first=True) for _ in range(2))

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        places = torch.arange(steps.shape[1], device=steps.device)
        mirror = ((lengths[:, None] - 1 - places) % len(places))[..., None]
        back = self.back(steps.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        return torch.cat([self.ahead(steps)[0], back], -1)


def _tanh_layers(*widths: int) -> nn.Module:
    return nn.Sequential(*(nn.Sequential(nn.Linear(a, b), nn.Tanh()) for a, b in pairwise(widths)))


def _squares(layers: nn.Module) -> Tensor:
    return sum(weights.square().sum() for weights in layers.parameters() if weights.ndim > 1)


def _word_vectors(rows: list[list[int]], words: int, options: Options) -> NDArray[np.float32]:
    """Word2vec's vector for each index, with each dimension standardised."""
    vectors = np.zeros((words, options.embedding), np.float32)
    if any(rows):
        model = Word2Vec(
            rows, vector_size=options.embedding, sg=1, min_count=1, epochs=WORD2VEC_EPOCHS, seed=options.seed, workers=1
        )
        vectors[model.wv.index_to_key] = model.wv.vectors
    return np.asarray((vectors - vectors.mean(0)) / (vectors.std(0) + 1e-8))


def _blocks(*widths: int) -> list[nn.Module]:
    return [nn.Sequential(nn.Linear(a, b), nn.BatchNorm1d(b), nn.LeakyReLU(0.3)) for a, b in pairwise(widths)]
