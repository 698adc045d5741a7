"""People with their belongings and seats, ready to be placed."""

import itertools
from dataclasses import dataclass

import numpy as np

from psgan_augmentor.render.bodies import CHILD_BELOW_M, Body, Figure
from psgan_augmentor.render.mesh import Mesh, blob, box, rod
from psgan_augmentor.render.postures import POSTURES, random_joints

from . import furniture

UPRIGHT = ("walking", "standing")
_POSTURE_SHARES = (0.27, 0.22, 0.07, 0.06, 0.2, 0.05, 0.13)
_CHILD_SHARE = 0.17


@dataclass(frozen=True, eq=False)
class Actor:
    body: Body
    posture: str
    worn: Mesh  # the body with its backpack: what the label covers
    props: list[Mesh]

    @property
    def child(self) -> bool:
        return self.body.stature < CHILD_BELOW_M


def random_actor(rng: np.random.Generator) -> Actor:
    posture = str(rng.choice(POSTURES, p=_POSTURE_SHARES))
    body = Figure(rng, child=rng.random() < _CHILD_SHARE).posed(random_joints(posture, rng))
    worn, props = [body.mesh], []
    if posture in ("sitting", "wheelchair"):
        seats = [furniture.chair, furniture.chair, furniture.chair, furniture.sofa, furniture.sofa]
        build = furniture.wheelchair if posture == "wheelchair" else seats[rng.integers(len(seats))]
        props.append(build(rng, max(body.joints["root"][2] - 0.1, 0.2)).shifted((0.05, 0, 0)))
        if build is furniture.chair and rng.random() < 0.5:
            props.append(furniture.table(rng).shifted((rng.uniform(0.6, 0.8), rng.normal(0, 0.2), 0)))
    elif posture != "lying":
        if rng.random() < 0.22:
            size = rng.uniform((0.14, 0.26, 0.32), (0.3, 0.38, 0.55)) * body.stature / 1.72
            worn.append(blob(body.joints["spine01"] - (0.08 + size[0] / 2, 0, 0.08), size, 0.6))
        if rng.random() < 0.25:
            props += _carried(body, rng)
    return Actor(body, posture, Mesh.join(worn), props)


def upright_actors(count: int, rng: np.random.Generator) -> list[Actor]:
    actors = (random_actor(rng) for _ in itertools.count())
    return list(itertools.islice((actor for actor in actors if actor.posture in UPRIGHT), count))


def _carried(body: Body, rng: np.random.Generator) -> list[Mesh]:
    hand, kind = body.joints["wrist." + str(rng.choice(["L", "R"]))], rng.random()
    if kind < 0.5:  # a bag
        size = rng.uniform((0.2, 0.08, 0.2), (0.45, 0.2, 0.45))
        return [blob(hand - (0, 0, size[2] / 2 + 0.05), size, 0.5)]
    if kind < 0.8:  # a parcel
        size = rng.uniform((0.15, 0.25, 0.1), (0.4, 0.55, 0.45))
        return [box(body.joints["spine03"] + (0.17 + size[0] / 2, 0, 0), size)]
    side = float(rng.choice([-0.55, 0.6]))  # a suitcase or a cart
    return [blob((side, hand[1], 0.35), (0.35, 0.42, 0.66), 0.3), rod(hand, (side, hand[1], 0.6), 0.015)]
