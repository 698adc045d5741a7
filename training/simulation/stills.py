"""Writes a depth data set of independent simulated frames."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from depth_ped_detector.camera import Pose
from depth_ped_detector.errors import InputError
from depth_ped_detector.floor import fit_floor
from depth_ped_detector.frame import Frame
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import KINDS, Sensor

from .. import holdout
from ..parallel import run_jobs
from .cast import random_actor
from .furniture import FURNITURE
from .labels import annotate
from .scenes import LENS_SHARES, LENSES, Stage, random_mount
from .writing import Record, start_folder, write_frame, write_index

# A batch of frames shares a cast and a store of furniture, which are slow to build.
BATCH = 100
_ACTORS, _PIECES = 60, 90
_REAL_ROOM_SHARE = 0.25


@dataclass(frozen=True)
class Recipe:
    frames: int
    seed: int = 0
    lens: str | None = None  # one of LENSES; None for a mix
    rooms: Path | None = None  # a depth data set whose person-free frames serve as rooms too
    intensity_share: float = 1.0


def simulate(recipe: Recipe, folder: Path) -> None:
    if recipe.lens is not None and recipe.lens not in LENSES:
        raise InputError(f"unknown camera {recipe.lens!r}: choose from {', '.join(LENSES)}")
    start_folder(folder)
    batches = run_jobs(partial(_write_batch, recipe, folder), range(0, recipe.frames, BATCH), "Simulating")
    write_index(folder, chain.from_iterable(batches), f"Simulated depth frames, seed {recipe.seed}")


def _write_batch(recipe: Recipe, folder: Path, first: int) -> list[Record]:
    rng = np.random.default_rng([recipe.seed, first])
    indices = range(first, min(first + BATCH, recipe.frames))
    actors = [random_actor(rng) for _ in range(min(_ACTORS, 3 * len(indices)))]
    pieces = [FURNITURE[i](rng) for i in rng.integers(len(FURNITURE), size=_PIECES)]
    rooms = DepthDataset(recipe.rooms) if recipe.rooms else None
    records = []
    for index in indices:
        backdrop = None
        if rooms and rng.random() < _REAL_ROOM_SHARE:
            for_fitting = first < (1 - holdout.SHARE) * recipe.frames
            stage, backdrop = _real_room(_empty_frame(rooms, for_fitting, rng), rng)
            kind, furniture_count = str(rng.choice(KINDS, p=(0.6, 0.25, 0.15))), 0
        else:
            lens = LENSES[recipe.lens or rng.choice(list(LENSES), p=LENS_SHARES)]
            stage = Stage(Canvas.empty(lens.height, lens.width, lens.intrinsics(), random_mount(rng)))
            stage.build_room(rng)
            kind, furniture_count = lens.kind, int(rng.integers(26))
        people_count = rng.choice(7, p=(0.08, 0.2, 0.22, 0.2, 0.14, 0.1, 0.06))
        stage.add_people([actors[i] for i in rng.integers(len(actors), size=people_count)], rng)
        stage.add_furniture([pieces[i] for i in rng.integers(len(pieces), size=furniture_count)], rng)

        sensor, canvas = Sensor.random(kind, rng), stage.canvas
        depth = sensor.measure(canvas, rng)
        if rng.random() < 0.4:  # registration to a colour camera leaves empty borders
            top, bottom, left, right = (rng.random(4) ** 2 * 0.08 * depth.shape[1]).astype(int)
            canvas.owner[:top] = canvas.owner[:, :left] = depth[:top] = depth[:, :left] = 0
            for image in (canvas.owner, depth):
                image[len(image) - bottom // 3 :] = image[:, image.shape[1] - right :] = 0
        grey = None
        if rng.random() < recipe.intensity_share:
            grey = sensor.photograph(canvas, rng)
            grey = grey if backdrop is None else np.where(canvas.part, grey, backdrop)
        frame = Frame(depth, canvas.camera, grey, frame_id=f"seed{recipe.seed}")
        records.append((write_frame(folder, index, frame), annotate(stage, depth)))
    return records


def _empty_frame(rooms: DepthDataset, for_fitting: bool, rng: Generator) -> Frame:
    """The frames that training will hold out get rooms of their own, or calibration would meet no new clutter."""
    empty = {index for index, image in enumerate(rooms.images) if not rooms.people[image["id"]]}
    if not empty:
        raise InputError(f"{rooms.file} has no frame without people to use as a room")
    held = holdout.held_out(rooms)
    return rooms.frame(rng.choice(sorted((empty - held if for_fitting else empty & held) or empty)))


def _real_room(frame: Frame, rng: Generator) -> tuple[Stage, np.ndarray | None]:
    """A recorded frame as the scene, turned and stretched so that a few rooms give many shapes."""
    lens, (height, width) = LENSES["kinect1"], frame.depth.shape
    zoom = lens.width / width * rng.uniform(1, 1.35)
    centre = np.array([width, height]) / 2
    warp = cv2.getRotationMatrix2D(tuple(centre), rng.normal(0, 4), zoom)
    warp[:, 2] += np.array([lens.width, lens.height]) / 2 - centre
    flip = slice(None, None, rng.choice([-1, 1]))
    depth, grey = (
        None if image is None else cv2.warpAffine(image, warp, (lens.width, lens.height), flags=flags)[:, flip]
        for image, flags in ((frame.depth, cv2.INTER_NEAREST), (frame.intensity, cv2.INTER_LINEAR))
    )
    assert depth is not None
    depth = depth * np.float32(rng.uniform(0.8, 1.6))
    camera = replace(lens, focal=frame.camera.fx * zoom).intrinsics()
    pose = fit_floor(depth, camera) or Pose.from_mount(rng.uniform(1.1, 1.6), rng.uniform(0, 0.3))
    canvas = Canvas.empty(lens.height, lens.width, camera, pose)
    canvas.depth[depth > 0] = depth[depth > 0] / 1000
    return Stage(canvas), None if grey is None else cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
