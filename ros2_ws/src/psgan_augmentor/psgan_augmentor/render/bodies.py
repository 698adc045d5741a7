"""Dressed, posed people, from the `anny` body model. They stand on z = 0 and face along x."""

import contextlib
import io
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from scipy import sparse

from .mesh import Mesh, blob, lathe
from .postures import Joints

SKIN, TOP, TROUSERS, SHOES, HAIR = range(5)
CHILD_BELOW_M = 1.4

_FACE_ALONG_X = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]], float)
_REGIONS = {"leg": TROUSERS, "pelvis": TROUSERS, "root": TROUSERS, "foot": SHOES, "toe": SHOES}
_REGIONS |= {"spine": TOP, "clavicle": TOP, "shoulder": TOP, "arm": TOP}


@dataclass(frozen=True, eq=False)
class _Rig:
    model: Any
    faces: np.ndarray
    regions: np.ndarray  # of each vertex
    smoothing: sparse.csr_matrix  # replaces each vertex with the mean of its neighbours
    face_sums: sparse.csr_matrix  # adds up a value over each vertex's faces


@cache
def load_bodies() -> _Rig:
    """Its first use on a machine takes about a minute, to build the model's cache."""
    # The model's own dependencies print banners, which would end up in commands' output.
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        import anny

        model = anny.Anny(topology="notoes_collapse10pc", skinning_method="lbs").to(dtype=torch.float32)
        rest = model()["vertices"][0].numpy()
    faces = model.faces.numpy().astype(np.int64)
    of_bone = [next((r for key, r in _REGIONS.items() if key in name), SKIN) for name in model.bone_labels]
    main_bones = model.vertex_bone_indices.gather(1, model.vertex_bone_weights.argmax(1, keepdim=True))
    regions = np.array(of_bone)[main_bones[:, 0].numpy()]
    below_crown = rest[:, 2].max() - rest[:, 2]
    regions[(below_crown < 0.06) | ((below_crown < 0.17) & (rest[:, 1] > -0.04))] = HAIR
    face_sums = sparse.csr_matrix((np.ones(faces.size), (faces.ravel(), np.arange(faces.size) // 3)))
    neighbours = (face_sums @ face_sums.T).sign()
    return _Rig(model, faces, regions, sparse.diags(1 / neighbours.sum(1).A1) @ neighbours, face_sums)


@dataclass(frozen=True, eq=False)
class Body:
    mesh: Mesh  # with clothes and hair
    joints: dict[str, np.ndarray]
    centre: np.ndarray  # of the trunk: the position that the detector reports
    stature: float


class Figure:
    """One individual, whose build and clothes stay the same from pose to pose."""

    def __init__(self, rng: np.random.Generator, child: bool = False) -> None:
        rig, between = load_bodies(), rng.uniform
        self.stature = between(1.0, CHILD_BELOW_M) if child else min(max(rng.normal(1.72, 0.1), 1.45), 2.03)
        self._phenotype = {name: between(0.1, 0.95) for name in ("muscle", "weight", "proportions")}
        self._phenotype |= {"gender": between(0, 1), "height": between(0.35, 0.6)}
        self._phenotype["age"] = (self.stature - 0.6) / 2 if child else between(0.55, 1)
        self._scale = self.stature / np.ptp(rig.model(phenotype_kwargs=self._phenotype)["vertices"][0, :, 2].numpy())
        bulk = np.array([0.002, between(0.005, 0.065), between(0.005, 0.03), 0.012, between(0, 0.035)])
        folds = rig.smoothing @ rng.normal(0, between(0.005, 0.025), len(rig.regions))
        dressed = np.isin(rig.regions, (TOP, TROUSERS))
        self._thickness = rig.smoothing @ bulk[rig.regions] + folds * dressed
        self._hem = between(0.2, 0.75) if rng.random() < 0.2 else 0.0  # a coat's or a skirt's length
        self._flare = between(1.0, 1.45)
        self._headwear = rng.choice(["none", "long hair", "hood", "hat"], p=[0.62, 0.2, 0.1, 0.08])

    def posed(self, joints: Joints) -> Body:
        rig = load_bodies()
        bones = list(rig.model.bone_labels)
        pose = torch.from_numpy(joints.matrices(bones))[None]
        output = rig.model(pose_parameters=pose, phenotype_kwargs=self._phenotype)
        to_world = _FACE_ALONG_X.T * self._scale
        vertices = output["vertices"][0].numpy() @ to_world
        a, b, c = vertices[rig.faces].transpose(1, 0, 2)
        normals = rig.smoothing @ (rig.face_sums @ np.cross(b - a, c - a))
        vertices += normals / np.linalg.norm(normals, axis=1, keepdims=True) * self._thickness[:, None]
        lift = np.array([0, 0, -vertices[:, 2].min()])
        at = dict(zip(bones, output["bone_poses"][0, :, :3, 3].numpy() @ to_world + lift, strict=True))
        skin = Mesh(vertices + lift, rig.faces, rig.regions[rig.faces[:, 0]])
        return Body(Mesh.join([skin, *self._loose_clothes(at)]), at, at["spine04"], self.stature)

    def _loose_clothes(self, at: dict[str, np.ndarray]) -> list[Mesh]:
        size, meshes = self.stature / 1.72, []
        if self._hem and at["root"][2] > 0.45 * self.stature:
            radii = np.array([0.2 * self._flare, 0.2, 0.17]) * size
            meshes.append(lathe([-self._hem * size, 0, 0.2 * size], radii, 0.8).shifted(at["root"]))
        up = (at["head"] - at["neck01"]) / np.linalg.norm(at["head"] - at["neck01"])
        back = at["head"] - (at["eye.L"] + at["eye.R"]) / 2
        if self._headwear == "long hair":
            meshes.append(blob(at["head"] + 0.35 * back, np.array([0.18, 0.21, 0.33]) * size))
        elif self._headwear == "hood":
            meshes.append(blob(at["head"] + 0.02 * up, np.array([0.25, 0.24, 0.31]) * size))
        elif self._headwear == "hat":
            meshes.append(blob(at["head"] + 0.11 * up - 0.3 * back, (0.29, 0.22 * self._flare, 0.09)))
        return meshes
