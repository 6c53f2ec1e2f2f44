"""BERT (Devlin et al. 2019), as frozen features or fine-tuned. A saved model holds all of it, and needs no download.

A checkpoint is opened from safetensors and JSON alone: no pickle, and none of its own code.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import Matrix, Options, Scores, State, TrainingSet, inner, nested, packed
from tipwire.fakenews.recipes.neural.network import Network, mean_of, train
from tipwire.fakenews.recipes.terms import PAD, padded

BY_LANGUAGE = {"pt": "neuralmind/bert-base-portuguese-cased", "en": "google-bert/bert-base-cased"}
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
FAMILIES = ("bert", "camembert", "electra", "roberta", "xlm-roberta")
# All that is taken from a saved configuration: other entries can name code to fetch.
SHAPE = (
    *("model_type", "vocab_size", "embedding_size", "hidden_size", "intermediate_size", "hidden_act"),
    *("num_hidden_layers", "num_attention_heads", "max_position_embeddings", "type_vocab_size"),
    *("layer_norm_eps", "pad_token_id"),
)

BATCH = 16
LONGEST_TOKEN = 100  # characters: text beyond this many for each token is not read


class WordPieces:
    def __init__(self, options: Options) -> None:
        self._options = options

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        self._tokenizer = _pretrained_tokenizer(self._options)
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        starts = (text[: self._options.length * LONGEST_TOKEN].encode(errors="replace").decode() for text in texts)
        return padded([self._tokenizer.encode(start).ids for start in starts])

    def state(self) -> State:
        return {"tokenizer": packed(self._tokenizer.to_str().encode())}

    def restore(self, state: State) -> None:
        self._tokenizer = Tokenizer.from_str(state["tokenizer"].tobytes().decode())


class FrozenBert:
    def __init__(self, options: Options) -> None:
        self._options, self._pieces = options, WordPieces(options)

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        tokens = self._pieces.fit(texts, training)
        self._network = _Bert(_pretrained_encoder(self._options), head=False)
        vectors = []
        for at in range(0, len(texts), BATCH):
            training.progress("reading with BERT", at / len(texts))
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

    def fit(self, features: Matrix, training: TrainingSet) -> None:
        self._network = train(self._pretrained, features, training, self._options)

    def scores(self, features: Matrix) -> Scores:
        return self._network.outputs(features, batch=BATCH)

    def state(self) -> State:
        return self._network.state()

    def restore(self, state: State) -> None:
        self._network = _Bert.restored(state, head=True)

    def _pretrained(self) -> "_Bert":
        encoder = _pretrained_encoder(self._options, self._options.dropout)
        encoder.embeddings.requires_grad_(self._options.tune_embeddings)
        return _Bert(encoder, head=True)


class _Bert(Network):
    """The mean of the tokens' last vectors, or with `head`, a score of it."""

    heavy = True

    def __init__(self, encoder: Any, *, head: bool) -> None:
        super().__init__()
        encoder.pooler = None
        self.encoder = encoder
        self.head = nn.Sequential(nn.Linear(encoder.config.hidden_size, 1), nn.Flatten(0)) if head else nn.Identity()

    def forward(self, tokens: Tensor) -> Tensor:
        real = tokens != PAD
        indices = tokens.masked_fill(~real, self.encoder.config.pad_token_id or 0)
        vectors = self.encoder(input_ids=indices, attention_mask=real).last_hidden_state
        return self.head(mean_of(vectors, real))

    def state(self) -> State:
        shape = json.dumps(_shape(self.encoder.config.to_dict()))
        return {"shape": packed(shape.encode()), **nested(weights=self.weights())}

    @classmethod
    def restored(cls, state: State, *, head: bool) -> "_Bert":
        config = AutoConfig.for_model(**_shape(json.loads(state["shape"].tobytes())))
        network = cls(AutoModel.from_config(config, trust_remote_code=False), head=head)
        network.set_weights(inner(state, "weights"))
        return network


def _pretrained_tokenizer(options: Options) -> Tokenizer:
    with _opening(options) as name:
        config = _config(name)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False).backend_tokenizer
    reserved = 0 if config.model_type in ("bert", "electra") else config.pad_token_id + 1
    tokenizer.no_padding()
    tokenizer.enable_truncation(min(options.length, config.max_position_embeddings - reserved))
    return tokenizer


def _pretrained_encoder(options: Options, dropout: float = 0.0) -> Any:
    with _opening(options) as name:
        config = _config(name)
        config.num_hidden_layers = min(options.layers or config.num_hidden_layers, config.num_hidden_layers)
        config.hidden_dropout_prob = config.attention_probs_dropout_prob = dropout
        encoder, loading = AutoModel.from_pretrained(
            name,
            config=config,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
        if missing := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler.")):
            raise ValueError(f"it lacks the weights {missing[0]}")
    return encoder


def _config(name: str) -> Any:
    return AutoConfig.for_model(**_shape(AutoConfig.from_pretrained(name, trust_remote_code=False).to_dict()))


def _shape(config: dict[str, Any]) -> dict[str, Any]:
    if config.get("model_type") not in FAMILIES:
        raise TipwireError(f"the checkpoint's model is {config.get('model_type')!r}: use one of {', '.join(FAMILIES)}")
    return {key: config[key] for key in SHAPE if key in config}


@contextmanager
def _opening(options: Options) -> Iterator[str]:
    """Gives the checkpoint's name, and quietens transformers, which would list every weight of the unused heads."""
    name = options.checkpoint or BY_LANGUAGE.get(options.lang, MULTILINGUAL)
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield name
    except TipwireError:
        raise
    except Exception as error:  # the hub, its HTTP client, safetensors and tokenizers share no base class
        cause = str(error).strip().partition("\n")[0]
        raise TipwireError(
            f"cannot download or open the checkpoint {name!r}: {cause}\nSet the option `checkpoint` to another name "
            f"on Hugging Face, such as {MULTILINGUAL}, or to a folder. It must have its weights as safetensors"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
