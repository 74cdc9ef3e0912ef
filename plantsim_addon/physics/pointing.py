"""Picking in a viewport: the wood under the mouse, and the surface under a stroke.

Casting rays would need a hierarchy of the moving mesh and of every leaf, built again each frame.
The skeleton is small enough to be projected whole instead.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.base.arrays import Floats, Ints, floats, unit

_PICK_RADIUS = 12.0  # pixels by which the mouse may miss


class View(NamedTuple):
    """Spots are pixels from the region's lower left corner."""

    view_matrix: Floats  # (4, 4) from the world to the eye's space, which looks along -Z
    projection: Floats  # (4, 4) from there to clip space
    size: Floats  # (2,) pixels

    def project(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Spots (n, 2), depths in metres, and pixels to a metre there, or 0 behind the eye."""
        eye = points @ self.view_matrix[:3, :3].T + self.view_matrix[:3, 3]
        clip = eye @ self.projection[:, :3].T + self.projection[:, 3]
        inverse_w = (clip[:, 3] > 1e-6) / np.maximum(clip[:, 3], 1e-6)
        spots = (clip[:, :2] * inverse_w[:, None] + 1) * self.size / 2
        return spots, -eye[:, 2], inverse_w * self.projection[0, 0] * self.size[0] / 2

    def unproject(self, spots: Floats, depth: float) -> Floats:
        """(n, 3) the points at a depth under some spots."""
        axis = self.projection[:, 3] - depth * self.projection[:, 2]
        across = ((2 * spots / self.size - 1) * axis[3] - axis[:2]) / self.projection.diagonal()[:2]
        eye = np.c_[across, np.full(len(spots), -depth), np.ones(len(spots))]
        return floats(eye @ np.linalg.inv(self.view_matrix)[:3].T)

    def sheet(self, stroke: Floats, points: Floats) -> Floats:
        """(t, 3, 3) all that lies under a stroke (n, 2), through the depth that `points` span."""
        _, depth, scale = self.project(points)
        if not scale.any():
            return np.zeros((0, 3, 3))
        margin = 0.01 * np.ptp(depth) + 0.01
        nearest = depth.min() - margin
        near = self.unproject(stroke, max(nearest, 0.01) if self.projection[3, 2] else nearest)
        far = self.unproject(stroke, depth.max() + margin)
        halves = (near[:-1], near[1:], far[1:]), (near[:-1], far[1:], far[:-1])
        return np.concatenate([np.stack(half, axis=1) for half in halves])

    def heading(self, stroke: Floats) -> Floats:
        """The way that a stroke goes, in the world."""
        start, end = self.unproject(stroke[[0, -1]], 1.0)
        return unit(end - start)


class Handles(NamedTuple):
    """What can be picked: segments of wood, and leafy shoots as balls."""

    tails: Floats
    heads: Floats
    radius: Floats
    node: Ints

    def under(self, view: View, spot: Floats) -> int | None:
        """The node of the foremost one under a spot, or failing that of one very near it."""
        start, _, start_scale = view.project(self.tails)
        end, depth, scale = view.project(self.heads)
        run = end - start
        along = ((spot - start) * run).sum(axis=1) / np.maximum((run**2).sum(axis=1), 1e-9)
        nearest = start + along.clip(0, 1)[:, None] * run
        miss = np.linalg.norm(spot - nearest, axis=1) - self.radius * scale
        miss[(scale == 0) | (start_scale == 0)] = np.inf
        if miss.min() > _PICK_RADIUS:
            return None
        return int(self.node[np.argmin(np.where(miss <= max(miss.min(), 0), depth, np.inf))])
