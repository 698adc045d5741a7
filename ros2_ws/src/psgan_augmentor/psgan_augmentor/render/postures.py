"""Joint angles for the things that people do.

Angles are degrees about the body model's axes: x to the person's left, y backwards, z up. So a negative
turn about x swings a hanging limb forwards, and a positive one bends the trunk forwards.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

Turns = list[tuple[str, float]]


@dataclass
class Joints:
    """For each bone, the turns that it makes, in order."""

    turns: dict[str, Turns] = field(default_factory=dict)

    def turn(self, bone: str, **degrees: float) -> None:
        self.turns.setdefault(bone, []).extend(degrees.items())

    def leg(self, side: str, hip: float, knee: float, spread: float = 0.0) -> None:
        inwards = 1 if side == "L" else -1
        self.turn(f"upperleg01.{side}", y=inwards * (4 - spread), x=-hip)
        self.turn(f"lowerleg01.{side}", x=knee)

    def arm(self, side: str, forward: float, elbow: float, out: float = 0.0, across: float = 0.0) -> None:
        # At rest the model holds its arms 40 degrees out, with the elbows bent by 45.
        inwards = 1 if side == "L" else -1
        self.turn(f"upperarm01.{side}", y=inwards * (35 - out), z=-inwards * across, x=-forward)
        self.turn(f"lowerarm01.{side}", y=inwards * 40, x=45 - elbow)
        self.turn(f"lowerarm01.{side}", y=-inwards * 40)

    def trunk(self, bend: float, lean: float = 0.0, twist: float = 0.0) -> None:
        for bone in ("spine05", "spine03", "spine01"):
            self.turn(bone, x=bend / 3, y=lean / 3, z=twist / 3)

    def matrices(self, bones: list[str]) -> np.ndarray:
        matrices = np.tile(np.eye(4, dtype=np.float32), (len(bones), 1, 1))
        steps = [(bone, axis, angle) for bone, turns in self.turns.items() for axis, angle in turns]
        vectors = [np.eye(3)["xyz".index(axis)] * angle for _, axis, angle in steps]
        for (bone, _, _), turn in zip(steps, Rotation.from_rotvec(vectors, degrees=True).as_matrix(), strict=True):
            rotation = matrices[bones.index(bone), :3, :3]
            rotation[:] = turn @ rotation
        return matrices


def gait(phase: float, stride: float = 1.0, swing_arms: bool = True) -> Joints:
    """A walk; `phase` grows by 2 pi for every two steps."""
    joints = Joints()
    for side, angle in (("L", phase), ("R", phase + math.pi)):
        knee = 8 + 50 * max(math.cos(angle + 0.5), 0) ** 2
        joints.leg(side, hip=stride * (6 + 23 * math.sin(angle)), knee=stride * knee)
        if swing_arms:
            joints.arm(side, forward=-20 * stride * math.sin(angle), elbow=22 - 10 * math.sin(angle))
    return joints


def random_joints(posture: str, rng: np.random.Generator) -> Joints:
    between = rng.uniform
    joints = Joints()
    bend, busy_arms = rng.normal(0, 4) + rng.exponential(5), 0.55
    if posture == "walking":
        swing = rng.random() < 0.55
        joints, busy_arms = gait(between(0, 2 * math.pi), between(0.5, 1.35), swing), -1 if swing else 0.6
    elif posture in ("standing", "bending"):
        hinge = between(10, 50) if posture == "bending" else 0
        bend += between(15, 50) if hinge else 0
        joints.turn("root", x=hinge)
        for side in "LR":
            knee = abs(rng.normal(0, 9)) + hinge * 0.3
            joints.leg(side, hinge + knee / 2 + rng.normal(0, 6), knee, rng.normal(1, 4))
    elif posture == "crouching":
        bend, busy_arms = between(10, 55), 0.9
        for side in "LR":
            kneels = rng.random() < 0.3
            hip, knee = (between(5, 50), between(100, 140)) if kneels else (between(85, 120), between(110, 145))
            joints.leg(side, hip, knee, between(0, 18))
    elif posture in ("sitting", "wheelchair"):
        recline = between(0, 28) if posture == "sitting" and rng.random() < 0.5 else 0
        bend, busy_arms = between(0, 15 if recline else 40), 1.0
        joints.turn("root", x=-recline)
        for side in "LR":
            knee = between(35, 110) if posture == "sitting" else between(70, 90)
            joints.leg(side, between(78, 98) - recline, knee, between(-3, 15))
    else:
        roll = rng.choice([0, 0, 180, 90, -90]) + rng.normal(0, 6)
        curl = between(0, 70) if 45 < abs(roll) < 135 else 0
        joints.turn("root", z=roll, x=-90)
        bend, busy_arms = curl / 3, 0.8 if curl else -1
        for side in "LR":
            joints.leg(side, curl * between(0.5, 1.1), curl * between(0.7, 1.4), 0 if curl else between(0, 12))
            if not curl:
                joints.arm(side, between(-5, 5), between(0, 20), rng.choice([5, 15, 40, 120]) * between(0.5, 1.2))
    if busy_arms >= 0:
        _place_arms(joints, rng, busy_arms)
    joints.trunk(bend, rng.normal(0, 5), rng.normal(0, 10))
    nod = between(10, 30) if posture != "lying" and rng.random() < 0.25 else 3
    for bone in ("neck01", "head"):
        joints.turn(bone, x=rng.normal(nod, 7), y=rng.normal(0, 4), z=rng.normal(0, 14))
    return joints


def _place_arms(joints: Joints, rng: np.random.Generator, busy: float) -> None:
    between = rng.uniform
    for side in "LR":
        if rng.random() > busy:
            joints.arm(side, rng.normal(0, 8), between(5, 35), between(-2, 8))
        elif rng.random() < 0.75:  # holding something, folded, in a pocket or on a desk
            joints.arm(side, between(-15, 45), between(35, 135), between(-2, 22), between(0, 70))
        elif rng.random() < 0.6:  # reaching
            joints.arm(side, between(40, 160), between(0, 90), between(0, 25), between(0, 30))
        else:  # waving, or pointing sideways
            joints.arm(side, between(-10, 30), between(0, 100), between(25, 130))
