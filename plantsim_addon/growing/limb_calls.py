"""The calls of `api` that shape a tree. A limb is given by its `organ_id`, or by a point on it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import bpy

from ...core.base.arrays import Floats
from ...core.base.progress import Watch, finish
from . import limbs

Point = Sequence[float]


def limb_at(tree: bpy.types.Object, point: Point) -> int:
    """The `organ_id` of the limb whose bark is nearest to a point in the world."""
    held = finish(limbs.holding(tree))
    skeleton = held.plant.skeleton
    return int(skeleton.branch_id[skeleton.branch[held.limb(point)[0]]])


def limb_line(tree: bpy.types.Object, limb: int | Point) -> Floats:
    """(points, 3) in the world, from the fork that bears a limb to its tip."""
    return limbs.line_of(limb, finish(limbs.holding(tree)))


def draw_limb(
    tree: bpy.types.Object,
    points: Sequence[Point] | bpy.types.Object,
    radius: float = 0,
    *,
    discard_edits: bool = False,
    progress: Watch = None,
) -> int:
    """Grow a limb through points or along a curve, from the nearest wood. Returns its id."""
    asked = partial(limbs.draw, points, radius)
    finish(limbs.shaping(tree, asked, discard_edits=discard_edits), progress)
    return finish(limbs.newest_limb(tree))


def bend_limb(
    tree: bpy.types.Object,
    point: Point,
    target: Point,
    *,
    discard_edits: bool = False,
    progress: Watch = None,
) -> None:
    """Take the limb nearest to a point, and bend it from its base until that is at the target."""
    asked = partial(limbs.bend, point, target)
    finish(limbs.shaping(tree, asked, discard_edits=discard_edits), progress)


def lengthen_limb(
    tree: bpy.types.Object,
    limb: int | Point,
    metres: float,
    *,
    discard_edits: bool = False,
    progress: Watch = None,
) -> None:
    """Below 0 it is shortened. Its side branches move along with it."""
    asked = partial(limbs.lengthen, limb, metres)
    finish(limbs.shaping(tree, asked, discard_edits=discard_edits), progress)


def thicken_limb(
    tree: bpy.types.Object,
    limb: int | Point,
    factor: float,
    *,
    discard_edits: bool = False,
    progress: Watch = None,
) -> None:
    """Multiply its radius."""
    asked = partial(limbs.thicken, limb, factor)
    finish(limbs.shaping(tree, asked, discard_edits=discard_edits), progress)


def remove_limb(
    tree: bpy.types.Object,
    limb: int | Point,
    *,
    discard_edits: bool = False,
    progress: Watch = None,
) -> None:
    """Saw it off at its collar. It does not sprout again."""
    finish(limbs.shaping(tree, partial(limbs.remove, limb), discard_edits=discard_edits), progress)
