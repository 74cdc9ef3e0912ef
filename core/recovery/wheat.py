"""A wheat plot's skeleton and organs from its labelled faces.

Tubes and blades are rows of vertices whose V coordinate runs from 0 at the base to 1 at the tip, so
the rows' centres trace their axes. Ranks, and the hidden lengths of tubes, are not in the mesh.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats, Ints, floats, ints, unit
from ..base.errors import PlantSimError
from ..base.indices import grouped, means, rows_of
from ..base.progress import Progress, Steps
from ..grow.wheat import loads
from ..grow.wheat.blades import SEGMENTS as BLADE_SEGMENTS
from ..grow.wheat.cultivar import Cultivar, cultivar_for, thermal_time_of
from ..grow.wheat.ears import SEGMENTS as EAR_SEGMENTS
from ..grow.wheat.grower import JOINT_LIMITS
from ..grow.wheat.parameters import WheatParameters
from ..grow.wheat.shoots import CROWN_HEIGHT
from ..mesh.plant_mesh import PlantMesh
from ..mesh.surface import fans
from ..plant.organs import OrganKind, Organs, Shapes
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton
from ..spatial.components import components

_SEGMENT = 0.05  # m, the longest on a stem
_FULLNESS = 0.78  # a blade's area over its length times its width
_SHRIVELLED = 0.62  # of its green width, that a dead blade has
_EAR_SCALE = 0.94  # of a typical shoot's ear, since most shoots are tillers
_YELLOW = 1.13  # red over green, past which tissue counts as dead


class _Organ(NamedTuple):
    """What the mesh shows of one organ."""

    id: int
    kind: int
    plant: int
    tiller: int
    vertices: Ints
    points: Floats
    triangles: Ints  # into its own points
    share: Floats  # (vertices,) of the way from its base to its tip
    axis: Floats  # (rows, 3)
    rows: Floats  # the share at each row
    radius: float  # m, of a tube
    area: float
    green: float

    def at(self, share: ArrayLike) -> Floats:
        return np.stack([np.interp(np.asarray(share), self.rows, part) for part in self.axis.T], -1)

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.axis, axis=0), axis=1).sum())


class _Plot:
    """Collects nodes and organs, shoot by shoot."""

    def __init__(self, vertices: int) -> None:
        self.position: list[Floats] = []
        self.parent: list[int] = []
        self.radius: list[float] = []
        self.branch_start: list[int] = []
        self.organs: dict[int, tuple[Shapes, dict[str, Any]]] = {}
        self.place = np.full(vertices, np.nan)

    def extend(self, points: Floats, radius: ArrayLike, parent: int | None = None) -> int:
        """Add nodes to the last branch, or start one on `parent`. Returns the first node."""
        first = len(self.parent)
        if parent is not None:
            self.branch_start.append(first)
        self.parent += [
            first - 1 if parent is None else parent,
            *range(first, first + len(points) - 1),
        ]
        self.position += list(points)
        self.radius += np.full(len(points), np.maximum(radius, 1e-5)).tolist()
        return first

    def add(self, organ: _Organ, origin: Floats, up: Floats, along: Floats, **values: Any) -> None:
        aside = organ.at(0.1) - origin if organ.kind == OrganKind.LEAF else floats([1, 0.1, 0])
        y = unit(np.cross(up, aside))
        rotation = np.column_stack([np.cross(y, unit(up)), y, unit(up)])
        self.place[organ.vertices] = values["place"] + along
        shape = Shapes.single((organ.points - origin) @ rotation, organ.triangles, along=along)
        labels = {"kind": organ.kind, "plant_id": organ.plant, "tiller_id": organ.tiller}
        frame = {"origin": origin, "rotation": rotation, "rank": 0, "green": organ.green}
        self.organs[organ.id] = shape, labels | frame | values


def recover_wheat(mesh: PlantMesh, parameters: WheatParameters) -> Steps[tuple[Plant, Floats]]:
    """The plot, and each vertex's place: NaN for those that are no part of it."""
    cultivar, plot = cultivar_for(parameters), _Plot(len(mesh.place))
    since_flag = thermal_time_of(parameters, cultivar) - cultivar.flag_time
    shoots: dict[int, list[_Organ]] = {}
    for count, organ in enumerate(_organs(mesh)):
        shoots.setdefault(organ.tiller, []).append(organ)
        if count % 500 == 0:
            yield Progress("Finding the skeleton", 0)
    blades = []
    for _, shoot in sorted(shoots.items()):
        if tubes := [each for each in shoot if each.kind in (OrganKind.STEM, OrganKind.SHEATH)]:
            tops = _add_tubes(plot, tubes)
            for ear in [each for each in shoot if each.kind == OrganKind.EAR][:1]:
                _add_ear(plot, ear, tubes[-1], cultivar, since_flag)
            blades += [(each, tubes, tops) for each in shoot if each.kind == OrganKind.LEAF]
    for blade, tubes, tops in sorted(blades, key=lambda each: each[0].id):
        sheath = int(np.argmin([np.linalg.norm(t.axis[-1] - blade.axis[0]) for t in tubes]))
        _add_blade(plot, blade, tubes[sheath], tops[sheath], parameters.material.density)
    if not plot.organs:
        raise PlantSimError("it has no labelled stems left")

    ids = ints(sorted(plot.organs))
    shapes, rows = zip(*(plot.organs[each] for each in ids.tolist()), strict=True)
    blank = Organs.of(1)
    columns = {
        name: [row.get(name, getattr(blank, name)[0]) for row in rows]
        for name in set().union(*rows)
    }
    organs = Organs.of(len(ids), shape=np.arange(len(ids)), **columns)
    start = [*plot.branch_start, len(plot.parent)]
    plant = Plant(
        Skeleton.of(plot.position, plot.parent, plot.radius, start, is_wood=False),
        Shapes.joined(shapes),
        replace(organs, bearer=rows_of(ids, organs.bearer)),
        parameters.material,
        JOINT_LIMITS,
        fused_below=CROWN_HEIGHT,
        kept_ids=ids,
    )
    return plant, plot.place


