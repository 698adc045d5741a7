"""The optimisers that the detectors' networks train with."""

from collections.abc import Callable, Sequence

import torch

_WARM_UP = 0.1
_MUON_PEAK, _MUON_DECAY = 0.015, 0.02


def descent(
    network: torch.nn.Module,
    steps: int,
    peak: float = 4e-3,
    decay: float = 0.05,
    filters: Sequence[torch.Tensor] = (),
) -> Callable[[torch.Tensor], None]:
    """A function that takes one of `steps` steps down a loss.

    `filters` are channels-last weights for Muon, which learns them from far fewer samples. The rest get AdamW.
    """

    def share_of_peak(done: int) -> float:
        share = (done + 1) / (steps + 1)
        return min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))

    rest = [value for value in network.parameters() if value not in set(filters)]
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(rest, peak, (0.9, 0.99), weight_decay=decay, fused=True)
    ]
    if matrices := [_as_matrix(value.detach()) for value in filters]:
        optimisers.append(torch.optim.Muon(matrices, _MUON_PEAK, _MUON_DECAY, momentum=0.9, ns_steps=4))
    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, share_of_peak) for optimiser in optimisers]

    def descend(loss: torch.Tensor) -> None:
        network.zero_grad()
        loss.backward()
        for matrix, value in zip(matrices, filters, strict=True):
            assert value.grad is not None
            matrix.grad = _as_matrix(value.grad)
        for schedule in schedules:
            schedule.optimizer.step()
            schedule.step()

    return descend


def _as_matrix(filters: torch.Tensor) -> torch.Tensor:
    """Muon takes only matrices. This one shares the filters' memory."""
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)
