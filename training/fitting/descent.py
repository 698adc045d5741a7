"""The optimiser that the detectors' networks train with."""

from collections.abc import Callable

import torch

_WARM_UP = 0.1


def descent(
    network: torch.nn.Module, steps: int, peak: float = 4e-3, decay: float = 0.05
) -> Callable[[torch.Tensor], None]:
    """A function that takes one of `steps` steps down a loss. A CUDA graph can replay it."""
    device = next(network.parameters()).device
    rate, done = torch.zeros((), device=device), torch.zeros((), device=device)
    optimiser = torch.optim.AdamW(
        network.parameters(), rate, (0.9, 0.99), weight_decay=decay, fused=True, capturable=device.type == "cuda"
    )

    def descend(loss: torch.Tensor) -> None:
        share = done.add_(1) / (steps + 1)
        rate.copy_(peak * torch.minimum(share / _WARM_UP, (1 - share) / (1 - _WARM_UP)))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    return descend
