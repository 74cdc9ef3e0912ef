"""What every builder of leafy shoots returns, and what they share."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Ints, floats, ints, singles, unit
from ..base.attachments import Geometry
from ..base.randomness import normal
from ..plant.organs import Shapes
from ..plant.phenology import Year
from . import seasons
from .parameters import Foliage

BARK, TWIG, LEAF = range(3)  # a tree's material slots

FEW_TWIGS = 8

UP = floats([0, 0, 1])
GOLDEN = (5**0.5 - 1) / 2  # Its multiples, modulo 1, spread evenly however many are taken.

# The angle in turns from one leaf or shoot to the next, and how many stand at one node.
PHYLLOTAXIS = {"spiral": (0.382, 1), "alternate": (0.5, 1), "opposite": (0.25, 2)}


class Shoot(NamedTuple):
    """One instanced shape. It grows from the origin along +X, with its upper side to +Z."""

    year: Year
    area: float  # m² of leaf in summer, one side
    fruits: int = 0

    @property
    def shape(self) -> Shapes:
        """With all that it bears in any season."""
        return self.year.shapes


def leaf_turns(phyllotaxis: str, index: NDArray[np.integer]) -> Floats:
    """Radians around the stem at which the leaves or shoots of these numbers stand."""
    turn, together = PHYLLOTAXIS[phyllotaxis]
    return floats(2 * np.pi * (turn * (index // together) + index % together / together))


def twig_tubes(lines: Floats, radius: Floats, colour: Floats) -> Year:
    """Tubes along (twigs, nodes, 3) `lines`, with (twigs, nodes) radii."""
    twigs, nodes, _ = lines.shape
    sides = 5 if twigs <= FEW_TWIGS else 3
    ahead = unit(np.gradient(lines, axis=1))
    side = unit(np.cross([0.01, 0.02, 1], ahead))
    angle = 2 * np.pi * np.arange(sides)[:, None] / sides
    ring = np.cos(angle) * side[:, :, None] + np.sin(angle) * np.cross(ahead, side)[:, :, None]
    vertices = lines[:, :, None] + radius[:, :, None, None] * ring
    here = np.arange(twigs * nodes * sides).reshape(twigs, nodes, sides)[:, :-1]
    beside = np.roll(here, -1, axis=2)
    triangles = np.stack(
        [here, beside, beside + sides, here, beside + sides, here + sides], axis=-1
    )
    points, faces = vertices.reshape(-1, 3), triangles.reshape(-1, 3)
    return Year.lasting(Shapes.single(points, faces, instanced=True, colour=colour, slot=TWIG))


def user_material_slots(mesh: Geometry) -> Ints:
    """The slot of each triangle of a user's foliage: its own materials follow the tree's."""
    return ints(LEAF + bool(mesh.materials) + mesh.slot)


def thinned(points: Floats, spacing: float) -> Floats:
    """One of the points from each cell of a grid."""
    x, y, z = np.floor(points / spacing).astype(np.int64).T
    return floats(points[np.unique((x << 40) + (y << 20) + z, return_index=True)[1]])


def merged(pieces: list[Year]) -> Year:
    """Several single shapes as one."""
    year = Year.joined(pieces)
    whole = year.shapes
    shape = Shapes.single(
        whole.vertices,
        whole.corners,
        instanced=True,
        colour=whole.colour,
        uv=whole.uv,
        slot=whole.slot,
        part=whole.part,
    )
    return year._replace(shapes=shape)


def on_lines(lines: Floats, line: NDArray[np.integer], node: Floats) -> tuple[Floats, Floats]:
    """Position and direction at fractional node numbers of the chosen lines."""
    below = np.minimum(node.astype(int), lines.shape[1] - 2)
    step = lines[line, below + 1] - lines[line, below]
    return floats(lines[line, below] + step * (node - below)[:, None]), unit(step)


def blades_through(foliage: Foliage, shape: Shapes, joint: Floats, variant: int) -> Year:
    """The year of a shape's blades, each of which has a `joint` and a shade of its own."""
    draws = normal(variant, "leaf colour", np.arange(len(joint))[:, None], np.arange(3))
    # Shoots turn colour as a whole more than leaf by leaf.
    lead = 0.35 * draws[:, 0] + 2 * (variant * GOLDEN % 1) - 1
    shade = np.exp(
        foliage.colour_variation * (0.2 * draws[:, 1:2] + 0.14 * draws[:, 2:] * [1, 0.3, -0.3])
    )
    shape = replace(shape, colour=singles(shade[np.maximum(shape.part - 1, 0)]))
    return seasons.leaves_through(foliage, shape, joint, lead, variant)
