"""A small one-stage colour detector, trained from nothing: the measuring stick for augmented data."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from depth_ped_detector import People
from psgan_augmentor.painting.cutouts import resized
from psgan_augmentor.shot import Shot

from ..devices import Device
from ..evaluation.matching import corners
from ..fitting.boxes import overlap
from ..fitting.descent import Descent

WIDTH = 384  # every frame is brought to this
_CROP, _STRIDE, _BATCH = 160, 8, 32


@dataclass(frozen=True, eq=False)
class Sample:
    picture: np.ndarray
    boxes: np.ndarray  # corners, and 1 for a person or -1 for a region to ignore

    @classmethod
    def of(cls, shot: Shot) -> "Sample":
        assert shot.picture is not None and shot.labels is not None
        zoom = WIDTH / shot.shape[1]
        kinds = [1 - 2 * label["iscrowd"] for label in shot.labels]
        boxes = np.column_stack([corners([label["bbox"] for label in shot.labels]) * zoom, kinds])
        picture = resized(shot.picture, WIDTH, round(zoom * shot.shape[0]))
        return cls(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture, boxes)


def _layers(*widths: int, stride: int = 2) -> nn.Sequential:
    modules: list[nn.Module] = []
    for index in range(1, len(widths)):
        convolution = nn.Conv2d(widths[index - 1], widths[index], 3, stride if index == 1 else 1, 1, bias=False)
        modules += [convolution, nn.BatchNorm2d(widths[index]), nn.ReLU(inplace=True)]
    return nn.Sequential(*modules)


class SmallDetector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layers(3, 16), _layers(16, 32), _layers(32, 48, 48))
        self.middle, self.coarse = _layers(48, 64, 64), _layers(64, 96, 64)
        self.head = nn.Sequential(nn.Conv2d(48 + 64, 64, 1), _layers(64, 64, stride=1), nn.Conv2d(64, 5, 1))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each cell: a logit, a box's corners, and the cell's own centre."""
        fine = self.fine(images / 64 - 2)
        middle = self.middle(fine)
        middle = middle + functional.interpolate(self.coarse(middle), middle.shape[2:])
        outputs = self.head(torch.cat([fine, functional.interpolate(middle, fine.shape[2:])], 1)).float()
        axes = [(torch.arange(side, device=images.device) + 0.5) * _STRIDE for side in outputs.shape[:1:-1]]
        centres = torch.stack(torch.meshgrid(*axes, indexing="xy"), -1).flatten(0, 1)
        outputs = outputs.flatten(2).transpose(1, 2)
        middles, halves = centres + _STRIDE * outputs[..., 1:3], 2 * _STRIDE * outputs[..., 3:].clamp(max=4).exp()
        return outputs[..., 0] - 4, torch.cat([middles - halves, middles + halves], -1), centres

    def detect(self, shot: Shot) -> People:
        picture = torch.from_numpy(Sample.of(shot).picture).to(next(self.parameters()).device)
        with torch.inference_mode():
            logits, found, _ = self(picture[None].permute(0, 3, 1, 2).float())
        limits = np.tile(shot.shape[::-1], 2)
        boxes = (found[0].cpu().numpy() * shot.shape[1] / WIDTH).clip(0, limits)
        boxes[:, 2:] -= boxes[:, :2]
        scores = logits[0].sigmoid().cpu().numpy()
        kept = np.array(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0.02, 0.5, top_k=400), int).ravel()
        return People(boxes[kept], scores[kept], np.zeros((len(kept), 3)))


def _crops(pictures: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """The ordinary augmentation that every arm gets: scale, shift, mirror, exposure, tint and saturation."""
    rows = torch.randint(len(pictures), (_BATCH,), device=pictures.device)
    zoom, flip, light, colour, *centre = torch.rand(6, _BATCH, 1, device=pictures.device)
    step = (1.2 * zoom - 0.6).exp()
    steps, sides = (step * (flip - 0.5).sign(), step), pictures.shape[2:0:-1]
    along = torch.arange(_CROP, device=pictures.device) + 0.5 - _CROP / 2
    middles = [(0.15 + 0.7 * share) * side for share, side in zip(centre, sides, strict=True)]
    x, y = (2 * (middles[axis] + along * steps[axis]) / sides[axis] - 1 for axis in (0, 1))
    grid = torch.stack(torch.broadcast_tensors(x[:, None], y[:, :, None]), -1)
    images = functional.grid_sample(pictures[rows].permute(0, 3, 1, 2).float(), grid, align_corners=False)
    images = images.mean(1, keepdim=True).lerp(images, 0.4 + colour[..., None, None])
    tint = 0.9 + 0.2 * torch.rand(_BATCH, 3, 1, 1, device=pictures.device)
    images = (images * tint * (0.6 + 0.8 * light[..., None, None])).clamp(0, 255)
    boxes = boxes[rows]
    xs, ys = (((boxes[..., i:4:2] - middles[i][..., None]) / steps[i][..., None] + _CROP / 2) for i in (0, 1))
    moved = torch.stack([xs.amin(2), ys.amin(2), xs.amax(2), ys.amax(2), boxes[..., 4]], -1)
    return images.contiguous(memory_format=torch.channels_last), moved


def _loss(logits: Tensor, found: Tensor, centres: Tensor, boxes: Tensor) -> Tensor:
    """The cells around a person's middle learn their box, and score how well they draw it."""
    low, high, kind = boxes[:, None, :, :2], boxes[:, None, :, 2:4], boxes[:, None, :, 4]
    offset = (centres[:, None] - (low + high) / 2).abs()
    reach = (offset / (0.17 * (high - low)).clamp(min=0.65 * _STRIDE)).amax(-1)
    nearest, owner = reach.masked_fill(kind < 1, torch.inf).min(2)
    is_person = nearest < 1
    ignored = ((offset < (high - low) / 2).all(-1) & (kind < 0)).any(2) & ~is_person
    truth = boxes[..., :4].take_along_dim(owner[..., None], 1)
    fit, sizes = overlap(found, truth), truth[..., 2:] - truth[..., :2]
    target = is_person * fit.detach().clamp(min=0.2)
    verdict = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    verdict = verdict * (logits.sigmoid() - target) ** 2 * ~ignored
    placing = 1 - fit + ((found - truth).abs() / sizes.clamp(min=4).repeat(1, 1, 2)).mean(-1)
    return (2 * verdict + is_person * placing).sum() / is_person.sum().clamp(min=1)


def train(samples: Sequence[Sample], steps: int, seed: int, device: Device) -> SmallDetector:
    height, most = max(len(s.picture) for s in samples), max(len(s.boxes) for s in samples) + 1
    pictures, boxes = torch.zeros(len(samples), height, WIDTH, 3, dtype=torch.uint8), torch.zeros(len(samples), most, 5)
    for index, sample in enumerate(samples):
        top = (height - len(sample.picture)) // 2
        pictures[index, top : top + len(sample.picture)] = torch.from_numpy(sample.picture)
        boxes[index, : len(sample.boxes)] = torch.from_numpy(np.add(sample.boxes, (0, top, 0, top, 0)))
    pictures, boxes = pictures.to(device.handle), boxes.to(device.handle)
    torch.manual_seed(seed)
    network = SmallDetector().to(device.handle, memory_format=torch.channels_last)  # type: ignore[call-overload]
    descent = Descent(network, steps)
    for _ in range(steps):
        images, labels = _crops(pictures, boxes)
        with device.mixed_precision():
            logits, found, centres = network(images)
        descent.step(_loss(logits, found, centres, labels))
    return network.eval()
