"""People with their belongings and seats, ready to be placed."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from psgan_augmentor.postures import POSTURES
from psgan_augmentor.render.bodies import CHILD_BELOW_M, Body, Figure
from psgan_augmentor.render.mesh import Mesh, blob, box, lathe, rod
from psgan_augmentor.render.postures import random_joints

from . import equipment, furniture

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
    if posture == "lying" and rng.random() < 0.2:
        return _in_bed(body, rng)
    worn, props = [body.mesh], []
    if posture != "lying" and rng.random() < 0.04:
        worn.append(_blanket_over_shoulders(body, rng))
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
        elif rng.random() < 0.14:  # behind a cart, a desk or a counter
            piece = (equipment.cart, furniture.table)[rng.integers(2)](rng)
            props.append(piece.shifted((0.3 - piece.vertices[:, 0].min(), rng.normal(0, 0.1), 0)))
    return Actor(body, posture, Mesh.join(worn), props)


def upright_actors(count: int, rng: np.random.Generator) -> list[Actor]:
    actors = (random_actor(rng) for _ in itertools.count())
    return list(itertools.islice((actor for actor in actors if actor.posture in UPRIGHT), count))


def _blanket_over_shoulders(body: Body, rng: np.random.Generator) -> Mesh:
    neck = body.joints["neck01"]
    hem = neck[2] * rng.uniform(0.15, 0.6)
    radii = np.array([0.33, 0.31, 0.27, 0.09]) * body.stature / 1.72
    cloak = lathe([hem, (hem + neck[2]) / 2, neck[2] - 0.1, neck[2] + 0.02], radii, squash=0.75)
    return furniture.crumpled(cloak, 0.015, rng).shifted((neck[0] / 2, neck[1] / 2, 0))


def _in_bed(body: Body, rng: np.random.Generator) -> Actor:
    lift = np.array([0, 0, rng.uniform(0.35, 0.7)])
    joints = {name: joint + lift for name, joint in body.joints.items()}
    body = replace(body, mesh=body.mesh.shifted(lift), joints=joints, centre=body.centre + lift)
    worn = [body.mesh]
    if rng.random() < 0.5:  # covered from the chest down
        chest, feet = joints["spine02"], (joints["foot.L"] + joints["foot.R"]) / 2
        cover = blob((chest + feet) / 2, (abs(chest[0] - feet[0]) + 0.2, 0.65, 0.34), 0.6)
        worn.append(furniture.crumpled(cover, 0.02, rng))
    return Actor(body, "lying", Mesh.join(worn), [furniture.bed(rng, lift[2] + 0.03)])


def _carried(body: Body, rng: np.random.Generator) -> list[Mesh]:
    hand, kind = body.joints["wrist." + str(rng.choice(["L", "R"]))], rng.random()
    if kind < 0.5:  # a bag
        size = rng.uniform((0.2, 0.08, 0.2), (0.45, 0.2, 0.45))
        return [blob(hand - (0, 0, size[2] / 2 + 0.05), size, 0.5)]
    if kind < 0.8:  # a parcel
        size = rng.uniform((0.15, 0.25, 0.1), (0.45, 0.65, 0.6))
        return [box(body.joints["spine03"] + (0.17 + size[0] / 2, 0, 0), size)]
    side = float(rng.choice([-0.55, 0.6]))  # a suitcase or a cart
    return [blob((side, hand[1], 0.35), (0.35, 0.42, 0.66), 0.3), rod(hand, (side, hand[1], 0.6), 0.015)]
