"""The Muon optimiser (Jordan and others) for convolution filters, in float32.

torch's own works in bfloat16, which triples the time of a training step on a processor that lacks it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM, _ITERATIONS = 0.9, 4
_POLYNOMIAL = (3.4445, -4.7750, 2.0315)  # drives every singular value towards 1


class Muon(torch.optim.Optimizer):
    def __init__(self, filters: Sequence[Tensor], rate: float, decay: float) -> None:
        super().__init__(filters, {"lr": rate, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for filters in group["params"]:
            gradient = filters.grad.flatten(1)
            momentum = self.state[filters].setdefault("momentum", torch.zeros_like(gradient))
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            direction = _orthogonal(gradient.lerp(momentum, _MOMENTUM))
            filters.mul_(1 - group["lr"] * group["decay"]).sub_(direction.reshape(filters.shape), alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    """By the Newton-Schulz iteration."""
    linear, cubic, quintic = _POLYNOMIAL
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
