"""Keeps on a plant's mesh where its organs grow together, so that a later check exempts the same.

They are stored as one custom property of plain arrays, which any Blender saves and nothing draws.
Each organ's centre is stored too: from where the centres are now, the joints can follow a
transform that was applied to the mesh.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core.base.arrays import Floats, Ints, floats, ints
from ...core.collide.scene import Exemptions
from ...core.mesh.assemble import PlantMesh
from ...core.plant.plant import Plant

_KEY = "plantsim_joints"
_UNMOVED = 1e-5  # m. Float32 rounding stays below this.


def store(data: Any, plant: Plant, mesh: PlantMesh) -> None:
    kept, surface = Exemptions.of_plant(plant), mesh.surface
    first_corners = surface.vertices.take(surface.corners.take(surface.face_start[:-1]), axis=0)
    arrays: dict[str, Any] = {
        "bearer": kept.bearer,
        "joint": kept.joint,
        "joint_radius": kept.joint_radius,
        "nest": kept.nest,
        "individual": kept.individual,
        "centre": np.nan_to_num(_centres(first_corners, surface.face_organ, len(kept.bearer))),
    }
    data[_KEY] = {name: np.ravel(values) for name, values in arrays.items()}
    data[_KEY]["fused_below"] = plant.fused_below


def recalled(data: Any, first_corners: Floats, face_organ: Ints, count: int) -> Exemptions | None:
    """A mesh's exemptions for organ ids below `count`, in its own frame. None if it has none."""
    if _KEY not in data:
        return None
    kept = data[_KEY]
    joint, then = (floats(kept[name]).reshape(-1, 3) for name in ("joint", "centre"))
    now = _centres(first_corners, face_organ, len(joint))
    present = ~np.isnan(now[:, 0])
    linear, shift = np.eye(3), np.zeros(3)
    if present.sum() >= 4 and np.median(np.abs(now - then)[present].max(axis=1)) > _UNMOVED:
        solution = np.linalg.lstsq(
            np.c_[then, np.ones(len(then))][present], now[present], rcond=None
        )
        linear, shift = solution[0][:3], solution[0][3]
    crown = np.append(then.mean(axis=0)[:2], kept["fused_below"]) @ linear + shift

    # Organs that the user has added grow together with nothing.
    added = Exemptions.none(max(count - len(joint), 0))
    radius = floats(kept["joint_radius"]) * np.linalg.norm(linear, 2)
    return Exemptions(
        bearer=np.append(ints(kept["bearer"]), added.bearer),
        joint=np.concatenate([joint @ linear + shift, added.joint]),
        joint_radius=np.append(radius, added.joint_radius),
        nest=np.append(ints(kept["nest"]), added.nest),
        individual=np.append(ints(kept["individual"]), -1 - ints(np.arange(len(added.nest)))),
        fused_below=float(crown[2]) if kept["fused_below"] else -math.inf,
    )


def _centres(points: Any, organ: Ints, count: int) -> Floats:
    """(count, 3) the mean of each organ's points; NaN where it has none."""
    index = organ.astype(np.intp)  # or each count would convert it anew
    sums = np.stack([np.bincount(index, column, count) for column in points.T], axis=1)
    with np.errstate(invalid="ignore"):
        return floats((sums / np.bincount(index, minlength=count)[:, None])[:count])
