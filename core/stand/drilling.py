"""Wheat in drilled rows, as a patchwork of one untangled plot.

Tiles placed at random would collide along every border, and one plot repeated would show as a
grid. So the plot is cut into tiles, and the field is covered by windows onto it: runs of tiles that
were neighbours there and so still interlock. Windows differ in size, offset and direction, and only
their seams can hold collisions.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Flags, Floats, Ints, Singles, floats, ints, owners, starts
from ..base.errors import PlantSimError
from ..base.randomness import uniform
from ..spatial.land import Land, Lattice, survey
from ..spatial.patches import patches, ripples
from .layout import Layout, sunk
from .parameters import MOST_INSTANCES, FieldParameters

TILES = 4  # along each side of the plot
_TILE_SIDE = 0.25  # m, about: the steps in which a field follows its outline
_DEPTH = 0.002  # m that a window is sunk, at most
_PATCH_SIZE = 7.0  # m across a patch of taller or yellower crop


class Tiling(NamedTuple):
    columns: int  # plants along each row of a tile
    rows: int
    spacing: float  # m along a row
    row_spacing: float

    @classmethod
    def of(cls, field: FieldParameters) -> Tiling:
        between = field.crop.row_spacing
        along = 1 / (field.plant_density * between)
        if along < 0.01:
            raise PlantSimError(
                f"{field.plant_density:g} plants per m² in rows {between:g} m apart would stand "
                "under 1 cm from each other; lower the density or the row spacing"
            )
        columns, rows = (max(round(_TILE_SIDE / gap), 1) for gap in (along, between))
        return cls(columns, rows, along, between)

    @property
    def size(self) -> Floats:
        return floats([self.columns * self.spacing, self.rows * self.row_spacing])

    def tile_of(self, plant_id: Ints) -> Ints:
        """The tile of each of the plot's plants, which are numbered along its rows."""
        row, column = np.divmod(plant_id, TILES * self.columns)
        return ints(column // self.columns * TILES + row // self.rows)

    def centre(self, tile: Ints) -> Floats:
        """(tiles, 3) m in the plot."""
        place = np.column_stack(np.divmod(tile, TILES)) - (TILES - 1) / 2
        return floats(np.pad(place * self.size, ((0, 0), (0, 1))))


class Drilled(NamedTuple):
    layout: Layout
    cell: Ints  # (instances, 2) along and across the rows

    def chosen(self, rows: Ints | Flags) -> Drilled:
        columns: list[Any] = [None if each is None else each[rows] for each in self.layout]
        return Drilled(Layout(*columns), self.cell[rows])


def drill(field: FieldParameters, tiling: Tiling, seed: int) -> Drilled:
    ground = field.ground
    terrain = Land.of_mesh(ground.terrain, ground.slope_limit) if ground.terrain else None
    outline = Land.of_mesh(field.outline) if field.outline else terrain
    if outline is None:
        outline = Land.centred(field.width, field.length)
    heading = math.radians(field.row_direction)
    lattice = covering_lattice(outline, tiling.size, heading)

    triangle, height, density = survey(outline, lattice)
    if terrain is None:
        height[:] = 0
    elif terrain is not outline:
        triangle, height, painted = survey(terrain, lattice)
        density *= painted
    i, j = sown_cells(density, seed)
    if not len(i):
        raise PlantSimError("the field is empty: no ground within its outline can bear wheat")

    tile, reversed_, middle = _windows(lattice.shape, i, j, seed)
    x, y = lattice.points(i, j).T
    # A window stays free of collisions only if all of it is stretched alike.
    vigour = patches(ripples(seed, "vigour", _PATCH_SIZE), *lattice.points(*middle.T).T)
    scale = np.ones((len(i), 3))
    scale[:, 2] = np.exp(0.06 * field.unevenness * vigour)
    ripeness = patches(ripples(seed, "ripeness", _PATCH_SIZE), x, y)[:, None]
    layout = Layout(
        position=sunk(
            np.column_stack([x, y, height[i, j]]),
            _DEPTH * uniform(seed, "depth", *(middle.T + TILES)),
        ),
        prototype=tile,
        turn=floats(heading + np.pi * reversed_),
        scale=scale,
        slope=terrain.slope[triangle[i, j]] if terrain else np.zeros((len(i), 2)),
        tint=np.exp(field.unevenness * ripeness * (0.13, 0.06, -0.02)),
    )
    return Drilled(layout, np.column_stack([i, j]))


def sown_cells(density: Floats | Singles, seed: int) -> tuple[Ints, Ints]:
    """Both indices of the cells that bear plants. A cell's density is its chance."""
    every = np.arange(density.size).reshape(density.shape)
    i, j = np.nonzero(uniform(seed, "gaps", every) < density)
    return ints(i), ints(j)


def covering_lattice(land: Land, size: Floats, heading: float) -> Lattice:
    """Tile centres over the land's extent along and across the rows."""
    axes = floats([[math.cos(heading), math.sin(heading)], [-math.sin(heading), math.cos(heading)]])
    turned = land.corners[:, :, :2].reshape(-1, 2) @ axes.T
    low, high = turned.min(axis=0), turned.max(axis=0)
    counts = np.maximum(np.round((high - low) / size), 1)
    if counts.prod() > MOST_INSTANCES:
        hectares = MOST_INSTANCES * size.prod() / 10_000
        raise PlantSimError(f"the ground spans more than the limit of {hectares:.0f} hectares")
    first = (low + high - (counts - 1) * size) / 2
    return Lattice(first @ axes, size[:, None] * axes, (int(counts[0]), int(counts[1])))


def _windows(shape: tuple[int, int], i: Ints, j: Ints, seed: int) -> tuple[Ints, Ints, Ints]:
    """For each cell: its tile, whether its window is turned half round, and that one's middle."""
    band, across, depth = (part[j] for part in _runs(shape[1], 0, seed))
    bands = [_runs(shape[0], 1 + each, seed) for each in range(band.max() + 1)]
    run, along, breadth = np.array(bands).transpose(1, 0, 2)[:, band, i]
    turned = uniform(seed, "window turn", band, run) < 0.5

    def in_plot(offset: Ints, extent: Ints, purpose: str) -> Ints:
        spare = ints(uniform(seed, purpose, band, run) * (TILES - extent + 1))
        return ints(spare + np.where(turned, extent - 1 - offset, offset))

    tile = in_plot(along, breadth, "window x") * TILES + in_plot(across, depth, "window y")
    middle = np.column_stack([i - along + breadth // 2, j - across + depth // 2])
    return ints(tile), ints(turned), ints(middle)


def _runs(count: int, line: int, seed: int) -> tuple[Ints, Ints, Ints]:
    """Cut a line of cells into runs: each cell's run, its place in that, and the run's length."""
    length = TILES - ints(uniform(seed, "window size", line, np.arange(count // 2 + 2)) < 0.35)
    start = starts(length)
    cell = np.arange(count) + int(uniform(seed, "window start", line) * length[0])
    run = owners(start)[cell]
    return run, ints(cell - start[run]), ints(length[run])
