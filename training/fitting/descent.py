"""The optimiser that every network here trains with."""

from collections.abc import Callable

import torch


def descent(network: torch.nn.Module, steps: int) -> Callable[[torch.Tensor], None]:
    """A function that takes one of `steps` steps down a loss."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.12)

    def descend(loss: torch.Tensor) -> None:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    return descend
