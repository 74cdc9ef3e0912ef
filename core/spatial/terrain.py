"""The ground under a plot, from the lowest point in each cell of a plan.

Under a shrub, or where a stem's shadow falls, the lowest point is not ground. So the surface starts
from the lowest points of wide cells, and takes in those of ever smaller cells that lie close to it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, ints
from ..base.progress import Progress, Steps
from .components import components
from .morton import morton_codes
from .neighbours import Index, links, nearest

STAGE = "Finding the ground"
STEEPEST = 1.3  # m per m, 52°
ROUGHNESS = 0.12  # of a cell: how far ground may lie over the plane through its neighbours
BEND = 0.12  # m more for each metre to the nearest of them
LEAST_SHEET = 40  # cells. Stems' feet cover fewer.
MOST_NODES = 250_000
_BATCH = 50_000


class Terrain(NamedTuple):
    corner: Floats  # (2,) m, of the first node
    cell: float  # m
    height: Floats  # (x, y) m at the nodes
    is_seen: bool  # or else it only passes through the trees' feet

    @classmethod
    def through(cls, samples: Floats, plan: Floats, cell: float, is_seen: bool) -> Steps[Terrain]:
        """A surface near (n, 3) `samples` that spans the X and Y of `plan`."""
        low, span = plan[:, :2].min(axis=0), np.ptp(plan[:, :2], axis=0)
        cell = max(cell, float(np.sqrt(span.prod() / MOST_NODES)), float(span.max()) / 2000)
        shape = tuple(np.maximum(np.ceil(span / cell), 1).astype(int) + 1)
        nodes = low + cell * np.indices(shape).reshape(2, -1).T
        level = []
        for done in range(0, len(nodes), _BATCH):
            yield Progress(STAGE, done / len(nodes))
            level.append(_planes(samples, nodes[done : done + _BATCH], cell)[0])
        return cls(low, cell, np.concatenate(level).reshape(shape), is_seen)

    def level(self, points: Floats) -> Floats:
        """m, its height at the X and Y of each point."""
        last = np.subtract(self.height.shape, 1 + 1e-9)
        whole, part = np.divmod(np.clip((points[:, :2] - self.corner) / self.cell, 0, last), 1)
        (i, j), (u, v), height = ints(whole).T, part.T, self.height
        near = height[i, j] * (1 - v) + height[i, j + 1] * v
        return floats(near * (1 - u) + (height[i + 1, j] * (1 - v) + height[i + 1, j + 1] * v) * u)

    def lift(self, points: Floats) -> Floats:
        """m of each point above it."""
        return floats(points[:, 2] - self.level(points))

    def mesh(self) -> tuple[Floats, Ints]:
        """Vertices, and (faces, 4) corners."""
        plan = self.corner + self.cell * np.indices(self.height.shape).reshape(2, -1).T
        node = np.arange(self.height.size).reshape(self.height.shape)
        corners = np.stack([node[:-1, :-1], node[1:, :-1], node[1:, 1:], node[:-1, 1:]], axis=2)
        return floats(np.c_[plan, self.height.ravel()]), ints(corners.reshape(-1, 4))


def find_terrain(points: Floats, classed: Floats, cell: float) -> Steps[Terrain]:
    """`points` have no strays. Those that the file has `classed` as ground are taken on trust."""
    yield Progress(STAGE, 0)
    lowest = points[lowest_in_cells(points, cell)]
    if len(classed) >= max(LEAST_SHEET, len(lowest) / 50):
        return (
            yield from Terrain.through(classed[lowest_in_cells(classed, cell)], points, cell, True)
        )
    yield Progress(STAGE, 0.2)
    lowest = lowest[~_in_pits(lowest, cell)]
    yield Progress(STAGE, 0.3)
    lowest = lowest[~_over_steep_drops(lowest, cell)]
    is_ground = np.zeros(len(lowest), bool)
    is_ground[lowest_in_cells(lowest, 8 * cell)] = True
    is_ground = _without_bumps(lowest, is_ground, 8 * cell)
    for done, width in enumerate((4, 4, 2, 2, 1, 1, 1)):
        yield Progress(STAGE, 0.4 + 0.07 * done)
        tried = lowest_in_cells(lowest, width * cell)
        tried = tried[~is_ground[tried]]
        level, away = _planes(lowest[is_ground], lowest[tried], cell)
        is_ground[tried] = lowest[tried, 2] - level < ROUGHNESS * cell + BEND * away
    ground = lowest[_without_bumps(lowest, is_ground, cell)]
    tail, head, run = links(ground * [1, 1, 0], 8)
    piece = components(len(ground), tail[run < 2.5 * cell], head[run < 2.5 * cell])
    sheet = ground[piece == np.bincount(piece).argmax(), :2]
    # The foot of a wall is smooth too, but has no breadth.
    is_seen = len(sheet) >= LEAST_SHEET and np.linalg.eigvalsh(np.cov(sheet.T))[0] > cell**2
    return (yield from Terrain.through(ground, points, cell, bool(is_seen)))


def lowest_in_cells(points: Floats, cell: float) -> Ints:
    """The lowest point in each cell of a plan."""
    upward = np.argsort(points[:, 2], kind="stable")
    cells = morton_codes(points[:, :2], cell)[upward]
    return ints(upward[np.unique(cells, return_index=True)[1]])


def _planes(samples: Floats, at: Floats, cell: float, skip: int = 0) -> tuple[Floats, Floats]:
    """The height of a plane through the samples around each place, and the way to the nearest.

    With `skip`, so many of the nearest are left out.
    """
    near = nearest(samples * [1, 1, 0], np.c_[at[:, :2], np.zeros(len(at))], 10 + skip)
    point, away = near.point[:, skip:], near.distance[:, skip:]
    weight = 1 / (away**2 + (cell / 2) ** 2 + away[:, :1] ** 2)
    weight /= weight.sum(axis=1, keepdims=True)
    middle = np.einsum("pn,pnk->pk", weight, samples[point])
    offset = samples[point] - middle[:, None]
    moments = (weight[..., None] * offset[..., :2]).transpose(0, 2, 1) @ offset
    # Samples in a row or a huddle say nothing of the slope across them.
    damping = (cell / 10) ** 2 + 0.003 * np.square(at[:, :2] - middle[:, :2]).sum(axis=1)
    slope = np.linalg.solve(moments[..., :2] + damping[:, None, None] * np.eye(2), moments[..., 2:])
    return middle[:, 2] + ((at[:, :2] - middle[:, :2]) * slope[..., 0]).sum(axis=1), away[:, 0]


def _in_pits(lowest: Floats, cell: float) -> Flags:
    """Echoes from under the ground: small patches far below a smooth surface around them."""
    if len(lowest) < LEAST_SHEET:
        return np.zeros(len(lowest), bool)
    around = nearest(lowest * [1, 1, 0], lowest * [1, 1, 0], 25).point
    z = lowest[around, 2]
    over = lowest[:, 2] - _planes(lowest, lowest, cell, 1)[0]
    step = np.median(np.abs(over)[around], axis=1)
    deep = lowest[:, 2] < np.quantile(z, 0.3, axis=1) - 3 * STEEPEST * cell / 2
    deep |= over < -2 * ROUGHNESS * cell - 6 * step
    # A stem's foot lies far below the crown around it too, but a crown is rough.
    return np.asarray(deep & (step < 2 * ROUGHNESS * cell))


def _over_steep_drops(lowest: Floats, cell: float) -> Flags:
    """Vosselman's filter: ground has nothing steeply below it, near or far."""
    over = np.zeros(len(lowest), bool)
    for width in (2, 6, 18):
        others = lowest[lowest_in_cells(lowest, width * cell)]
        near = Index.of(others * [1, 1, 0]).nearest(lowest * [1, 1, 0], 9)
        drop = lowest[:, 2:] - others[near.point, 2]
        over |= (drop > STEEPEST * near.distance + cell).any(axis=1)
    return over


def _without_bumps(lowest: Floats, is_ground: Flags, cell: float) -> Flags:
    is_ground = is_ground.copy()
    for _ in range(4):
        own = np.flatnonzero(is_ground)
        if len(own) < 2:
            break
        level, away = _planes(lowest[own], lowest[own], cell, 1)
        bump = lowest[own, 2] - level > ROUGHNESS * cell + BEND * away
        is_ground[own[bump & (own != own[lowest[own, 2].argmin()])]] = False
    return is_ground
