"""A small transformer that learns the genres from a few thousand labels, and then labels whole corpora.

It is all-MiniLM-L12-v2, fine-tuned. Its labelling takes about a CPU hour, and is then cached.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

EPOCHS = 4
BATCH, SCORING_BATCH = 32, 128
RATE, HEAD_RATE = 8e-5, 2e-3
LENGTH = 64  # word pieces


class Teacher:
    def __init__(self, checkpoint: str, classes: int) -> None:
        torch.manual_seed(0)
        self._tokenizer = AutoTokenizer.from_pretrained(checkpoint)
        self._encoder = AutoModel.from_pretrained(checkpoint, use_safetensors=True)
        self._head = torch.nn.Linear(self._encoder.config.hidden_size, classes)

    def fit(self, texts: Sequence[str], labels: Sequence[int]) -> None:
        groups = [{"params": self._encoder.parameters()}, {"params": self._head.parameters(), "lr": HEAD_RATE}]
        optimiser = torch.optim.AdamW(groups, RATE, fused=True)
        steps = EPOCHS * (len(texts) // BATCH + 1)
        schedule = get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
        self._encoder.train()
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(texts)).split(BATCH):
                logits = self._logits([texts[row] for row in rows])
                torch.nn.functional.cross_entropy(logits, torch.tensor(labels)[rows]).backward()
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row a text, and a column a class."""
        found = np.empty((len(texts), self._head.out_features), np.float32)
        self._encoder.eval()
        with torch.no_grad():
            for rows in _of_like_length(texts):
                found[rows] = self._logits([texts[row] for row in rows]).softmax(1).numpy()
        return found

    def _logits(self, texts: list[str]) -> Tensor:
        pieces = self._tokenizer(texts, padding=True, truncation=True, max_length=LENGTH, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16):
            vectors = self._encoder(**pieces).last_hidden_state
        mask = pieces["attention_mask"].unsqueeze(2)
        return self._head((vectors.float() * mask).sum(1) / mask.sum(1))


def _of_like_length(texts: Sequence[str]) -> Iterator[list[int]]:
    """Batches that need little padding."""
    order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    for start in range(0, len(order), SCORING_BATCH):
        yield order[start : start + SCORING_BATCH]
