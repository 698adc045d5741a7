"""Chooses how to read a frame's ground, and fills it."""

import math
from collections.abc import Sequence

import numpy as np

from depth_ped_detector.geometry.floor import fit_floor
from depth_ped_detector.geometry.pose import Pose

from ..settings import Settings
from ..shot import Label, Shot
from .figures import Placement, random_body
from .floor import FloorSite
from .picture import CompanySite, GroundSite, people_in, places_of, usual_camera

Site = FloorSite | GroundSite | CompanySite

_TRIES = 25  # for each person
_APART_M, _SWAY_M = 0.55, 0.12
_SHORTEST_PX, _MIN_IN_FRAME, _MAX_COVERED = 28, 0.45, 0.45


def find_site(shot: Shot, labels: Sequence[Label], settings: Settings) -> Site | None:
    """None where nothing tells where the ground is."""
    mount = None
    if settings.camera_height:
        mount = Pose.from_mount(settings.camera_height, math.radians(settings.camera_pitch))
    camera = shot.camera or usual_camera(shot.shape)
    if shot.depth is not None:
        mount = mount or _mount_by_depth(fit_floor(shot.depth, camera), shot.mount)
        return FloorSite(shot.depth, camera, mount, shot.walkable) if mount else None
    places = places_of(people_in(labels), shot.shape[0]) if shot.places is None else shot.places
    # A mount alone gives sizes, but doesn't tell the ground from a wall.
    if shot.walkable is not None and (mount or not len(places)):
        return GroundSite(camera, mount, shot.walkable)
    return CompanySite(places, camera, shot.walkable) if len(places) else None


def _mount_by_depth(own: Pose | None, steady: Pose | None) -> Pose | None:
    """A frame's own fit follows the robot's sway, unless it has taken something else for the floor."""
    if own and steady and abs(own.translation[2] - steady.translation[2]) > _SWAY_M:
        return steady
    return own or steady


def arrange(
    site: Site, shot: Shot, labels: Sequence[Label], settings: Settings, rng: np.random.Generator
) -> list[Placement]:
    """Up to `settings.people` placements, the farthest first."""
    placed: list[Placement] = []
    boxes = np.reshape([label["bbox"] for label in labels], (-1, 4)).astype(float)
    is_region = np.array([bool(label["iscrowd"]) for label in labels], bool)
    for _ in range(settings.people):
        body = random_body(settings.seed, rng, calm=shot.depth is None)
        for _ in range(_TRIES):
            if (spot := site.propose(rng)) is None:
                continue
            placement = Placement(body, spot, rng.uniform(0, 2 * np.pi))
            if not _shows_well(placement, shot.shape) or not _keeps_apart(placement, placed):
                continue
            if _suits_labels(placement.box, boxes, is_region, shot.depth is not None) and site.accepts(placement):
                placed.append(placement)
                break
    return sorted(placed, key=_nearness if shot.depth is None else lambda placement: -placement.distance)


def _nearness(placement: Placement) -> float:
    return float(placement.box[1] + placement.box[3])


def _shared(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    ends = np.minimum(box[:2] + box[2:], others[..., :2] + others[..., 2:])
    return np.asarray((ends - np.maximum(box[:2], others[..., :2])).clip(0).prod(-1))


def _shows_well(placement: Placement, shape: tuple[int, int]) -> bool:
    if placement.points[:, 2].min() < 0.45:
        return False
    box = placement.box
    in_frame = _shared(box, np.array([0, 0, shape[1], shape[0]])) / box[2:].prod()
    return bool(box[3] >= _SHORTEST_PX and in_frame >= _MIN_IN_FRAME)


def _keeps_apart(placement: Placement, placed: Sequence[Placement]) -> bool:
    box = placement.box
    return all(
        math.dist(placement.spot.position, other.spot.position) > _APART_M
        and _shared(box, other.box) < _MAX_COVERED * min(box[2:].prod(), other.box[2:].prod())
        for other in placed
    )


def _suits_labels(box: np.ndarray, others: np.ndarray, is_region: np.ndarray, has_depth: bool) -> bool:
    shared = _shared(box, others)
    covers = (shared > _MAX_COVERED * others[:, 2:].prod(1)) & ~(is_region & has_depth)
    # Without depth nothing can go behind a label, and whoever stands lower in the picture is nearer.
    behind = (shared > 0) & (others[:, 1] + others[:, 3] > box[1] + 0.97 * box[3])
    return not (covers.any() or (behind.any() and not has_depth))
