"""The solid that a hedge is clipped to, and where its stems stand."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, floats, unit
from ...base.attachments import Geometry
from ...base.errors import PlantSimError
from ...base.indices import means
from ...foliage.shoot import UP
from ...spatial.land import on_terrain
from ...spatial.lines import arc_of, divided, is_closed, leftward, points_at
from ...spatial.neighbours import thinned
from ...spatial.voxels import interior
from .parameters import HedgeParameters

LONGEST = 1000.0  # m
LARGEST = 6000.0  # m² of surface
SECTION = 0.3  # m between cross-sections
MOST_STEMS = 4000


class Body(NamedTuple):
    faces: Floats  # (triangles, 3, 3) m, facing out, without those that lie on the ground
    feet: Floats  # (stems, 3) m
    tops: Floats  # (stems, 3) m, up to which each is unbranched or straight
    core: Floats  # (n, 3) m, points through the inside that the main branches reach
    thickness: float  # m

    @property
    def area(self) -> float:
        first, second = (self.faces[:, k] - self.faces[:, 0] for k in (1, 2))
        return float(np.linalg.norm(np.cross(first, second), axis=1).sum() / 2)


def body_of(hedge: HedgeParameters) -> Body:
    if not (hedge.crown_mesh or hedge.path):
        raise PlantSimError("a hedge needs a curve as its path, or a closed mesh as its topiary")
    body = _topiary(hedge.crown_mesh, hedge.stem_spacing) if hedge.crown_mesh else _swept(hedge)
    if body.area > LARGEST:
        raise PlantSimError(
            f"a hedge may have {LARGEST:,.0f} m² of surface, not {body.area:,.0f}; divide it"
        )
    return body


def _swept(hedge: HedgeParameters) -> Body:
    assert hedge.path is not None
    lines = hedge.path.lines
    length = sum(float(arc_of(line * [1, 1, 0])[-1]) for line in lines)
    if not 0.1 <= length <= LONGEST:
        raise PlantSimError(
            f"a hedge's path must be 0.1 to {LONGEST:,.0f} m long on the ground, not {length:,.4g}"
        )
    half, height = hedge.width / 2, hedge.height
    shoulder = 0.01 + 0.8 * min(half, height / 2) * hedge.shagginess
    turn = np.linspace(0, np.pi / 2, 5)
    side = np.c_[half - shoulder * (1 - np.cos(turn)), height - shoulder * (1 - np.sin(turn))]
    side = np.vstack([np.c_[[half] * 5, np.linspace(0, height - shoulder, 6)[:-1]], side])
    profile = np.vstack([side, side[::-1] * [-1, 1]])
    faces, feet = [], []
    for line in lines:
        line = on_terrain(divided(line, SECTION, 20_000), hedge.terrain)
        sections = line[:, None] + leftward(line)[:, None] * profile[:, :1]
        # The sides reach down to the ground, and the top stays level from side to side.
        ground = sections[:, [0, -1]]
        ground = on_terrain(ground.reshape(-1, 3), hedge.terrain).reshape(ground.shape)
        sections[..., 2] += profile[:, 1]
        sections[:, [0, -1], 2] = np.minimum(ground[..., 2], sections[:, [1, -2], 2] - 0.01)
        a, b, c, d = sections[:-1, :-1], sections[:-1, 1:], sections[1:, 1:], sections[1:, :-1]
        faces += [np.stack(each, axis=2).reshape(-1, 3, 3) for each in ((a, b, c), (a, c, d))]
        for ring in () if is_closed(line) else (sections[0, ::-1], sections[-1]):
            middle = np.broadcast_to((ring[0] + ring[-1]) / 2, ring[1:].shape)
            faces.append(np.stack([middle, ring[:-1], ring[1:]], axis=1))
        own = arc_of(line)[-1]
        count = max(round(own / max(hedge.stem_spacing, length / MOST_STEMS)), 1)
        feet.append(points_at(line, (np.arange(count) + 0.5) * own / count))
    foot = np.concatenate(feet)
    return Body(np.concatenate(faces), foot, foot + 0.8 * height * UP, foot[:0], hedge.width)


def _topiary(mesh: Geometry, spacing: float) -> Body:
    solid, faces = interior(mesh), mesh.vertices[mesh.triangles]
    normal = unit(np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]))
    middle, reach = faces.mean(axis=1), 1.5 * solid.cell
    ahead, behind = (solid.contains(middle + side * reach * normal) for side in (1, -1))
    is_inverted = np.where(ahead == behind, ahead.sum() > behind.sum(), ahead)
    faces[is_inverted] = faces[is_inverted, ::-1]
    inside = floats(solid.corner + (np.argwhere(solid.filled) + 0.5) * solid.cell)
    bottom = float(faces[..., 2].min())
    # Where parts overlap, what lies within another is no surface.
    is_seen = ~(ahead & behind) & (faces[..., 2].max(axis=1) > min(bottom, 0) + 0.01)
    lowest = inside[inside[:, 2] < inside[:, 2].min() + 0.6 * solid.cell]
    if bottom > 0.1 or np.ptp(lowest[:, :2], axis=0).max() < 2 * spacing:  # a standard
        tops = lowest[[np.linalg.norm(lowest - lowest.mean(axis=0), axis=1).argmin()]]
    else:
        cell = np.floor(
            (lowest[:, :2] - lowest[:, :2].min(axis=0)) / max(1.5 * spacing, np.ptp(lowest) / 40)
        )
        _, member = np.unique(cell @ [1, 1e4], return_inverse=True)
        tops = means(member, lowest)
    core, cell_size = thinned(inside, 0.12, 1500)
    feet = floats(tops * [1, 1, 0] + [0, 0, min(bottom, 0)])
    return Body(floats(faces[is_seen]), feet, tops + cell_size * UP, core, 3 * cell_size)
