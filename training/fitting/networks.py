"""Trains the two small networks: the screen thins the candidates, the verifier checks them and draws boxes."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from depth_ped_detector.console import progress
from depth_ped_detector.detect.features import patches as cut_patches
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.detect.model import Model
from depth_ped_detector.detect.network import BODY_DEPTH, CHANNEL_STEP, EDGES, LOGIT, Layer, Network
from depth_ped_detector.detect.windows import CODE_CHANNELS

from ..devices import Device
from .boxes import overlap
from .descent import descent
from .examples import BACKGROUND, Arrays, Entry, Example, harvest

# Kernel, outputs, stride and padding of each layer before the last.
Shape = tuple[tuple[int | tuple[int, int], int, int, int], ...]
SCREEN: Shape = ((4, 32, 4, 1), (3, 32, 2, 1), (3, 64, 2, 1), ((3, 2), 96, 1, 0))
VERIFIER: Shape = (
    (4, 32, 2, 1),
    (2, 32, 2, 0),
    (3, 32, 1, 1),
    (3, 64, 2, 1),
    (3, 64, 1, 1),
    (3, 128, 2, 1),
    ((3, 2), 192, 1, 0),
)
_BATCH, _ADAPTING_RATE = 256, 3e-4


def collect_patches(entries: Sequence[Entry], gate: Gate, untaught: bool = False) -> Arrays:
    """With `untaught`, also the anchors that are neither person nor background."""
    return harvest(entries, partial(_pick, gate, untaught), "Patches for the networks")


def _pick(gate: Gate, untaught: bool, example: Example) -> Arrays:
    view = example.view
    rows = np.union1d(example.gated(gate), np.flatnonzero(example.on_top))
    rows = rows if untaught else rows[example.owners[rows] >= BACKGROUND]
    owners = example.owners[rows].clip(BACKGROUND)
    # BACKGROUND is -1, and so picks the row of zeros.
    boxes, distances = np.vstack([example.boxes, np.zeros(4)])[owners], np.append(example.distances, 0)[owners]
    height, width = view.depth.shape
    return {
        "codes": cut_patches(view, example.anchors[rows]),
        "is_person": owners >= 0,
        "taught": example.taught[rows],
        "on_top": example.on_top[rows],
        "edges": example.edges(rows, boxes).astype(np.float32),
        "cut_off": np.abs(boxes - (0, 0, width, height)) < 1.5,
        "body_depth": (distances - example.anchors[rows, 2]).astype(np.float32),
    }


def build_network(shape: Shape) -> nn.Sequential:
    modules: list[nn.Module] = []
    inputs = CODE_CHANNELS.shape[1]
    for size, outputs, stride, padding in shape:
        modules += [nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs)]
        modules.append(nn.ReLU(inplace=True))
        inputs = outputs
    return nn.Sequential(*modules, nn.Conv2d(inputs, CHANNEL_STEP, 1))


def export_network(network: nn.Sequential) -> Network:
    """The network for the detector's own kernel, with batch norm folded into the weights."""
    modules = list(network.cpu().eval())
    layers = []
    for module, following in zip(modules, [*modules[1:], None], strict=True):
        if isinstance(module, nn.Conv2d):
            fused = fuse_conv_bn_eval(module, following) if isinstance(following, nn.BatchNorm2d) else module
            assert fused.bias is not None
            weights = fused.weight.detach().permute(2, 3, 1, 0).contiguous().numpy()
            layers.append(Layer(weights, fused.bias.detach().numpy(), fused.stride[0], int(fused.padding[0])))
    return Network(tuple(layers))


def import_network(network: Network) -> nn.Sequential:
    modules: list[nn.Module] = []
    for layer in network.layers:
        height, width, inputs, outputs = layer.weights.shape
        convolution = nn.Conv2d(inputs, outputs, (height, width), layer.stride, layer.padding)
        weights = torch.from_numpy(layer.weights).permute(3, 2, 0, 1)
        convolution.load_state_dict({"weight": weights, "bias": torch.from_numpy(layer.bias)})
        modules += [convolution, nn.ReLU(inplace=True)]
    return nn.Sequential(*modules[:-1])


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


def _batches(urgency: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Rows without end. Each pass takes a row with the chance that `urgency` holds as the pass begins."""
    queue = np.empty(0, np.int64)
    while True:
        while len(queue) < _BATCH:
            queue = np.append(queue, rng.permutation(np.flatnonzero(rng.random(len(urgency)) < urgency)))
        yield queue[:_BATCH]
        queue = queue[_BATCH:]


def fit_networks(
    patches: Arrays, samples: int, rng: np.random.Generator, device: Device, base: Model | None = None
) -> tuple[Network, Network]:
    """The screen and the verifier, trained side by side on the same batches: from nothing, or from `base`."""
    torch.manual_seed(int(rng.integers(2**31)))
    screen, verifier = (
        map(import_network, (base.screen, base.verifier)) if base else map(build_network, (SCREEN, VERIFIER))
    )
    networks = nn.ModuleList([screen, verifier])
    networks.to(device.handle, memory_format=torch.channels_last)  # type: ignore[call-overload]
    steps = max(samples // _BATCH, 10)
    originals = copy.deepcopy(networks).requires_grad_(False)
    hidden = [layer.weight for net in (screen, verifier) for layer in list(net)[:-1] if isinstance(layer, nn.Conv2d)]
    descend = descent(networks, steps, _ADAPTING_RATE, decay=0) if base else descent(networks, steps, filters=hidden)
    channels = torch.from_numpy(CODE_CHANNELS).to(device.handle)
    tensors = {name: torch.from_numpy(values).to(device.handle) for name, values in patches.items()}
    # Background that the network has mastered comes up less often.
    urgency = np.ones(len(patches["codes"]), np.float32)
    for rows in progress(islice(_batches(urgency, rng), steps), "Training the networks", steps):
        batch = {name: values[torch.from_numpy(rows)] for name, values in tensors.items()}
        _mirror_half(batch)
        inputs = functional.embedding(batch["codes"].int(), channels).permute(0, 3, 1, 2)
        with device.mixed_precision():
            screened, outputs = (network(inputs).flatten(1).float() for network in networks)
        target, box_loss = _judge_boxes(outputs, batch)
        loss = box_loss + sum(
            functional.binary_cross_entropy_with_logits(result[:, LOGIT], target, reduction="none")
            for result in (screened, outputs)
        )
        if base:
            with device.mixed_precision():
                before = [network(inputs).flatten(1).float() for network in originals]
            loss = torch.where(batch["taught"], loss, _drift(screened, before[0]) + _drift(outputs, before[1]))
        descend(loss.mean())
        of_people, of_background = 0.4 + 0.6 * batch["on_top"], (loss.detach() * 10).clamp(0.08, 1)
        urgency[rows] = torch.where(batch["is_person"], of_people, of_background).cpu().numpy()
    return export_network(screen), export_network(verifier)
