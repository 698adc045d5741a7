"""Writes a depth data set of independent simulated frames."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from depth_ped_detector.errors import InputError
from depth_ped_detector.geometry.floor import fit_floor
from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.sensing.frame import Frame
from psgan_augmentor.render.mesh import Mesh
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import KINDS, Sensor

from .. import holdout
from ..parallel import run_jobs
from .cast import UPRIGHT, Actor, random_actor
from .furniture import any_piece
from .labels import annotate
from .scenes import LENS_SHARES, LENSES, MOUNTS, NEAREST_M, Stage, random_mount
from .writing import Record, start_folder, write_frame, write_index

# A batch of frames shares a cast and a store of furniture, which are slow to build.
BATCH = 100
_ACTORS, _PIECES = 40, 110
_WITH_HOLES = ("hall", "glass", "black_floor")  # as a robot sees them, with nobody near
# Plain is as in the HDD paper: a level camera, one adult in the open. Near is one person at 0.3 to 0.8 m.
SCENES = ("mixed", "crowded", "plain", "near", *_WITH_HOLES)
_CLEAR_M = 2.4
_BLACK_SHARE = 0.06
# Rooms that are far from upright turn the same clutter into new shapes. They get people too, or a network would
# learn that nobody is ever in a tilted view.
_ASKEW_SHARES = {"recorded": 0.35, "built": 0.04}


@dataclass(frozen=True)
class Recipe:
    frames: int
    seed: int = 0
    lens: str | None = None  # one of LENSES; None for a mix
    rooms: Path | None = None  # a depth data set whose person-free frames serve as rooms too
    intensity_share: float = 1.0
    scenes: str = "mixed"  # one of SCENES
    mount: str | None = None  # one of MOUNTS; None for a mix
    room_share: float = 0.3  # of the frames, if there are `rooms`


def simulate(recipe: Recipe, folder: Path) -> None:
    if recipe.lens is not None and recipe.lens not in LENSES:
        raise InputError(f"unknown camera {recipe.lens!r}: choose from {', '.join(LENSES)}")
    if recipe.scenes not in SCENES:
        raise InputError(f"unknown scenes {recipe.scenes!r}: choose from {', '.join(SCENES)}")
    if recipe.mount is not None and recipe.mount not in MOUNTS:
        raise InputError(f"unknown mount {recipe.mount!r}: choose from {', '.join(MOUNTS)}")
    start_folder(folder)
    batches = run_jobs(partial(_write_batch, recipe, folder), range(0, recipe.frames, BATCH), "Simulating")
    write_index(folder, chain.from_iterable(batches), f"Simulated depth frames, seed {recipe.seed}")


def _write_batch(recipe: Recipe, folder: Path, first: int) -> list[Record]:
    rng = np.random.default_rng([recipe.seed, first])
    indices = range(first, min(first + BATCH, recipe.frames))
    actors = _cast(recipe.scenes, min(_ACTORS, 3 * len(indices)), rng)
    pieces = [any_piece(rng) for _ in range(_PIECES)]
    rooms = _empty_rooms(recipe.rooms, first < (1 - holdout.SHARE) * recipe.frames) if recipe.rooms else None
    records = []
    for index in indices:
        backdrop = None
        if rooms and rng.random() < recipe.room_share:
            room = rooms.frame(int(rng.integers(len(rooms))))
            stage, backdrop = _real_room(room, rng.random() < _ASKEW_SHARES["recorded"], rng)
            kind, furniture_count = str(rng.choice(KINDS, p=(0.6, 0.25, 0.15))), 0
        else:
            lens = LENSES[recipe.lens or str(rng.choice(list(LENSES), p=LENS_SHARES))]
            stage = Stage(Canvas.empty(lens.height, lens.width, lens.intrinsics(), _mount(recipe, rng)))
            _build(stage, recipe.scenes, rng)
            kind, furniture_count = lens.kind, int(rng.integers(26))
        _fill(stage, recipe.scenes, actors, pieces, furniture_count, rng)

        sensor, canvas = Sensor.random(kind, rng), stage.canvas
        if recipe.scenes != "plain":
            sensor = sensor.worn(rng)
        depth = sensor.measure(canvas, rng)
        if rng.random() < 0.4:  # registration to a colour camera leaves empty borders
            top, bottom, left, right = (rng.random(4) ** 2 * 0.08 * np.repeat(depth.shape, 2)).astype(int)
            canvas.owner[:top] = canvas.owner[:, :left] = depth[:top] = depth[:, :left] = 0
            for image in (canvas.owner, depth):
                image[len(image) - bottom // 3 :] = image[:, image.shape[1] - right :] = 0
        grey = None
        if rng.random() < recipe.intensity_share:
            grey = sensor.photograph(canvas, rng)
            grey = grey if backdrop is None else np.where(canvas.part, grey, backdrop)
        frame = Frame(depth, canvas.camera, grey, frame_id=f"seed{recipe.seed}")
        mount = {
            "camera_height_m": round(canvas.pose.translation[2], 2),
            "camera_pitch": round(canvas.pose.pitch_degrees),
        }
        records.append((write_frame(folder, index, frame) | mount, annotate(stage, depth)))
    return records


def _mount(recipe: Recipe, rng: Generator) -> Pose:
    if recipe.mount or recipe.scenes in ("mixed", "crowded"):
        return random_mount(rng, rng.random() < _ASKEW_SHARES["built"], recipe.mount)
    if recipe.scenes == "plain":
        return Pose.from_mount(rng.uniform(0.85, 1.15), 0.02)
    height = rng.uniform(0.25, 1.5)
    return Pose.from_mount(height, rng.normal(0.25 * (height - 0.6), 0.1), rng.normal(0, 0.02))


def _build(stage: Stage, scenes: str, rng: Generator) -> None:
    if scenes in ("plain", "near"):
        stage.build_room(rng)
        return
    stage.black_share = _BLACK_SHARE
    if scenes not in _WITH_HOLES:
        scenes = str(rng.choice(["room", *_WITH_HOLES], p=(0.8, 0.1, 0.04, 0.06)))
    floor = {"hall": "glossy", "black_floor": "black"}.get(scenes, "glossy" if rng.random() < 0.08 else "plain")
    stage.build_room(rng, floor, "black" if rng.random() < 0.03 else "plain", is_hall=scenes == "hall")
    if scenes == "glass":
        stage.add_glass(rng)


def _cast(scenes: str, count: int, rng: Generator) -> list[Actor]:
    actors = [random_actor(rng) for _ in range(count)]
    upright = [actor for actor in actors if actor.posture in UPRIGHT]
    if scenes == "plain":
        return [actor for actor in upright if not actor.child] or _cast(scenes, count, rng)
    return actors + 3 * upright if scenes == "crowded" else actors


def _fill(stage: Stage, scenes: str, actors: list[Actor], pieces: list[Mesh], furniture: int, rng: Generator) -> None:
    if scenes == "plain":
        stage.add_furniture([pieces[i] for i in rng.integers(len(pieces), size=furniture)], rng)
        stage.add_in_the_open(actors[rng.integers(len(actors))], 5.0, rng)
        return
    if scenes == "near":
        for _ in range(8):  # not every posture shows from every mount
            if not stage.cast:
                stage.add_up_close(actors[rng.integers(len(actors))], rng)
        stage.add_furniture([pieces[i] for i in rng.integers(len(pieces), size=furniture)], rng, _CLEAR_M)
        return
    people, grouping, nearest = rng.choice(7, p=(0.12, 0.2, 0.21, 0.19, 0.13, 0.09, 0.06)), 0.3, NEAREST_M
    if scenes in _WITH_HOLES:
        people, grouping, nearest, furniture = int(rng.integers(3)), 0, _CLEAR_M, furniture // 3
    if scenes == "crowded":
        people, grouping, furniture = int(rng.integers(6, 21)), 0.7, furniture // 3
    stage.add_people([actors[i] for i in rng.integers(len(actors), size=people)], rng, grouping, nearest)
    stage.add_furniture([pieces[i] for i in rng.integers(len(pieces), size=furniture)], rng, nearest)


def _empty_rooms(path: Path, for_fitting: bool) -> DepthDataset:
    """The frames that training will hold out get rooms of their own, or calibration would meet no new clutter."""
    rooms = DepthDataset(path)
    empty = {index for index, image in enumerate(rooms.images) if not rooms.people[image["id"]]}
    if not empty:
        raise InputError(f"{rooms.file} has no frame without people to use as a room")
    held = holdout.held_out(rooms)
    return rooms.only(*sorted((empty - held if for_fitting else empty & held) or empty))


def _real_room(frame: Frame, askew: bool, rng: Generator) -> tuple[Stage, np.ndarray | None]:
    """A recorded frame as the scene, turned and stretched so that a few rooms give many shapes."""
    lens, (height, width) = LENSES["kinect1"], frame.depth.shape
    zoom = lens.width / width * rng.uniform(1, 1.35)
    warp = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 70 if askew else 4), zoom)
    warp[0] = warp[0] * np.exp(rng.normal(0, 0.12)) + warp[1] * rng.normal(0, 0.06)
    warp[:, 2] = (np.array([lens.width, lens.height]) - warp[:, :2] @ (width, height)) / 2
    flip = slice(None, None, rng.choice([-1, 1]))
    depth, grey = (
        None if image is None else cv2.warpAffine(image, warp, (lens.width, lens.height), flags=flags)[:, flip]
        for image, flags in ((frame.depth, cv2.INTER_NEAREST), (frame.intensity, cv2.INTER_LINEAR))
    )
    assert depth is not None
    depth = depth * np.float32(rng.uniform(0.7, 1.8))
    camera = replace(lens, focal=frame.camera.fx * zoom).intrinsics()
    pose = fit_floor(depth, camera) or Pose.from_mount(rng.uniform(1.1, 1.6), rng.uniform(0, 0.3))
    canvas = Canvas.empty(lens.height, lens.width, camera, pose)
    canvas.depth[depth > 0] = depth[depth > 0] / 1000
    return Stage(canvas, black_share=_BLACK_SHARE), None if grey is None else cv2.normalize(
        grey, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U
    )
