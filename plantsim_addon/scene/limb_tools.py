"""What a drag of the mouse does to a limb, without the events.

While a limb is dragged, the plant's own vertices show it. They are put back before the edit.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...core.base.arrays import Floats, floats, transformed, unit
from ...core.base.progress import Steps, within
from ...core.mesh.pruning import cut_places
from ...core.pipeline.edit_lists import next_slot
from ...core.plant.edits import Edit
from ...core.shaping import addresses, editing, moving
from ...core.spatial.lines import arc_of, points_at
from ..blender import current, meshes
from ..growing import limbs, pruning
from ..growing.limbs import Held
from ..physics.pointing import View
from ..plant import records, storage

Work = Callable[[], Steps[None]]
_NEAR, _FARTHEST = 5.0, 16.0  # pixels: by which a miss halves a limb's claim, and ends it
_DOUBLING = 160.0  # pixels of a drag that double a limb's thickness
_NOTCH = 0.05  # m, and a share, in which lengths and thicknesses change


def in_metres(held: Held, points: Floats) -> Floats:
    """From the tree's own frame to the world."""
    return transformed(held.to_world, points) * current.metres()


def picked(held: Held, view: View, spot: Floats) -> int | None:
    """The node of the stoutest wood near a spot. Twigs are everywhere, and seldom meant."""
    skeleton = held.plant.skeleton
    ends, _, scale = view.project(in_metres(held, skeleton.position))
    start, run = ends[skeleton.below], ends - ends[skeleton.below]
    along = (((spot - start) * run).sum(axis=1) / np.maximum((run**2).sum(axis=1), 1e-9)).clip(0, 1)
    width = skeleton.radius * scale * held.scale
    distance = np.linalg.norm(start + along[:, None] * run - spot, axis=1)
    miss = np.maximum(distance - width, 0)
    is_near = (
        (miss < _FARTHEST)
        & (scale > 0)
        & (skeleton.parent >= 0)
        & skeleton.has_bark[skeleton.branch]
    )
    claim = np.where(is_near, skeleton.radius / (1 + (miss / _NEAR) ** 2), 0)
    if not claim.any():
        return None
    limb = addresses.limb_of(skeleton, int(claim.argmax()))
    limb = limb[skeleton.parent[limb] >= 0]
    node = int(limb[distance[limb].argmin()])
    return max(node - int(along[node] < 0.5), int(limb[0]))


def highlight(held: Held, node: int) -> Floats:
    """The line of the node's limb, in the world."""
    skeleton = held.plant.skeleton
    limb = addresses.limb_of(skeleton, node)
    return in_metres(held, skeleton.position[np.r_[skeleton.below[limb[0]], limb]])


