"""All the state of one training run, and the step that advances it."""

import copy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from depth_ped_detector.errors import InputError
from psgan_augmentor.painting.architecture import Architecture
from psgan_augmentor.painting.generator import Generator

from ..devices import Device
from .batches import Batches
from .objective import Losses, Objective
from .paper import PaperObjective
from .patches import Patches
from .presets import Recipe
from .styled import StyledObjective

_WAITING_STEPS, _BASE_PACE = 200, 0.5


def _weights_of(base: str, shape: Architecture) -> dict[str, Tensor]:
    generator = Generator.load(base)
    if replace(generator.shape, one_at_a_time=shape.one_at_a_time) != shape:
        raise InputError(f"{base} is of another preset or variant: give the --variant that made it, and no --preset")
    return generator.state_dict()


class Run:
    def __init__(self, recipe: Recipe, patches: Patches, device: Device) -> None:
        self.recipe, self.device, self.done = recipe, device, 0
        self.steps = -(-recipe.samples // (recipe.batch * device.processes))
        self.batches = Batches(patches, recipe, device.handle)
        torch.manual_seed(recipe.seed)
        self._live = Generator(recipe.generator)
        build = PaperObjective if recipe.generator.kind == "unet" else StyledObjective
        self.objective: Objective = build(self._live, recipe)
        if recipe.base:  # after the objective, which may draw new weights
            self._live.load_state_dict(_weights_of(recipe.base, recipe.generator))
        self.objective.to(device.handle, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._averaged = copy.deepcopy(self._live) if recipe.averaging else self._live
        self._teams = {"artists": self.objective.artists, "judges": self.objective.judges}
        self._optimisers = {
            name: torch.optim.Adam(
                [{"params": member.parameters()} for member in team.values()], recipe.rate, recipe.betas, fused=True
            )
            for name, team in self._teams.items()
        }

    def generator(self) -> Generator:
        """A copy, as it would be shipped."""
        return copy.deepcopy(self._averaged).eval().requires_grad_(False)

    def advance(self) -> Losses:
        # Seeding each step makes a resumed run the same as an unbroken one, with no random state to store.
        entropy = np.random.SeedSequence([self.recipe.seed, self.done, self.device.rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        self._set_rates()
        batch = self.batches.draw()
        with self.device.mixed_precision():
            fake = self.objective.paint(batch)
            judged = self.objective.judge_losses(batch, fake.detach())
        self._descend("judges", judged)
        self.objective.judges.requires_grad_(False)
        with self.device.mixed_precision():
            painted = self.objective.artist_losses(batch, fake)
        self._descend("artists", painted)
        self.objective.judges.requires_grad_(True)
        if self._averaged is not self._live:
            for mean, value in zip(self._averaged.state_dict().values(), self._live.state_dict().values(), strict=True):
                if mean.is_floating_point():
                    mean.lerp_(value, 1 / max(self.recipe.averaging * self.done, 1))
        self.done += 1
        return {name: loss.detach() for name, loss in (judged | painted).items()}

    def _set_rates(self) -> None:
        rate = self.recipe.rate * min(
            1, 2 * (1 - self.done / self.steps)
        )  # flat for half of the run, then down to zero
        for optimiser in self._optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = rate
        if self.recipe.base:  # its file holds no discriminator, and a new one would lead it astray
            has_waited = self.done >= min(_WAITING_STEPS, self.steps // 4)
            self._optimisers["artists"].param_groups[0]["lr"] = rate * _BASE_PACE * has_waited

    def _descend(self, team: str, losses: Losses) -> None:
        self._optimisers[team].zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        self.device.average(value.grad for value in self._teams[team].parameters() if value.grad is not None)
        self._optimisers[team].step()

    def _modules(self) -> nn.ModuleDict:
        return nn.ModuleDict(self._teams | ({"averaged": self._averaged} if self.recipe.averaging else {}))

    def state(self) -> dict[str, Tensor]:
        """Every process must call this."""
        tensors = dict(self._modules().state_dict())
        for team, optimiser in self._optimisers.items():
            for index, values in optimiser.state_dict()["state"].items():
                tensors |= {f"adam/{team}/{index}/{name}": value for name, value in values.items()}
        if isinstance(self.objective, PaperObjective):
            tensors |= {
                f"pool/{name}": self.device.gather(value) for name, value in self.objective.pool.named_buffers()
            }
        return tensors

    def restore(self, tensors: dict[str, Tensor], done: int) -> None:
        self.done = done
        self._modules().load_state_dict({name: value for name, value in tensors.items() if "/" not in name})
        for team, optimiser in self._optimisers.items():
            for index, weights in enumerate(self._teams[team].parameters()):
                saved = {name: tensors[f"adam/{team}/{index}/{name}"] for name in ("step", "exp_avg", "exp_avg_sq")}
                # The fused optimiser reads its state in the weights' memory order.
                state = {name: torch.empty_like(weights).copy_(saved[name]) for name in ("exp_avg", "exp_avg_sq")}
                optimiser.state[weights] = state | {"step": saved["step"].to(weights.device, copy=True)}
        if isinstance(self.objective, PaperObjective):
            for name, value in self.objective.pool.named_buffers():
                value.copy_(tensors[f"pool/{name}"][self.device.rank])
