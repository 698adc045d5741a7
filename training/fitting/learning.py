"""Trains networks on patches: a verdict from each, and a box from the last."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import nn
from torch.nn import functional

from depth_ped_detector.detect.network import BODY_DEPTH, EDGES, LOGIT, Network
from depth_ped_detector.detect.windows import CODE_CHANNELS

from ..devices import Device
from .boxes import overlap
from .checkpoints import Checkpoint
from .collection import Arrays
from .descent import Descent
from .networks import export_network

_ADAPTING_PACE = 0.075


@dataclass(frozen=True)
class Schedule:
    name: str
    epochs: float
    device: Device
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    pace: float = 1.0
    is_adapting: bool = False  # then a patch that isn't `taught` holds the networks to their old answers


def fit_networks(networks: Sequence[nn.Sequential], patches: Arrays, schedule: Schedule) -> list[Network]:
    """Side by side, on the same batches. The torch networks keep what they have learned."""
    device, group = schedule.device, nn.ModuleList(networks)
    group.to(device.handle, memory_format=torch.channels_last)  # type: ignore[call-overload]
    originals = copy.deepcopy(group).requires_grad_(False)
    samples = round(schedule.epochs * float(patches["priority"].sum()))
    size = device.batch_for(samples)
    descent = _descent(networks, group, max(samples // size, 10) if len(patches["codes"]) else 0, schedule)
    channels = torch.from_numpy(CODE_CHANNELS).to(device.handle)
    tensors = {name: torch.from_numpy(values).to(device.handle) for name, values in patches.items()}
    urgency = tensors["priority"].clone()
    batches = _batches(urgency, size)
    for _ in schedule.checkpoint.steps(schedule.name, descent):
        rows = next(batches)
        batch = {name: values[rows] for name, values in tensors.items()}
        _mirror_half(batch)
        inputs = functional.embedding(batch["codes"].int(), channels).permute(0, 3, 1, 2)
        outputs = _outputs(group, inputs, device)
        target, loss = _judge_boxes(outputs[-1], batch)
        for output in outputs:
            loss = loss + functional.binary_cross_entropy_with_logits(output[:, LOGIT], target, reduction="none")
        if schedule.is_adapting:
            drift = torch.stack(list(map(_drift, outputs, _outputs(originals, inputs, device)))).sum(0)
            loss = torch.where(batch["taught"], loss, drift)
        descent.step(loss.mean())
        # Background that has been mastered comes up less often.
        of_people, of_background = 0.4 + 0.6 * batch["is_key"], (loss.detach() * 10).clamp(0.08, 1)
        urgency[rows] = torch.where(batch["is_person"], of_people, of_background) * batch["priority"]
    return [export_network(network) for network in networks]


def _descent(networks: Sequence[nn.Sequential], group: nn.ModuleList, steps: int, schedule: Schedule) -> Descent:
    if schedule.is_adapting:
        return Descent(group, steps, _ADAPTING_PACE, decay=0)
    hidden = [layer.weight for network in networks for layer in list(network)[:-1] if isinstance(layer, nn.Conv2d)]
    return Descent(group, steps, schedule.pace, filters=hidden)


def _outputs(networks: nn.ModuleList, inputs: torch.Tensor, device: Device) -> list[torch.Tensor]:
    with device.mixed_precision():
        return [network(inputs).flatten(1).float() for network in networks]


def _drift(new: torch.Tensor, old: torch.Tensor) -> torch.Tensor:
    """How far answers have moved. A lower score costs most: it may be that of a person whom nobody labelled."""
    change, chance = new[:, LOGIT] - old[:, LOGIT], old[:, LOGIT].sigmoid()
    verdict = functional.binary_cross_entropy_with_logits(new[:, LOGIT], chance, reduction="none")
    box = (new - old)[:, EDGES.start : BODY_DEPTH + 1].abs().sum(1)
    return 2 * verdict + 0.05 * (-change).relu() * (old[:, LOGIT] > -7) + chance * box


def _judge_boxes(outputs: torch.Tensor, batch: dict[str, torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    """For each patch: the verdict that it deserves, and the loss of its box."""
    edges, truth, is_person = outputs[:, EDGES], batch["edges"], batch["is_person"]
    # The detector clips boxes to the frame, so an edge beyond it is no error.
    beyond = torch.cat([edges[:, :2] < truth[:, :2], edges[:, 2:] > truth[:, 2:]], 1)
    edges = torch.where(batch["cut_off"] & beyond, truth, edges)
    sizes = (truth[:, 2:] - truth[:, :2]).clamp(min=0.2)
    box_loss = functional.smooth_l1_loss(
        edges / sizes.repeat(1, 2), truth / sizes.repeat(1, 2), reduction="none", beta=0.03
    )
    depth_loss = functional.smooth_l1_loss(outputs[:, BODY_DEPTH], batch["body_depth"], reduction="none", beta=0.05)

    # A person with a bad box is a false alarm to a user, so the verdict includes the box's quality.
    target = is_person * ((overlap(edges.detach(), truth) - 0.15) / 0.5).clamp(0.2, 1)
    return target, is_person * (box_loss.sum(1) + 0.5 * depth_loss)


def _mirror_half(batch: dict[str, torch.Tensor]) -> None:
    codes, edges, cut_off = batch["codes"][::2], batch["edges"][::2, ::2], batch["cut_off"][::2, ::2]
    codes[:], edges[:], cut_off[:] = codes.flip(2), -edges.flip(1), cut_off.flip(1)


def _batches(urgency: torch.Tensor, size: int) -> Iterator[torch.Tensor]:
    """Rows without end. Each pass takes a row with the chance that `urgency` holds as the pass begins."""
    queue = torch.empty(0, dtype=torch.long, device=urgency.device)
    while True:
        while len(queue) < size:
            rows = torch.nonzero(torch.rand_like(urgency) < urgency)[:, 0]
            queue = torch.cat([queue, rows[torch.randperm(len(rows), device=rows.device)]])
        yield queue[:size]
        queue = queue[size:]
