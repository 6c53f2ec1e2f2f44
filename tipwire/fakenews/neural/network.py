"""What every network shares: how it is fed, run and stored."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from tipwire.errors import TipwireError
from tipwire.fakenews.features.indices import PAD
from tipwire.fakenews.parts import Matrix, State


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
        self.to(device()).eval()
        with torch.no_grad(), precision(rough):
            parts = [self(tensor(matrix[at : at + batch])).float().cpu() for at in range(0, matrix.shape[0], batch)]
        return np.asarray(torch.cat(parts).numpy() if parts else [], np.float64)

    def weights(self) -> State:
        return {name: values.cpu().numpy() for name, values in self.state_dict().items()}

    def set_weights(self, weights: State) -> None:
        try:
            self.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
        except RuntimeError:
            raise TipwireError("the model's weights do not fit its recipe and options: train it again") from None


def mean_of(steps: Tensor, real: Tensor) -> Tensor:
    """Each row's mean vector, over the steps that are not padding."""
    return (steps * real[..., None]).sum(1) / real.sum(1, keepdim=True).clamp(min=1)


def device() -> torch.device:
    return torch.accelerator.current_accelerator() if torch.accelerator.is_available() else torch.device("cpu")


def precision(rough: bool) -> Any:
    """Computes in bfloat16 if `rough`, and if the hardware has it: emulated, it is far slower."""
    kind = device().type
    native = {
        "cuda": lambda: torch.cuda.is_bf16_supported(including_emulation=False),
        "cpu": getattr(torch.cpu, "_is_avx512_bf16_supported", bool),
    }
    return torch.autocast(kind, torch.bfloat16, enabled=rough and native.get(kind, bool)())


def tensor(rows: Matrix) -> Tensor:
    """Token indices as integers, less the columns that hold only padding; anything else as floats."""
    if sparse.issparse(rows):
        return torch.tensor(rows.toarray(), dtype=torch.float32, device=device())
    if np.issubdtype(rows.dtype, np.integer):
        longest = max(1, (rows != PAD).sum(axis=1).max())
        return torch.tensor(rows[:, :longest], dtype=torch.long, device=device())
    return torch.tensor(rows, dtype=torch.float32, device=device())
