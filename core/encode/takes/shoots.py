"""Laying a fallen crown's leafy shoots on the ground, into which they would reach.

A shoot follows the three vertices of its anchor. Lifting the ends of the two arms tilts it about
its joint, and lifting all three makes up what no tilt can.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints
from ...mesh.assemble import anchor_frames, with_arms
from ...mesh.plant_mesh import PlantMesh
from ...motion.physics.ground import Ground
from ...plant.plant import Plant
from ...spatial.extents import outermost

_WAYS = floats([each for each in np.ndindex(5, 5, 5) if 0 in each or 4 in each]) - 2
_SLOPES = np.tan(np.radians([-80, -45, -15, 0, 15, 45, 80]))  # to which an arm may be tilted
_RELUCTANCE = 0.1  # of a shoot's reach. A tilt by a right angle must save so much of a lift.


class Shoots(NamedTuple):
    shape: Ints  # (vertices,) of the plant's mesh: that on each joint, and otherwise -1
    scale: Floats  # (vertices,)
    outlines: Floats  # (shapes, ways, 3) the outermost vertices

    @classmethod
    def of(cls, plant: Plant, mesh: PlantMesh) -> Shoots | None:
        shapes, number = plant.shapes, mesh.get("anchor", "POINT")
        runs = np.split(shapes.vertices, shapes.vertex_start[1:-1])
        drawn = [runs[k] for k in np.flatnonzero(shapes.instanced)]
        if not drawn:
            return None
        outlines = floats([outermost(each, _WAYS) for each in drawn])
        shape = np.where(number > 0, (number - 1) % len(drawn), -1)
        return cls(ints(shape), floats(mesh.get("anchor_scale", "POINT", 0.0)), outlines)

    def lifts(self, source: Ints, points: Floats, size: Floats, ground: Ground) -> Floats:
        """(points,) m, for a body's vertices in the world. `size` is its scale along each axis."""
        lift, joint = np.zeros(len(points)), ints(np.flatnonzero(self.shape[source[:-2]] >= 0))
        scale = self.scale[source[joint]] * np.abs(size).mean()
        outline = self.outlines[self.shape[source[joint]]] * scale[:, None, None]
        outline[..., 2] *= np.sign(size.prod())
        anchors = points[with_arms(joint)]
        sunk = _depth(anchors, outline, ground) > 0
        joint, anchors, outline = joint[sunk], anchors[sunk], outline[sunk]

        arms, reach = anchors[:, 1:] - anchors[:, :1], np.abs(outline).max(axis=(1, 2), initial=0)
        run = np.linalg.norm(arms[..., :2], axis=2)
        clear = anchors[:, 0, 2] - ground.height(anchors[:, 0])
        # The first of each arm's choices leaves it as it is.
        rises = np.dstack([arms[..., 2], run[..., None] * _SLOPES])
        turns = np.abs(np.arctan2(rises, run[..., None]) - np.arctan2(arms[..., 2], run)[..., None])
        least, best = np.full(len(joint), np.inf), anchors.copy()
        for one, other in np.ndindex(rises.shape[2], rises.shape[2]):
            tried = anchors.copy()
            tried[:, 1:, 2] = anchors[:, :1, 2] + rises[:, [0, 1], [one, other]]
            lowest = np.einsum("nj,nkj->nk", anchor_frames(tried)[:, 2], outline).min(axis=1)
            turn = (turns[:, 0, one] + turns[:, 1, other]) / (np.pi / 2)
            cost = np.maximum(-lowest - clear, 0) + _RELUCTANCE * reach * turn
            best[cost < least], least = tried[cost < least], np.minimum(cost, least)
        raised = np.maximum(_depth(best, outline, ground), 0)[:, None]
        lift[with_arms(joint)] = best[..., 2] - anchors[..., 2] + raised
        return lift


def _depth(anchors: Floats, outline: Floats, ground: Ground) -> Floats:
    """(anchors,) m by which each shoot reaches into the ground."""
    points = floats(anchors[:, :1] + outline @ anchor_frames(anchors).transpose(0, 2, 1)).reshape(
        -1, 3
    )
    return floats((ground.height(points) - points[:, 2]).reshape(outline.shape[:2]).max(axis=1))
