"""Knots, wounds and hollows: a swelling, and a frame for the material to draw in."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, Singles, flags, ints, unit
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, add, add_scaled, dot, load, normalized, scale, sub
from ...plant.marks import Scars
from ...plant.skeleton import Skeleton
from ..surface import Surface

MOST_SCARS = 80
LEAST_BEARER = 0.045  # m of radius
CLOSING = 2.5  # A wound closes under so many times its radius of new wood,
ROTTING = 0.045  # unless its radius is over this many metres: then it rots faster than it closes.
FADING = 30.0  # Under this many times its radius, no trace is left.
_RIDGE = 1e-6  # steadies the fit where the vertices lie in one line
REACH = 2.2  # sizes around a scar, within which it shows


def scarred(bark: Surface, skeleton: Skeleton, scars: Scars) -> Surface:
    """The largest come first, and those that would overlap them or a fork are left out."""
    bearer = skeleton.at(scars.place, skeleton.radius)
    # A scar spreads as the trunk that carries it thickens.
    size = np.minimum(1.3 * scars.radius + 0.13 * scars.cover, 0.55 * bearer)
    shows = (bearer > LEAST_BEARER) & (scars.cover < FADING * scars.radius)
    is_open = (scars.cover < CLOSING * scars.radius) | (scars.radius > ROTTING)
    k = np.argsort(-size * shows)[: min(shows.sum(), MOST_SCARS)]
    node = np.maximum(ints(np.ceil(scars.place[k])), 1)
    along = unit(skeleton.position[node] - skeleton.position[skeleton.below[node]])
    side, centre = (
        unit(np.cross(along, scars.aim[k])),
        skeleton.at(scars.place[k], skeleton.position),
    )
    frames = np.stack([centre, along, side, np.cross(side, along)], axis=1)
    sites = _Sites(frames, bearer[k], size[k], flags(is_open[k]))

    stout = ints(np.flatnonzero(bark.girth > 0.4 * LEAST_BEARER))
    axis, taken = (
        skeleton.at(bark.place[stout], skeleton.position),
        bark.fork[stout, :3].any(axis=1),
    )
    marks = np.zeros((len(bark.girth), 4), np.float32)
    made = replace(bark, vertices=bark.vertices.copy(), grain=bark.grain.copy(), scar=marks)
    own = _Bark(made.vertices, made.grain, marks, bark.girth, stout, axis, flags(taken))
    _scar(sites, own, np.empty(len(stout), np.int32), np.empty((len(stout), 2)))
    return made


class _Sites(NamedTuple):
    frames: Floats  # (scars, 4, 3) the centre on the axis; and unit vectors along, aside and out
    bearer: Floats  # m of radius
    size: Floats  # m
    is_open: Flags


class _Bark(NamedTuple):
    vertices: Singles
    grain: Singles
    marks: Singles
    girth: Singles
    stout: Ints  # the vertices that could bear a scar
    axis: Floats  # (stout, 3) their places on the skeleton
    taken: Flags  # (stout,) by a fork or a scar


@kernel
def _scar(sites: _Sites, bark: _Bark, near: Ints, flat: Floats) -> None:
    """`near` is room for the stout vertices around one scar, and `flat` for their m from it."""
    for k in range(len(sites.size)):
        frame, bearer, size = sites.frames[k], sites.bearer[k], sites.size[k]
        centre, along, side, out = load(frame, 0), load(frame, 1), load(frame, 2), load(frame, 3)
        cell = 0.05 + 0.3 * bearer
        span, half = 2 * cell + 1.3 * REACH * size, min(REACH * size + 0.3 * cell, 2.2 * bearer)
        count, is_free = 0, dot(out, out) > 0
        for row in range(len(bark.stout)):
            away, vertex = sub(load(bark.axis, row), centre), bark.stout[row]
            if dot(away, away) < span * span and bark.girth[vertex] > 0.7 * bearer:
                spoke = _spoke(bark, row)
                u, v = (
                    math.atan2(dot(spoke, side), dot(spoke, out)) * bearer,
                    dot(add(away, spoke), along),
                )
                near[count], flat[count, 0], flat[count, 1] = row, u, v
                count += abs(u) < half + 0.4 * cell
                is_free &= not (bark.taken[row] and abs(u) < half and abs(v) < span - cell)
        inside = 0
        for slot in range(count if is_free else 0):
            row, u, v = near[slot], flat[slot, 0], flat[slot, 1]
            bark.taken[row] = True
            near[inside], flat[inside, 0], flat[inside, 1] = row, u / size, v / (1.25 * size)
            inside += abs(u) < half and abs(v) < span - cell
        aside = _grain_across(bark, near[:inside], flat)
        for slot in range(inside):
            vertex, u, v = bark.stout[near[slot]], flat[slot, 0], flat[slot, 1]
            mark, spoke = bark.marks[vertex], normalized(_spoke(bark, near[slot]))
            mark[0], mark[1], mark[2], mark[3] = u, v, 1, -size if sites.is_open[k] else size
            # The grain parts around it, as a stream does around a post.
            parting = u * math.exp(-(u * u + 0.6 * v * v) / 1.8)
            swelling = 0.5 * size * math.exp(-(u * u + v * v) / 2)
            for x in range(3):
                bark.grain[vertex, x] -= parting * aside[x]
                bark.vertices[vertex, x] += swelling * spoke[x]


@helper
def _spoke(bark: _Bark, row: int) -> Vec:
    return sub(load(bark.vertices, bark.stout[row]), load(bark.axis, row))


@helper
def _grain_across(bark: _Bark, rows: Ints, flat: Floats) -> Vec:
    """The grain's slope in the first column of `flat`, from a plane fitted over both."""
    count = max(len(rows), 1)
    mean_u = mean_v = uu = uv = vv = 0.0
    for slot in range(len(rows)):
        mean_u, mean_v = mean_u + flat[slot, 0] / count, mean_v + flat[slot, 1] / count
    by_u = by_v = (0.0, 0.0, 0.0)
    for slot in range(len(rows)):
        u, v, grain = (
            flat[slot, 0] - mean_u,
            flat[slot, 1] - mean_v,
            load(bark.grain, bark.stout[rows[slot]]),
        )
        uu, uv, vv = uu + u * u, uv + u * v, vv + v * v
        by_u, by_v = add_scaled(by_u, grain, u), add_scaled(by_v, grain, v)
    uu, vv = uu + _RIDGE, vv + _RIDGE
    return scale(add_scaled(scale(by_u, vv), by_v, -uv), 1 / (uu * vv - uv * uv))
