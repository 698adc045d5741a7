"""Chooses how to read a frame's ground, and fills it."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from depth_ped_detector.geometry.pose import Pose

from ..render.bodies import SHOES, TOP, TROUSERS
from ..settings import Settings
from ..shot import Label, Shot
from .figures import Placement, random_person
from .floor import FloorSite
from .mounts import frame_mount, guessed_mount
from .picture import CompanySite, GroundSite, people_in, places_of, usual_camera

Site = FloorSite | GroundSite | CompanySite

_TRIES, _TRIES_TO_REST, _STAND_INS = 25, 100, 6
_DARK_GARMENTS = ((TOP,), (TROUSERS, SHOES))
_APART_M, _TOUCHING_M, _LONGEST_M = 0.55, 0.1, 2.2
_SHORTEST_PX, _MIN_IN_FRAME, _MAX_COVERED = 28, 0.45, 0.45


def find_site(shot: Shot, labels: Sequence[Label], settings: Settings) -> Site | None:
    """None where nothing tells where the ground is."""
    mount = None
    if settings.camera_height:
        mount = Pose.from_mount(settings.camera_height, math.radians(settings.camera_pitch))
    camera = shot.camera or usual_camera(shot.shape)
    if shot.depth is not None:
        known = mount or frame_mount(shot.depth, camera, shot.mount)
        mount = known or guessed_mount(shot.depth, camera)
        return FloorSite(shot.depth, camera, mount, shot.walkable, settings.against_walls, not known) if mount else None
    places = places_of(people_in(labels), shot.shape[0]) if shot.places is None else shot.places
    # A mount alone gives sizes, but doesn't tell the ground from a wall.
    if shot.walkable is not None and (mount or not len(places)):
        return GroundSite(camera, mount, shot.walkable)
    return CompanySite(places, camera, shot.walkable) if len(places) else None


def arrange(
    site: Site, shot: Shot, labels: Sequence[Label], settings: Settings, rng: np.random.Generator
) -> list[Placement]:
    """Up to `settings.people` placements, the farthest first."""
    placed: list[Placement] = []
    boxes = np.reshape([label["bbox"] for label in labels], (-1, 4)).astype(float)
    is_region, has_depth = np.array([bool(label["iscrowd"]) for label in labels], bool), shot.depth is not None

    def suits(placement: Placement) -> bool:
        if not _shows_well(placement, shot.shape) or not _keeps_apart(placement, placed):
            return False
        return _suits_labels(placement.box, boxes, is_region, has_depth) and site.accepts(placement)

    # Somebody whose posture has no place here, such as a seat, makes way for another.
    for _ in range(settings.people + _STAND_INS):
        if len(placed) == settings.people:
            break
        person = random_person(settings, rng, calm=not has_depth)
        is_dark = has_depth and rng.random() < settings.dark_clothes
        in_black = _DARK_GARMENTS[rng.integers(len(_DARK_GARMENTS))] if is_dark else ()
        for _ in range(_TRIES_TO_REST if person.posture in ("sitting", "lying") else _TRIES):
            spot = site.propose(person, rng)
            if spot and suits(placement := Placement(person, spot, rng.uniform(0, 2 * np.pi), in_black)):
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
    return bool(box[2:].max() >= _SHORTEST_PX and in_frame >= _MIN_IN_FRAME)


def _keeps_apart(placement: Placement, placed: Sequence[Placement]) -> bool:
    box = placement.box
    return all(
        math.dist(placement.spot.position, other.spot.position) > _APART_M
        and not _touch(placement, other)
        and _shared(box, other.box) < _MAX_COVERED * min(box[2:].prod(), other.box[2:].prod())
        for other in placed
    )


def _touch(a: Placement, b: Placement) -> bool:
    """Somebody who lies or sits reaches far from their spot."""
    if math.dist(a.spot.position, b.spot.position) > _LONGEST_M:
        return False
    return bool(cdist(*(each.on_floor.apply(each.outline[::4]) for each in (a, b))).min() < _TOUCHING_M)


def _suits_labels(box: np.ndarray, others: np.ndarray, is_region: np.ndarray, has_depth: bool) -> bool:
    shared = _shared(box, others)
    covers = (shared > _MAX_COVERED * others[:, 2:].prod(1)) & ~(is_region & has_depth)
    # Without depth nothing can go behind a label, and whoever stands lower in the picture is nearer.
    behind = (shared > 0) & (others[:, 1] + others[:, 3] > box[1] + 0.97 * box[3])
    return not (covers.any() or (behind.any() and not has_depth))
