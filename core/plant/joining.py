"""Two plants as one, as when their objects are joined. The first keeps its ids and its material."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, ints, transformed
from .organs import Organs, Shapes
from .plant import Plant
from .skeleton import Skeleton


class Shifts(NamedTuple):
    """What is added to the second plant's numbers."""

    place: int
    organ_id: int
    plant_id: int
    tiller_id: int

    @classmethod
    def after(cls, first: Plant) -> Shifts:
        organs = first.organs
        return cls(
            len(first.skeleton),
            max(first.id_count, first.skeleton.branch_ids_used),
            int(organs.plant_id.max(initial=0)) + 1,
            int(organs.tiller_id.max(initial=0)) + 1,
        )


def size_of(matrix: Floats) -> float:
    return float(abs(np.linalg.det(matrix[:3, :3])) ** (1 / 3))


def joined(first: Plant, second: Plant, matrix: Floats) -> Plant:
    """`matrix` (4, 4) takes the second into the first one's frame."""
    a, b, shifts, size = first.skeleton, second.skeleton, Shifts.after(first), size_of(matrix)
    skeleton = Skeleton(
        np.concatenate([a.position, transformed(matrix, b.position)]),
        np.append(a.parent, _shifted(b.parent, len(a))),
        np.append(a.radius, b.radius * size),
        np.append(a.branch_start, _shifted(b.branch_start[1:], len(a))),
        np.append(a.is_wood, b.is_wood),
        np.append(a.has_bark, b.has_bark),
        np.append(a.node_id, _shifted(b.node_id, a.node_ids_used)),
        np.append(a.branch_id, _shifted(b.branch_id, shifts.organ_id)),
        a.node_ids_used + b.node_ids_used,
        shifts.organ_id + b.branch_ids_used,
    )
    skeleton.validate()
    organs, (left, _, right) = second.organs, np.linalg.svd(matrix[:3, :3])
    moved = replace(
        organs,
        shape=_shifted(organs.shape, len(first.shapes)),
        origin=transformed(matrix, organs.origin),
        rotation=left @ right @ organs.rotation,
        scale=organs.scale * size,
        place=organs.place + shifts.place,
        bearer=_shifted(organs.bearer, len(first.organs)),
        joint_radius=organs.joint_radius * size,
        branch=_shifted(organs.branch, a.branches),
        plant_id=_shifted(organs.plant_id, shifts.plant_id),
        tiller_id=_shifted(organs.tiller_id, shifts.tiller_id),
        length=organs.length * size,
        area=organs.area * size**2,
        mass=organs.mass * size**3,
    )
    return replace(
        first,
        skeleton=skeleton,
        history={},
        drawn=first.drawn[:0],
        shapes=Shapes.joined([first.shapes, second.shapes]),
        organs=Organs.joined([first.organs, moved]),
        kept_ids=np.append(first.organ_id, _shifted(second.organ_id, shifts.organ_id)),
    )


def _shifted(numbers: Ints, by: int) -> Ints:
    """-1 stands for none, and stays."""
    return ints(np.where(numbers < 0, numbers, numbers + by))
