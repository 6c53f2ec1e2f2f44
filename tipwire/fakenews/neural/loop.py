"""The one training loop: seeded, with progress, and stopped early by groups that it holds out."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.model_selection import GroupShuffleSplit
from torch import nn

from tipwire.errors import TipwireError
from tipwire.fakenews.neural.network import Network, device, precision, tensor
from tipwire.fakenews.parts import Lesson, Matrix
from tipwire.fakenews.recipe import Options

HELD_OUT = 0.1  # of the groups
FEWEST_HELD_OUT = 20  # texts; fewer would stop the training by chance
PATIENCE = 3  # epochs
Rows = NDArray[np.intp]
Built = TypeVar("Built", bound=Network)


def train(build: Callable[[], Built], inputs: Matrix, lesson: Lesson, options: Options) -> Built:
    """The network as it was after its best epoch. Reads the options epochs, batch, rate and seed."""
    with torch.random.fork_rng():
        torch.manual_seed(options.seed)
        network = build()
        try:
            _Training(network.to(device()), inputs, lesson, options).run()
        except torch.OutOfMemoryError:
            raise TipwireError("the GPU ran out of memory: lower the option `batch`") from None
    return network


def split(lesson: Lesson, seed: int) -> tuple[Rows, Rows]:
    """The rows to learn from, and those to hold out: none, if the groups are too few or too uneven to spare any."""
    rows = np.arange(len(lesson.fake))
    if len(np.unique(lesson.groups)) > 1:
        for kept, held in GroupShuffleSplit(10, test_size=HELD_OUT, random_state=seed).split(
            rows, groups=lesson.groups
        ):
            mixed = all(0 < lesson.fake[side].mean() < 1 for side in (kept, held))
            if mixed and FEWEST_HELD_OUT <= len(held) <= len(rows) / 3:
                return kept, held
    return rows, rows[:0]


class _Training:
    def __init__(self, network: Network, inputs: Matrix, lesson: Lesson, options: Options) -> None:
        self.network, self.inputs, self.lesson, self.options = network, inputs, lesson, options
        self.kept, self.held = split(lesson, options.seed)
        self.step, self.steps = 0, options.epochs * len(self._batches(self.kept))
        tables = [part.weight for part in network.modules() if isinstance(part, nn.Embedding) and part.sparse]
        self.dense = [p for p in network.parameters() if p.requires_grad and not any(p is t for t in tables)]
        self.optimisers = [torch.optim.AdamW(self.dense, fused=True), *(torch.optim.SparseAdam([t]) for t in tables)]

    def run(self) -> None:
        best, best_epoch, best_weights = math.inf, 0, None
        for epoch in range(self.options.epochs):
            self._learn(f"epoch {epoch + 1} of {self.options.epochs}")
            if not len(self.held):
                continue
            if (loss := self._held_out_loss()) < best:
                best, best_epoch = loss, epoch
                best_weights = {name: values.to("cpu", copy=True) for name, values in self.network.state_dict().items()}
            elif epoch - best_epoch >= PATIENCE:
                break
        if best_weights:
            self.network.load_state_dict(best_weights)
        self.network.zero_grad()

    def _learn(self, epoch: str) -> None:
        self.network.train()
        for rows in self._batches(self.kept[torch.randperm(len(self.kept)).numpy()]):
            self.network.zero_grad()
            self._loss(self.network.loss, rows).backward()
            if not nn.utils.clip_grad_norm_(self.dense, 1.0).isfinite():
                raise TipwireError("the training diverged: lower the option `rate`")
            for optimiser in self.optimisers:
                optimiser.param_groups[0]["lr"] = self._rate()
                optimiser.step()
            self.step += 1
            self.lesson.progress(epoch, self.step / self.steps)

    def _rate(self) -> float:
        """Rises for a short warm-up, then falls in a line to nothing."""
        warm_up = min(self.steps / 10, 100)
        return float(self.options.rate * min((self.step + 1) / warm_up, 1 - self.step / self.steps))

    def _held_out_loss(self) -> float:
        self.network.eval()
        with torch.no_grad():
            losses = [self._loss(self.network.held_out_loss, rows).item() for rows in self._batches(self.held)]
        return float(np.mean(losses))

    def _loss(self, of: Callable[[torch.Tensor, torch.Tensor], torch.Tensor], rows: Rows) -> torch.Tensor:
        with precision(self.network.heavy):
            return of(tensor(self.inputs[rows]), tensor(self.lesson.fake[rows]))

    def _batches(self, rows: Rows) -> list[Rows]:
        """Even in size, so that batch norm never gets a last batch of one."""
        return np.array_split(rows, max(1, len(rows) // self.options.batch))
