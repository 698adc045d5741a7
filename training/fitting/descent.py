"""The optimiser that the detectors' networks train with."""

from collections.abc import Callable

import torch

_WARM_UP = 0.1


def descent(
    network: torch.nn.Module, steps: int, peak: float = 4e-3, decay: float = 0.05
) -> Callable[[torch.Tensor], None]:
    """A function that takes one of `steps` steps down a loss."""

    def share_of_peak(done: int) -> float:
        share = (done + 1) / (steps + 1)
        return min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))

    optimiser = torch.optim.AdamW(network.parameters(), peak, (0.9, 0.99), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, share_of_peak)

    def descend(loss: torch.Tensor) -> None:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    return descend
