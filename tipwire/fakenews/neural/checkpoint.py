"""Opens a pretrained encoder, from safetensors and JSON alone: no pickle, and none of the checkpoint's own code."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from tipwire.errors import TipwireError
from tipwire.fakenews.recipe import Options

BY_LANGUAGE = {"pt": "neuralmind/bert-base-portuguese-cased", "en": "google-bert/bert-base-cased"}
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
FAMILIES = ("bert", "camembert", "electra", "roberta", "xlm-roberta")
# All that is taken from a saved configuration: other entries can name code to fetch.
SHAPE = (
    *("model_type", "vocab_size", "embedding_size", "hidden_size", "intermediate_size", "hidden_act"),
    *("num_hidden_layers", "num_attention_heads", "max_position_embeddings", "type_vocab_size"),
    *("layer_norm_eps", "pad_token_id"),
)


def checkpoint(options: Options) -> str:
    return str(options.checkpoint or BY_LANGUAGE.get(options.lang, MULTILINGUAL))


def pretrained_tokenizer(options: Options) -> Tokenizer:
    with _opening(checkpoint(options)) as name:
        config = _config(name)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False).backend_tokenizer
    reserved = 0 if config.model_type in ("bert", "electra") else config.pad_token_id + 1
    tokenizer.no_padding()
    tokenizer.enable_truncation(min(options.length, config.max_position_embeddings - reserved))
    return tokenizer


def pretrained_encoder(options: Options, dropout: float = 0.0) -> Any:
    with _opening(checkpoint(options)) as name:
        config = _config(name)
        config.num_hidden_layers = min(options.layers or config.num_hidden_layers, config.num_hidden_layers)
        config.hidden_dropout_prob = config.attention_probs_dropout_prob = dropout
        encoder, report = AutoModel.from_pretrained(
            name,
            config=config,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise ValueError(f"it lacks the weights {missing[0]}")
    encoder.pooler = None
    return encoder


def shape_of(encoder: Any) -> bytes:
    return json.dumps(_shape(encoder.config.to_dict())).encode()


def blank_encoder(shape: bytes) -> Any:
    encoder = AutoModel.from_config(AutoConfig.for_model(**_shape(json.loads(shape))), trust_remote_code=False)
    encoder.pooler = None
    return encoder


def _config(name: str) -> Any:
    return AutoConfig.for_model(**_shape(AutoConfig.from_pretrained(name, trust_remote_code=False).to_dict()))


def _shape(config: dict[str, Any]) -> dict[str, Any]:
    if config.get("model_type") not in FAMILIES:
        raise TipwireError(f"the checkpoint's model is {config.get('model_type')!r}: use one of {', '.join(FAMILIES)}")
    return {key: config[key] for key in SHAPE if key in config}


@contextmanager
def _opening(name: str) -> Iterator[str]:
    """Also quietens transformers, which would list every weight of the unused heads."""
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