def _add_tubes(plot: _Plot, tubes: list[_Organ]) -> list[int]:
    """Returns the node at the top of each."""
    plot.extend(tubes[0].axis[:1] * (1, 1, 0), tubes[0].radius, parent=-1)
    tops = []
    for below, tube in zip([None, *tubes], tubes, strict=False):
        segments = math.ceil(tube.length / _SEGMENT)
        foot = plot.extend(tube.at(np.arange(1, segments + 1) / segments), tube.radius) - 1
        values = {"place": foot, "bearer": below.id if below else -1, "nested": True}
        up, radius = tube.at(0.3) - tube.axis[0], (below or tube).radius
        plot.add(
            tube, plot.position[foot], up, tube.share * segments, joint_radius=radius, **values
        )
        tops.append(foot + segments)
    return tops


def _add_ear(
    plot: _Plot, ear: _Organ, peduncle: _Organ, cultivar: Cultivar, since_flag: float
) -> None:
    base = peduncle.axis[-1]
    up = unit(ear.points.mean(axis=0) - base)
    rise = (ear.points - base) @ up
    length = max(2 * float(np.median(rise)), 0.001)  # The awns have few of its vertices.
    nodes = base + np.outer(np.arange(1, EAR_SEGMENTS + 1) * length / EAR_SEGMENTS, up)
    values: dict[str, Any] = {"place": plot.extend(nodes, peduncle.radius) - 1, "length": length}
    area, mass = loads.ear_loads(cultivar, since_flag, floats([length]), floats([_EAR_SCALE]))
    values |= {"area": area[0], "mass": mass[0]}
    along = EAR_SEGMENTS * (rise / length).clip(0, 1)
    plot.add(ear, base, up, along, bearer=peduncle.id, joint_radius=peduncle.radius, **values)


def _add_blade(plot: _Plot, blade: _Organ, sheath: _Organ, collar: int, density: float) -> None:
    width = blade.area / blade.length / _FULLNESS / np.interp(blade.green, (0, 1), (_SHRIVELLED, 1))
    sizes = floats([blade.length, float(width), blade.area, blade.green])[:, None]
    midrib = blade.at(np.linspace(0, 1, BLADE_SEGMENTS + 1))
    plot.add(
        blade,
        sheath.axis[-1],
        sheath.axis[-1] - sheath.at(0.7),
        blade.share * BLADE_SEGMENTS,
        place=plot.extend(midrib, loads.midrib_radius(sizes[1])[0], parent=collar),
        branch=len(plot.branch_start) - 1,
        bearer=sheath.id,
        joint_radius=sheath.radius,
        length=blade.length,
        area=blade.area,
        mass=loads.blade_mass(sizes[0], sizes[1], sizes[2], sizes[3], density)[0],
    )


def _organs(mesh: PlantMesh) -> Iterator[_Organ]:
    """In the order of their ids, which on a shoot is from the ground up."""
    if not {"UVMap", "organ_id"} <= mesh.layers.keys():
        return
    triangles, face = fans(mesh.face_start, mesh.corners)
    organ, kind, plant, tiller = (
        ints(mesh.get(name, "FACE")[face])
        for name in ("organ_id", "organ_kind", "plant_id", "tiller_id")
    )
    if (organ == 0).any():  # Faces that the user added are labelled 0 too.
        piece = components(len(mesh.place), triangles[:, :2].ravel(), triangles[:, 1:].ravel())
        organ[(organ == 0) & (piece[triangles[:, 0]] != piece[triangles[organ == 0][0, 0]])] = -1
    uv = np.zeros((len(mesh.place), 2))
    uv[mesh.corners] = mesh["UVMap"]
    colour = mesh["colour"] if "colour" in mesh.layers else np.ones((len(uv), 3))
    ids, order, start = grouped(organ)
    for own, faces in zip(ids.tolist(), np.split(order, start[1:-1]), strict=False):
        vertices, inverse = np.unique(triangles[faces], return_inverse=True)
        points, corners = floats(mesh.vertices[vertices]), ints(inverse).reshape(-1, 3)
        u, v = uv[vertices].T
        rows, row = np.unique(v.round(5), return_inverse=True)
        is_blade = kind[faces[0]] == OrganKind.LEAF
        axis = means(row, points, 1e-6 + (u == 0.5) if is_blade else None)
        if own < 0 or len(rows) < 2 or np.linalg.norm(np.ptp(axis, axis=0)) < 1e-4:
            continue
        a, b, c = points[corners.T]
        area = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2 + 1e-30
        red, green = colour[vertices][corners].mean(axis=1).T[:2]
        # Above its node and below its mouth, a tube has its own radius.
        radius = np.linalg.norm(points - axis[row], axis=1)[row == min(2, len(rows) - 1)].mean()
        alive = float(np.average(red < _YELLOW * green, weights=area))
        labels = (int(each[faces[0]]) for each in (kind, plant, tiller))
        share = (v - rows[0]).clip(0, None) / (v.max() - rows[0]), (rows - rows[0]) / np.ptp(rows)
        yield _Organ(
            own,
            next(labels),
            next(labels),
            next(labels),
            ints(vertices),
            points,
            corners,
            share[0],
            axis,
            share[1],
            float(radius),
            float(area.sum()),
            alive if is_blade else round(alive),
        )
