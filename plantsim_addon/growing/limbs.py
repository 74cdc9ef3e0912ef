"""Drawing, bending, lengthening, thickening and removing limbs. Points are in the world."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.base.arrays import Floats, Ints, floats, transformed
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.pipeline.edit_lists import next_slot
from ...core.plant.edits import Edit
from ...core.plant.joining import size_of
from ...core.plant.plant import Plant
from ...core.shaping import addresses, editing
from ...core.shaping.drawing import FEWEST_SHOOTS, Stock
from ..blender import checks, current
from ..plant import records, storage
from ..plant.storage import Stored
from . import plants, sources
from .reshaping import require_reshapable, reshaping, with_edit


class Held(NamedTuple):
    """A tree, read for an edit."""

    source: Any
    stored: Stored
    to_world: Floats  # (4, 4) from the frame of its skeleton, to the scene's units

    @property
    def plant(self) -> Plant:
        return self.stored.plant

    @property
    def scale(self) -> float:
        """True metres for each of its own."""
        return size_of(self.to_world) * current.metres()

    def inward(self, points: Any, name: str, dimensions: int = 1) -> Floats:
        try:
            values = floats(points)
        except (TypeError, ValueError):
            values = np.zeros(0)
        if values.ndim != dimensions or values.shape[-1] != 3 or not (abs(values) < 1e9).all():
            noun = "three numbers" if dimensions == 1 else "a curve, or a list of points"
            raise PlantSimError(f"{name} must be {noun}, not {points!r:.60}")
        return transformed(np.linalg.pinv(self.to_world), values)

    def limb(self, given: Any) -> Ints:
        """By its `organ_id`, or a point on it."""
        skeleton = self.plant.skeleton
        if isinstance(given, Integral):
            return addresses.limb_with_id(skeleton, int(given))
        return addresses.limb_of(skeleton, addresses.node_at(skeleton, self.inward(given, "limb")))


def holding(tree: Any) -> Steps[Held]:
    if not records.recipe_of(tree).as_tree():
        raise PlantSimError(
            f"{tree.name!r} is no single grown or scanned tree, so it has no limbs to shape"
        )
    stored = yield from within(storage.reading(tree), 0, 0)
    current.view_layer().update()
    checks.require_size(tree)
    return Held(tree, stored, floats(tree.matrix_world) @ stored.applied)


def shaping(tree: Any, asked: Callable[[Held], Edit], *, discard_edits: bool) -> Steps[None]:
    held = yield from holding(tree)
    require_reshapable(tree, discard_edits=discard_edits)
    edit, recipe = asked(held), records.recipe_of(tree)
    recipe = with_edit(tree, recipe, held.plant, edit, discard_edits=discard_edits)
    like = recipe.as_tree()
    assert like is not None
    if edit.kind == "draw" and like.foliage.leaves and len(held.plant.organs) < FEWEST_SHOOTS:
        # A stump has lost the shoots that a new limb's are made like.
        yield from plants.regrowing(tree, recipe, discard_edits=discard_edits)
        return
    stock = Stock(like, recipe.resolve and not records.is_draft(tree))
    yield from reshaping(
        tree,
        recipe,
        held.stored,
        lambda plant, mesh, slot: editing.done(plant, mesh, edit, stock, recipe.seed, slot),
        discard_edits=discard_edits,
    )


def newest_limb(tree: Any) -> Steps[int]:
    """The `organ_id` of that which was drawn last."""
    plant, _ = yield from storage.plant_of(tree)
    node = np.flatnonzero(plant.skeleton.node_id > plant.drawn[-1, 1])[0]
    return int(plant.skeleton.branch_id[plant.skeleton.branch[node]])


def draw(points: Any, radius: Any, held: Held) -> Edit:
    if isinstance(points, bpy.types.Object):
        lines = sources.lines_of(points, sources.standing_at((0, 0, 0))).lines
        if len(lines) > 1:
            raise PlantSimError(
                f"curve {points.name!r} has {len(lines)} splines, and a limb is one"
            )
        points = lines[0] / current.metres()
    if not 0 <= _number(radius, "radius") <= 5 or 0 < radius < 0.001:
        raise PlantSimError(f"radius must be 0 (automatic) or from 0.001 to 5 m, not {radius!r}")
    slot = next_slot(records.recipe_of(held.source))
    return editing.draw(held.plant, held.inward(points, "points", 2), radius / held.scale, slot)


def bend(point: Any, target: Any, held: Held) -> Edit:
    start, end = held.inward(point, "point"), held.inward(target, "target")
    return editing.bend(held.plant, addresses.node_at(held.plant.skeleton, start), end - start)


def lengthen(limb: Any, metres: Any, held: Held) -> Edit:
    return editing.lengthen(held.plant, held.limb(limb), _number(metres, "metres") / held.scale)


def thicken(limb: Any, factor: Any, held: Held) -> Edit:
    return editing.thicken(held.plant, held.limb(limb), _number(factor, "factor"))


def remove(limb: Any, held: Held) -> Edit:
    return editing.remove(held.plant, held.limb(limb))


def line_of(limb: Any, held: Held) -> Floats:
    """(points, 3) in the world, from the fork that bears it to its tip."""
    skeleton, nodes = held.plant.skeleton, held.limb(limb)
    rows = nodes if skeleton.parent[nodes[0]] < 0 else np.r_[skeleton.parent[nodes[0]], nodes]
    return transformed(held.to_world, skeleton.position[rows])


def _number(value: Any, name: str) -> float:
    if not isinstance(value, Real):
        raise PlantSimError(f"{name} must be a number, not {value!r:.60}")
    return float(value)
