"""A pretrained transformer's vectors for texts and for its own subwords. It is slow, so they are cached."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from tipwire.fakenews.parts import needing

Vectors = NDArray[np.float32]

LENGTH = 64  # subwords of a text
BATCH = 2048  # subwords


class Encoder:
    def __init__(self, checkpoint: str) -> None:
        self._checkpoint = checkpoint
        self._cache = user_cache_path("tipwire", ensure_exists=True) / f"{checkpoint.rpartition('/')[2]}.db"

    def of_texts(self, texts: Sequence[str]) -> Vectors:
        """A row a text."""
        return self._of_numbers(self.tokenizer(list(texts), truncation=True, max_length=LENGTH)["input_ids"])

    def of_subwords(self, subwords: Sequence[str]) -> Vectors:
        """Each is read as a text of its own."""
        start, end = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        return self._of_numbers([[start, number, end] for number in self.tokenizer.convert_tokens_to_ids(subwords)])

    def inputs(self, subwords: Sequence[str]) -> Vectors:
        """The vectors of its first layer."""
        return np.asarray(self.model.get_input_embeddings().weight[self.tokenizer.convert_tokens_to_ids(subwords)])

    @cached_property
    def tokenizer(self) -> Any:
        with needing("neural"):
            from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(self._checkpoint)

    @cached_property
    def model(self) -> Any:
        with needing("neural"):
            from transformers import AutoModel

        return AutoModel.from_pretrained(self._checkpoint, use_safetensors=True).requires_grad_(False)

    def _of_numbers(self, texts: list[list[int]]) -> Vectors:
        keys = [np.array(text, np.int32).tobytes() for text in texts]
        with closing(sqlite3.connect(self._cache, timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")
            known = dict(cache.execute("SELECT text, vector FROM vectors"))
            for batch in _of_one_length(set(keys).difference(known)):
                found = dict(zip(batch, map(bytes, self._encode(batch)), strict=True))
                known |= found
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", found.items())
        return np.array([np.frombuffer(known[key], np.float16) for key in keys], np.float32)

    def _encode(self, batch: list[bytes]) -> NDArray[np.float16]:
        import torch

        numbers = torch.tensor(np.array([np.frombuffer(text, np.int32) for text in batch]))
        return np.asarray(self.model(numbers).last_hidden_state.mean(1), np.float16)


def _of_one_length(texts: set[bytes]) -> list[list[bytes]]:
    """Batches that need no padding."""
    batches: list[list[bytes]] = []
    for text in sorted(texts, key=lambda text: (len(text), text)):
        last = batches[-1] if batches else None
        if last and len(last[0]) == len(text) and len(last) * len(text) // 4 < BATCH:
            last.append(text)
        else:
            batches.append([text])
    return batches
