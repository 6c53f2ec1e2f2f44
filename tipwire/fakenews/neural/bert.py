"""BERT (Devlin et al. 2019), as frozen features or fine-tuned. A saved model holds all of it, and needs no download."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from torch import Tensor, nn

from tipwire.fakenews.features.indices import PAD, padded
from tipwire.fakenews.neural.checkpoint import blank_encoder, pretrained_encoder, pretrained_tokenizer, shape_of
from tipwire.fakenews.neural.loop import train
from tipwire.fakenews.neural.network import Network, mean_of
from tipwire.fakenews.parts import Lesson, Matrix, Scores, State, inner, nested, packed
from tipwire.fakenews.recipe import Options

BATCH = 16
LONGEST_TOKEN = 100  # characters: text beyond this many for each token is not read


class WordPieces:
    def __init__(self, options: Options) -> None:
        self._options = options

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        self._tokenizer = pretrained_tokenizer(self._options)
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        starts = (text[: self._options.length * LONGEST_TOKEN].encode(errors="replace").decode() for text in texts)
        return padded([self._tokenizer.encode(start).ids for start in starts])

    def state(self) -> State:
        return {"tokenizer": packed(self._tokenizer.to_str().encode())}

    def restore(self, state: State) -> None:
        self._tokenizer = Tokenizer.from_str(state["tokenizer"].tobytes().decode())


class _Bert(Network):
    """The mean of the tokens' last vectors, or with `head`, a score of it."""

    heavy = True

    def __init__(self, encoder: Any, *, head: bool) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Sequential(nn.Linear(encoder.config.hidden_size, 1), nn.Flatten(0)) if head else nn.Identity()

    def forward(self, tokens: Tensor) -> Tensor:
        real = tokens != PAD
        indices = tokens.masked_fill(~real, self.encoder.config.pad_token_id or 0)
        vectors = self.encoder(input_ids=indices, attention_mask=real).last_hidden_state
        return self.head(mean_of(vectors, real))

    def state(self) -> State:
        return {"shape": packed(shape_of(self.encoder)), **nested(weights=self.weights())}

    @classmethod
    def restored(cls, state: State, *, head: bool) -> "_Bert":
        network = cls(blank_encoder(state["shape"].tobytes()), head=head)
        network.set_weights(inner(state, "weights"))
        return network


class FrozenBert:
    def __init__(self, options: Options) -> None:
        self._options, self._pieces = options, WordPieces(options)

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        tokens = self._pieces.fit(texts, lesson)
        self._network = _Bert(pretrained_encoder(self._options), head=False)
        vectors = []
        for at in range(0, len(texts), BATCH):
            lesson.progress("reading with BERT", at / len(texts))
            vectors.append(self._network.outputs(tokens[at : at + BATCH], rough=True))
        return np.vstack(vectors)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._network.outputs(self._pieces.transform(texts), batch=BATCH)

    def state(self) -> State:
        return nested(pieces=self._pieces.state(), network=self._network.state())

    def restore(self, state: State) -> None:
        self._pieces.restore(inner(state, "pieces"))
        self._network = _Bert.restored(inner(state, "network"), head=False)


class FineTunedBert:
    """Learns from `WordPieces`."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def fit(self, features: Matrix, lesson: Lesson) -> None:
        self._network = train(self._pretrained, features, lesson, self._options)

    def scores(self, features: Matrix) -> Scores:
        return self._network.outputs(features, batch=BATCH)

    def state(self) -> State:
        return self._network.state()

    def restore(self, state: State) -> None:
        self._network = _Bert.restored(state, head=True)

    def _pretrained(self) -> _Bert:
        encoder = pretrained_encoder(self._options, self._options.dropout)
        encoder.embeddings.requires_grad_(self._options.tune_embeddings)
        return _Bert(encoder, head=True)
