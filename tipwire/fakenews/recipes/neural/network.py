"""What every network shares (how it is fed, trained, run and stored), and the LSTM and GRU classifiers.

Training is seeded. It holds out a tenth of the groups, stops after three epochs without a gain on them, and keeps the
best epoch. It uses a GPU if PyTorch finds one, but has been run only on CPUs.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.model_selection import GroupShuffleSplit
from torch import Tensor, nn

from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import Matrix, Options, Scores, State, TrainingSet
from tipwire.fakenews.recipes.terms import PAD

Rows = NDArray[np.intp]

HELD_OUT = 0.1  # of the groups
FEWEST_HELD_OUT = 20  # texts; fewer would stop the training by chance
PATIENCE = 3  # epochs

CELLS = {"lstm": nn.LSTM, "gru": nn.GRU}
KERNEL = 5  # tokens
POOL = 2
DROPOUT = 0.3


class Network(nn.Module):
    """By default a classifier, whose output is the log-odds of fake."""

    heavy = False  # whether it is large enough to learn faster in bfloat16

    def loss(self, inputs: Tensor, fake: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(self(inputs).float(), fake)

    def held_out_loss(self, inputs: Tensor, fake: Tensor) -> Tensor:
        """What early stopping watches."""
        return self.loss(inputs, fake)

    def outputs(self, matrix: Matrix, *, batch: int = 64, rough: bool = False) -> NDArray[np.float64]:
        """In full precision unless `rough`, so that a text's output does not hang on the others in its batch."""
        self.to(_device()).eval()
        with torch.no_grad(), _precision(rough):
            parts = [self(_tensor(matrix[at : at + batch])).float().cpu() for at in range(0, matrix.shape[0], batch)]
        return np.asarray(torch.cat(parts).numpy() if parts else [], np.float64)

    def weights(self) -> State:
        return {name: values.cpu().numpy() for name, values in self.state_dict().items()}

    def set_weights(self, weights: State) -> None:
        try:
            self.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
        except RuntimeError:
            raise TipwireError("the model's weights do not fit its recipe and options: train it again") from None


Built = TypeVar("Built", bound=Network)


def train(build: Callable[[], Built], inputs: Matrix, training: TrainingSet, options: Options) -> Built:
    """The network as it was after its best epoch. Reads the options epochs, batch, rate and seed."""
    with torch.random.fork_rng():
        torch.manual_seed(options.seed)
        network = build()
        try:
            _Loop(network.to(_device()), inputs, training, options).run()
        except torch.OutOfMemoryError:
            raise TipwireError("the GPU ran out of memory: lower the option `batch`") from None
    return network


class _Loop:
    """The one training loop: with progress, and stopped early by groups that it holds out."""

    def __init__(self, network: Network, inputs: Matrix, training: TrainingSet, options: Options) -> None:
        self.network, self.inputs, self.training, self.options = network, inputs, training, options
        self.kept, self.held = split(training, options.seed)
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
            self.training.progress(epoch, self.step / self.steps)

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
        with _precision(self.network.heavy):
            return of(_tensor(self.inputs[rows]), _tensor(self.training.fake[rows]))

    def _batches(self, rows: Rows) -> list[Rows]:
        """Even in size, so that batch norm never gets a last batch of one."""
        return np.array_split(rows, max(1, len(rows) // self.options.batch))


class Recurrent:
    """An LSTM or a GRU, with or without a convolution in front. It learns from rows of token indices."""

    def __init__(self, options: Options, cell: str, convolve: bool) -> None:
        self._options, self._cell, self._convolve = options, cell, convolve

    def fit(self, features: Matrix, training: TrainingSet) -> None:
        self._network = train(self._blank, features, training, self._options)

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

    def _blank(self) -> "_RecurrentNetwork":
        return _RecurrentNetwork(self._options.buckets, self._cell, self._convolve, self._options)


class _RecurrentNetwork(Network):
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


def split(training: TrainingSet, seed: int) -> tuple[Rows, Rows]:
    """The rows to learn from, and those to hold out: none, if the groups are too few or too uneven to spare any."""
    rows = np.arange(len(training.fake))
    if len(np.unique(training.groups)) > 1:
        splitter = GroupShuffleSplit(10, test_size=HELD_OUT, random_state=seed)
        for kept, held in splitter.split(rows, groups=training.groups):
            mixed = all(0 < training.fake[side].mean() < 1 for side in (kept, held))
            if mixed and FEWEST_HELD_OUT <= len(held) <= len(rows) / 3:
                return kept, held
    return rows, rows[:0]


def mean_of(steps: Tensor, real: Tensor) -> Tensor:
    """Each row's mean vector, over the steps that are not padding."""
    return (steps * real[..., None]).sum(1) / real.sum(1, keepdim=True).clamp(min=1)


def _device() -> torch.device:
    return torch.accelerator.current_accelerator() if torch.accelerator.is_available() else torch.device("cpu")


def _precision(rough: bool) -> Any:
    """Computes in bfloat16 if `rough`, and if the hardware has it: emulated, it is far slower."""
    kind = _device().type
    native = {
        "cuda": lambda: torch.cuda.is_bf16_supported(including_emulation=False),
        "cpu": getattr(torch.cpu, "_is_avx512_bf16_supported", bool),
    }
    return torch.autocast(kind, torch.bfloat16, enabled=rough and native.get(kind, bool)())


def _tensor(rows: Matrix) -> Tensor:
    """Token indices as integers, less the columns that hold only padding; anything else as floats."""
    if sparse.issparse(rows):
        return torch.tensor(rows.toarray(), dtype=torch.float32, device=_device())
    if np.issubdtype(rows.dtype, np.integer):
        longest = max(1, (rows != PAD).sum(axis=1).max())
        return torch.tensor(rows[:, :longest], dtype=torch.long, device=_device())
    return torch.tensor(rows, dtype=torch.float32, device=_device())
