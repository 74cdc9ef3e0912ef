"""Knots, wounds and hollows: a swelling, and a frame for the material to draw in."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...base.arrays import flags, floats, unit
from ...plant.marks import Scars
from ...plant.skeleton import Skeleton
from ..surface import Surface

MOST_SCARS = 80
LEAST_BEARER = 0.045  # m of radius
CLOSING = 2.5  # A wound closes under so many times its radius of new wood,
ROTTING = 0.045  # unless its radius is over this many metres: then it rots faster than it closes.
FADING = 30.0  # Under this many times its radius, no trace is left.
REACH = 2.2  # sizes around a scar, within which it shows


def scarred(bark: Surface, skeleton: Skeleton, scars: Scars) -> Surface:
    """The largest come first, and those that would overlap them or a fork are left out."""
    bearer = skeleton.at(scars.place, skeleton.radius)
    # A scar spreads as the trunk that carries it thickens.
    size = np.minimum(1.3 * scars.radius + 0.13 * scars.cover, 0.55 * bearer)
    shows = (bearer > LEAST_BEARER) & (scars.cover < FADING * scars.radius)
    stout = np.flatnonzero(bark.girth > 0.4 * LEAST_BEARER)
    points, girth = floats(bark.vertices[stout]), bark.girth[stout]
    axis = skeleton.at(bark.place[stout], skeleton.position)
    vertices, marks = bark.vertices.copy(), np.zeros((len(bark.girth), 4), np.float32)
    grain = bark.grain.copy()
    is_open = (scars.cover < CLOSING * scars.radius) | (scars.radius > ROTTING)
    taken = flags(bark.fork[stout, :3].any(axis=1))
    for k in np.argsort(-size * shows)[: min(shows.sum(), MOST_SCARS)]:
        node = max(int(np.ceil(scars.place[k])), 1)
        along = unit(skeleton.position[node] - skeleton.position[skeleton.below[node]])
        side = unit(np.cross(along, scars.aim[k]))
        centre, out = skeleton.at(scars.place[k : k + 1], skeleton.position), np.cross(side, along)
        cell = 0.05 + 0.3 * bearer[k]
        span = 2 * cell + 1.3 * REACH * size[k]
        near = np.flatnonzero(np.square(axis - centre).sum(axis=1) < span**2)
        near = near[girth[near] > 0.7 * bearer[k]]
        spoke = points[near] - axis[near]
        u, v = np.arctan2(spoke @ side, spoke @ out) * bearer[k], (points[near] - centre) @ along
        half = min(REACH * size[k] + 0.3 * cell, 2.2 * bearer[k])
        inside = (np.abs(u) < half) & (np.abs(v) < span - cell)
        around = near[np.abs(u) < half + 0.4 * cell]
        if not out.any() or taken[near[inside]].any():
            continue
        taken[around] = True
        u, v, rows = u[inside] / size[k], v[inside] / (1.25 * size[k]), stout[near[inside]]
        marks[rows] = np.stack(
            [u, v, 1 + 0 * u, np.full(len(u), size[k] * (1 - 2 * is_open[k]))], 1
        )
        # The grain parts around it, as a stream does around a post.
        frame = np.stack([u, v, 1 + 0 * u], axis=1)
        aside = np.linalg.lstsq(frame, grain[rows], rcond=None)[0][0]
        grain[rows] -= np.outer(u * np.exp(-(u**2 + 0.6 * v**2) / 1.8), aside)
        swelling = 0.5 * size[k] * np.exp(-(u**2 + v**2) / 2)
        vertices[rows] += unit(spoke[inside]) * swelling[:, None]
    return replace(bark, vertices=vertices, grain=grain, scar=marks)
