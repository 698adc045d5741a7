"""The optimisers that the detectors' networks train with."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .muon import Muon

_WARM_UP = 0.06
_ADAM_PEAK, _MUON_PEAK, _MUON_DECAY = 4e-3, 0.015, 0.02


class Descent:
    """A fixed number of steps down a loss. `pace` scales the learning rates.

    `filters` are weights for Muon, which learns them from far fewer samples. The rest get AdamW.
    """

    def __init__(
        self, network: torch.nn.Module, steps: int, pace: float = 1, decay: float = 0.05, filters: Sequence[Tensor] = ()
    ) -> None:
        self.network, self.steps, self.done = network, steps, 0
        rest = [value for value in network.parameters() if value not in set(filters)]
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(rest, pace * _ADAM_PEAK, (0.9, 0.99), weight_decay=decay, fused=True)
        ]
        if filters:
            self._optimisers.append(Muon(filters, pace * _MUON_PEAK, _MUON_DECAY))

    def step(self, loss: Tensor) -> None:
        self.network.zero_grad()
        loss.backward()
        self.done += 1
        share = self.done / (self.steps + 1)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * min(
                share / _WARM_UP, (1 - share) / (1 - _WARM_UP)
            )
            optimiser.step()

    def state(self) -> dict[str, Tensor]:
        """Once it has finished, the optimisers are of no more use."""
        tensors = {f"network.{name}": value for name, value in self.network.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers if self.done < self.steps else []):
            for index, values in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}.{index}.{name}": value for name, value in values.items()}
        return tensors | {"done": torch.tensor(self.done)}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.network.load_state_dict(named_under("network", tensors))
        for number, optimiser in enumerate(self._optimisers):
            saved = optimiser.state_dict()
            states = {index: named_under(f"{number}.{index}", tensors) for index in saved["param_groups"][0]["params"]}
            optimiser.load_state_dict(saved | {"state": {index: state for index, state in states.items() if state}})
        self.done = int(tensors["done"])


def named_under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(f"{prefix}."): value for name, value in tensors.items() if name.startswith(f"{prefix}.")}
