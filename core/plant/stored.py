"""A Plant as the bytes of an .npz archive, which its mesh keeps.

Colours, UVs and surface materials are left out: the mesh and its shoots hold those. A column that
an archive lacks is an error, so a new one needs a default here.
"""

from __future__ import annotations

import io
import zipfile
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import ints
from ..base.errors import PlantSimError
from .organs import Organs, Shapes
from .plant import Plant
from .properties import JointLimits, Material
from .skeleton import MOST_IDS, Skeleton, require

_HISTORY = "history."
_LOOKS = ("colour", "uv", "slot")
_LATER = ("root_give", "self_weight", "twig_cover", "give_way")  # Old plants lack these.
_OPTIONAL = ("drawn", "sawn", "is_supported")


def packed(plant: Plant) -> bytes:
    arrays: dict[str, Any] = {"organ_id": plant.organ_id, "fused_below": plant.fused_below}
    arrays |= {name: getattr(plant, name) for name in _OPTIONAL}
    for name in ("skeleton", "shapes", "organs", "material", "joint_limits"):
        part = getattr(plant, name)
        for column in (each.name for each in fields(part) if each.name not in _LOOKS):
            arrays[f"{name}.{column}"] = getattr(part, column)
    arrays |= {f"{_HISTORY}{name}": values for name, values in plant.history.items()}
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    return archive.getvalue()


def unpacked(stored: bytes) -> Plant:
    """Kernels check no bounds, so nothing in the archive is trusted."""
    try:
        with np.load(io.BytesIO(stored)) as archive:
            return _plant(dict(archive))
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise PlantSimError(f"the stored plant is damaged ({error}); regrow it") from error


def _plant(archive: Any) -> Plant:
    def read(name: str, model: Any) -> dict[str, Any]:
        columns = (each.name for each in fields(model) if each.name not in _LOOKS)
        known = (c for c in columns if c not in _LATER or f"{name}.{c}" in archive)
        return {c: _like(getattr(model, c), archive[f"{name}.{c}"]) for c in known}

    skeleton = Skeleton(**read("skeleton", Skeleton.of(np.eye(2, 3), [-1, 0], [1, 1], [0, 2])))
    skeleton.validate()
    shapes, organs = read("shapes", Shapes.none()), read("organs", Organs.of(0))
    vertices, faces = len(shapes["vertices"]), len(shapes["triangles"])
    require(len({len(each) for each in organs.values()}) == 1, "its organs' columns differ")
    require(len(shapes["along"]) == len(shapes["part"]) == vertices, "its shapes' columns differ")
    require(archive["organ_id"].max(initial=0) < MOST_IDS, "an id is out of range")
    return Plant(
        skeleton,
        Shapes(
            **shapes,
            colour=np.zeros((vertices, 3), np.float32),
            uv=np.zeros((faces, 3, 2), np.float32),
            slot=np.zeros(faces, np.int32),
        ),
        Organs(**organs),
        Material(**read("material", Material())),
        JointLimits(**read("joint_limits", JointLimits())),
        fused_below=float(archive["fused_below"]),
        kept_ids=ints(archive["organ_id"]),
        history={
            name.removeprefix(_HISTORY): _like(archive[name], archive[name])
            for name in archive
            if name.startswith(_HISTORY)
        },
        **{n: _like(getattr(Plant(skeleton), n), archive[n]) for n in _OPTIONAL if n in archive},
    )


def _like(model: Any, values: NDArray[Any]) -> Any:
    """Stored values in the type of the `model`, and with its shape beyond the first axis."""
    require(np.isfinite(values).all(), "a number is not finite")
    if not isinstance(model, np.ndarray):
        return type(model)(values)
    require(values.ndim == model.ndim and values.shape[1:] == model.shape[1:], "a column's shape")
    return np.ascontiguousarray(values, model.dtype)
