"""Real people, and painted ones of the same sizes, cut out alike for judging."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from depth_ped_detector.errors import InputError
from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.painting.cutouts import Cutout, resized, surroundings
from psgan_augmentor.painting.painter import Paints
from psgan_augmentor.placing.figures import Placement, Spot, random_person
from psgan_augmentor.settings import Settings

from ..gan.people import whole_people, with_pictures

VIEW_PX = 352
_VIEW_HEIGHTS = 2.0  # a view's side, in heights of its person
_SHORTEST_PX = 70
_DISTANCE_M = 6.0
_SHEET_ROWS, _SHEET_COLUMNS, _CLOSE_UP = 4, 16, (96, 176)
SHEET_WIDTH = _SHEET_COLUMNS * _CLOSE_UP[0]


@dataclass(frozen=True, eq=False)
class Portrait:
    view: np.ndarray  # square BGR, with the person in the middle
    box: np.ndarray  # in the view
    height: float  # in the original's pixels

    @classmethod
    def of(cls, picture: np.ndarray, box: Sequence[float]) -> "Portrait":
        zoom = VIEW_PX / (_VIEW_HEIGHTS * box[3])
        size = np.array(box[2:]) * zoom
        view = surroundings(picture, tuple(box), zoom, VIEW_PX, VIEW_PX)
        return cls(view, np.concatenate([(VIEW_PX - size) / 2, size]), box[3])

    def close_up(self, width: int, height: int) -> np.ndarray:
        return surroundings(self.view, tuple(self.box), 0.9 * height / self.box[3], width, height)


def real_portraits(datasets: Sequence[DepthDataset], count: int, rng: np.random.Generator) -> list[Portrait]:
    people = whole_people(datasets, _SHORTEST_PX)
    people = [people[index] for index in np.sort(rng.permutation(len(people))[:count])]
    return [Portrait.of(picture, person.label["bbox"]) for person, picture in with_pictures(people)]


def empty_pictures(backgrounds: DepthDataset) -> list[int]:
    if empty := [index for index, image in enumerate(backgrounds.images) if not backgrounds.people[image["id"]]]:
        return empty
    raise InputError(f"{backgrounds.file} has no picture without people to paint into")


def staged(picture: np.ndarray, height: float, rng: np.random.Generator) -> tuple[np.ndarray, Cutout]:
    """A picture with room for a person `height` px high, and a silhouette in its lower part."""
    if (zoom := 1.4 * height / min(picture.shape[:2])) > 1:
        picture = resized(picture, round(zoom * picture.shape[1]), round(zoom * picture.shape[0]))
    chosen = random_person(Settings(), rng, calm=True)
    focal = height * _DISTANCE_M / np.ptp(chosen.body.mesh.vertices[:, 2])
    spot = Spot(Intrinsics(focal, focal, 0, 0), Pose.from_mount(1.4, 0), np.array([_DISTANCE_M, 0]))
    person = Placement(chosen, spot, rng.uniform(0, 2 * np.pi)).silhouette()
    room = np.subtract(picture.shape[1::-1], person.box[2:])
    left, top = (room * rng.uniform((0.2, 0.5), (0.8, 0.85))).astype(int).tolist()
    return picture, replace(person, left=left, top=top)


def painted_portrait(painter: Paints, picture: np.ndarray, person: Cutout, rng: np.random.Generator) -> Portrait:
    (painted,) = painter.paint(picture, [person], rng)
    painted.blend_into(picture := picture.copy())
    return Portrait.of(picture, person.box)


def contact_sheet(portraits: Sequence[Portrait]) -> np.ndarray:
    """The first 64, repeated if there are fewer."""
    rows = np.resize(np.arange(len(portraits)), (_SHEET_ROWS, _SHEET_COLUMNS))
    return np.vstack([np.hstack([portraits[index].close_up(*_CLOSE_UP) for index in row]) for row in rows])
