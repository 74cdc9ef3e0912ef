"""Polylines (points, 3), measured along their length."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Floats, floats, ints, owners, starts, unit

CORNER = 0.9  # the cosine of the least turn that counts as one


def arc_of(line: Floats) -> Floats:
    """(points,) m from the start."""
    return floats(np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()])


def points_at(line: Floats, arc: Floats) -> Floats:
    own = arc_of(line)
    return floats(np.stack([np.interp(arc, own, part) for part in line.T], axis=-1))


def on_corners(line: Floats, arc: Floats) -> Floats:
    """Rising distances along a line, with the nearest to each of its corners moved onto that."""
    ahead, moved = unit(np.diff(line, axis=0)), arc.copy()
    corners = arc_of(line)[1:-1][(ahead[1:] * ahead[:-1]).sum(axis=1) < CORNER]
    if len(arc) > 2:
        moved[1 + np.abs(arc[1:-1] - corners[:, None]).argmin(axis=1)] = corners
    return moved


def divided(line: Floats, spacing: float, most: int) -> Floats:
    """With points about `spacing` apart. It keeps its own, if there are then at most `most`."""
    arc = arc_of(line)
    pieces = ints(np.maximum(np.round(np.diff(arc) / spacing), 1))
    if pieces.sum() >= most:
        count = int(np.clip(arc[-1] / spacing, 2, most - 1)) + 1
        return points_at(line, on_corners(line, np.linspace(0, arc[-1], count)))
    start = starts(pieces)
    segment = owners(start)
    share = (np.arange(start[-1]) - start[segment]) / pieces[segment]
    return points_at(line, np.r_[arc[segment] + share * np.diff(arc)[segment], arc[-1]])


def is_closed(line: Floats) -> bool:
    return len(line) > 3 and bool(np.linalg.norm(line[0] - line[-1]) < 1e-3)


def leftward(line: Floats) -> Floats:
    """(points, 3) level offsets that give a parallel 1 m to the left, mitred at the corners."""
    sides = unit(np.cross([0, 0, 1], np.diff(line, axis=0)))
    first, last = (sides[-1], sides[0]) if is_closed(line) else (sides[0], sides[-1])
    mean = (np.vstack([first, sides]) + np.vstack([sides, last])) / 2
    return floats(mean / np.maximum(np.square(mean).sum(axis=1, keepdims=True), 0.25))
