"""The paper's samples: windows that fit a whole person's box, and random windows without anybody."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depth_ped_detector.detect.features import fine_hdd, fine_hog
from depth_ped_detector.detect.framing import STATURE_M
from depth_ped_detector.detect.windows import place
from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.kernels.histograms import HDD

from ..fitting.collection import Arrays
from ..fitting.examples import Example

HDDS = {
    f"HDD {bins} bins {degrees}°": replace(HDD, bins=bins, degrees=degrees)
    for bins in (9, 18)
    for degrees in (180, 360)
}
Crops = tuple[np.ndarray, Intrinsics]  # anchors, and the camera that gives their windows' size


def _fitted(box: np.ndarray, distance: float) -> Crops:
    focal = (box[3] - box[1]) / STATURE_M * distance
    return np.array([[(box[0] + box[2]) / 2, box[1], distance]]), Intrinsics(focal, focal, 0, 0)


def _free(u: np.ndarray, v: np.ndarray, z: np.ndarray, camera: Intrinsics, boxes: np.ndarray) -> Crops:
    """Windows around these points, but for those whose body would touch a box."""
    half = np.outer(1 / z, (0.3 * camera.fx, STATURE_M / 2 * camera.fy))[:, None]
    centres = np.column_stack([u, v])[:, None]
    touches = ((centres + half >= boxes[:, :2]) & (centres - half <= boxes[:, 2:])).all(2).any(1)
    return np.column_stack([u, v - half[:, 0, 1], z])[~touches], camera


def people(example: Example) -> list[Crops]:
    """Centred on the trunk: a swinging arm moves a box's middle."""
    found = []
    for box, distance in ((person.box, person.distance) for person in example.people if person.is_whole):
        (anchors, camera), (left, top, right, bottom) = _fitted(box, distance), box.clip(0).astype(int)
        upper = example.view.depth[top : (top + bottom) // 2, left:right] / 1000
        if len(columns := np.nonzero(np.abs(upper - distance) < 0.25)[1]):
            anchors[0, 0] = left + np.median(columns)
        found.append((anchors, camera))
    return found


def background(example: Example, count: int, seed: int) -> Crops:
    """Random pixels, each in the middle of a window at its own depth."""
    depth, camera = example.view.depth, example.view.camera
    rng = np.random.default_rng([seed, int(depth.sum())])
    u, v = rng.integers(depth.shape[1], size=8 * count), rng.integers(depth.shape[0], size=8 * count)
    z = depth[v, u] / 1000
    keep = (z > 1) & (z < min(example.labelled_within, 7))
    anchors, _ = _free(u[keep], v[keep], z[keep], camera, np.vstack([example.boxes, example.ignored_boxes]))
    return anchors[:count], camera


def describe(depth: np.ndarray | None, grey: np.ndarray | None, crops: Sequence[Crops], parts: Sequence[str]) -> Arrays:
    def one(part: str, anchors: np.ndarray, camera: Intrinsics) -> np.ndarray:
        anchors, image = anchors.astype(np.float32), grey if part == "HOG" else depth
        assert image is not None
        places = place(anchors, camera)
        return fine_hog(image, places) if part == "HOG" else fine_hdd(image, anchors, places, HDDS[part])

    return {part: np.concatenate([one(part, *crop) for crop in crops]) for part in parts}