class Drag:
    """From pressing on a node to letting go. `mode` is DRAW, BEND, LENGTHEN, THICKEN or REMOVE."""

    def __init__(self, mode: str, held: Held, node: int, view: View, spot: Floats) -> None:
        self._mode, self._held, self._node, self._view, self._first = mode, held, node, view, spot
        plant, mesh, _ = held.stored
        self._limb = addresses.limb_of(plant.skeleton, node)
        self._edit = editing.remove(plant, self._limb) if mode == "REMOVE" else None
        self._point = in_metres(held, plant.skeleton.position[[node]])
        self._rest, self.note = meshes.read(held.source.data, "position"), ""
        if mode in ("BEND", "LENGTHEN"):
            chain = editing.chain_to(plant.skeleton, node if mode == "BEND" else self._limb[-1])
            self._chain, self._mover = chain, moving.Mover(plant, mesh, chain)

    def move(self, spot: Floats) -> None:
        plant, mesh, applied = self._held.stored
        travel = self._own(floats([self._first, spot]))
        if self._mode == "BEND":
            self._edit = editing.bend(plant, self._node, travel[1] - travel[0])
            vertices = self._mover.vertices(floats(self._edit.values).reshape(-1, 3), 1)
        elif self._mode == "LENGTHEN":
            line = self._view.project(highlight(self._held, self._node))[0]
            outward = np.diff(self._own(line[[0, -1]]), axis=0)[0]
            metres = float((travel[1] - travel[0]) @ unit(outward)) * self._held.scale
            length = plant.skeleton.segment_length[self._chain].sum() * self._held.scale
            low, high = (0.98 * (each - 1) * length for each in moving.FACTORS)
            metres = float(np.clip(round(metres / _NOTCH) * _NOTCH, low, high))
            self._edit = editing.lengthen(plant, self._limb, metres / self._held.scale)
            vertices = self._mover.vertices(np.zeros((len(self._chain), 3)), self._edit.values[0])
            self.note, self._edit = f"{metres:+.2f} m", self._edit if metres else None
        elif self._mode == "THICKEN":
            factor = round(2 ** ((spot - self._first)[0] / _DOUBLING) / _NOTCH) * _NOTCH
            factor = float(np.clip(factor, *moving.FACTORS))
            vertices = moving.thickened(plant, mesh, self._limb[0], factor).mesh.vertices
            self._edit = editing.thicken(plant, self._limb, factor) if factor != 1 else None
            self.note = f"{factor:.2f} times as thick"
        else:
            return
        self._show(
            vertices if np.array_equal(applied, np.eye(4)) else transformed(applied, vertices)
        )

    def cancel(self) -> None:
        self._show(self._rest)

    def finish(self, stroke: Sequence[Floats]) -> Work | None:
        """Puts the mesh back, and gives the job that makes the edit, if there is one."""
        self.cancel()
        edit, is_click = self._edit, np.ptp(stroke, axis=0).max() < _NEAR
        if self._mode != "REMOVE" and is_click:
            return None
        if self._mode == "DRAW":
            slot = next_slot(records.recipe_of(self._held.source))
            edit = editing.draw(self._held.plant, self._line(floats(stroke)), 0, slot, self._node)
        return edit and partial(_made, self._held.source, edit)

    def _line(self, stroke: Floats) -> Floats:
        """In the plane of the view through the node, with the hand's tremor smoothed out."""
        line = self._own(stroke)
        line = points_at(line, np.linspace(0, arc_of(line)[-1], 40))
        for _ in range(6):
            line[1:-1] = (line[:-2] + 2 * line[1:-1] + line[2:]) / 4
        return line

    def _own(self, spots: Floats) -> Floats:
        world = self._view.unproject(spots, float(self._view.project(self._point)[1][0]))
        return transformed(np.linalg.pinv(self._held.to_world), world / current.metres())

    def _show(self, vertices: Any) -> None:
        meshes.write(self._held.source.data, "position", "FLOAT_VECTOR", "POINT", vertices)
        self._held.source.data.update_tag()


def _made(tree: Any, edit: Edit) -> Steps[None]:
    return limbs.shaping(tree, lambda _: edit, discard_edits=False)


def pruning_under(
    plants: Sequence[Any], view: View, stroke: Sequence[Floats]
) -> Steps[Work | None]:
    """The job that cuts all wood under a stroke, if there is any."""
    sheets = []
    for plant in {each.data: each for each in plants}.values():  # Linked copies are pruned alike.
        grown, _, applied = yield from within(storage.reading(plant), 0, 0)
        matrix, skeleton = current.in_metres(plant.matrix_world), grown.skeleton
        sheet = view.sheet(floats(stroke), transformed(matrix @ applied, skeleton.position))
        sheet = transformed(np.linalg.pinv(matrix), sheet)
        if len(cut_places(skeleton, transformed(np.linalg.inv(applied), sheet))):
            sheets.append((plant, sheet))

    def prune() -> Steps[None]:
        for plant, sheet in sheets:
            yield from pruning.pruning(plant, sheet)

    return prune if sheets else None
