"""Lays fallen stems on each other and on the ground, so that none passes through another.

Untangling cannot do this: it leans a shoot by a few degrees, and a pile has no room that near.
Here a stem is a chain of capsules. Those farthest downwind fall first. Each takes the lowest
pose that is free, slipping a little to either side, and then sinks until it touches.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, flags, floats, ints, unit
from ...base.kernels import helper, kernel
from ...base.progress import Progress, Steps
from ...base.vectors import Vec, add_scaled, dot, load, store, sub
from ...spatial.nearness import nearest_on_segments
from .axes import SPANS, ShootAxes
from .shoots import CROWN_HEIGHT

_STEP = 0.03  # of the whole fall, between one trial and the next higher
_SLIPS = (0.0, 0.05, 0.11, 0.19, 0.3, 0.45, 0.65)  # rad to either side
_SLIP_COST = 0.3  # A stem slips a radian aside to gain this share of its fall.
_HALVINGS = 5  # of a step, to find where the stem touches: within 1 mm at its ear
_AWN_SPLAY = 0.5  # the sine of the widest angle between an awn and its ear
_ATTEMPTS = 4
_MOST_CELLS = 512  # along each side of the grid
# Effort is counted, never timed. In a crop far denser than any that is sown, a stem may have no
# free pose, and keeps the best so far.
_MOST_VISITS = 2_000_000
_HOPELESS = 0.2  # With this share of the stems trapped, falling again frees none.
_BATCH = 40  # stems between reports of progress


class _Stems(NamedTuple):
    """Arrays are (stems, ...). A stem's tilt is `standing` + `share` × its fall."""

    root: Floats
    span: Floats  # m, the length of each capsule
    standing: Floats  # (stems, 2 × SPANS + 1, 2) at the ends and middles of the capsules
    share: Floats  # (stems, 2 × SPANS + 1)
    radius: Floats  # (stems, SPANS) m
    awn: Floats  # (stems, SPANS) m that awns reach beyond each capsule
    foot: Ints  # how many capsules are below the hinge, and stand whatever the fall
    plant: Ints
    fall: Floats  # (stems, 2): as wanted, and once the stem is laid, as it lies
    points: Floats  # (stems, SPANS + 1, 3)


class _Grid(NamedTuple):
    """Columns of capsules, as linked lists. The ground repeats after `period` metres."""

    period: Floats  # (2,)
    first: Ints  # (cells along X, along Y) a capsule's number, or -1
    after: Ints  # (stems × SPANS,)
    visits: Ints  # (1,) to capsules, for the stem that is being laid


class Girths(NamedTuple):
    """The room that each shoot needs, in metres."""

    stem: Floats  # a radius
    ear: Floats
    awn: float  # a length


def piled(axes: ShootAxes, plant: Ints, girths: Girths, period: Floats | None) -> Steps[ShootAxes]:
    """With a `period` (2,) m, the stems also lie on those of the plot's copies all around it."""
    assert axes.falls is not None
    falls, shoot = axes.falls, ints(np.arange(len(plant)))[:, None]
    distance = axes.length[:, None] * np.linspace(0, 1, 2 * SPANS + 1)
    span, in_ear = axes.length / SPANS, distance[:, 2::2] > axes.neck_end[:, None] + 1e-9
    falling = flags(falls.fall.any(axis=1))
    stems = _Stems(
        root=floats(axes.root),
        span=floats(span),
        standing=axes.standing_tilt(shoot, distance),
        share=falls.share(shoot, distance, axes.neck_end),
        radius=floats(np.where(in_ear, girths.ear[:, None], girths.stem[:, None])),
        awn=floats(in_ear * girths.awn),
        foot=ints(np.where(falling, np.clip(falls.hinge[:, 0] / span, 1, SPANS), SPANS)),
        plant=ints(plant),
        fall=falls.fall.copy(),
        points=np.empty((len(plant), SPANS + 1, 3)),
    )
    if period is None:  # So far apart that no stem meets a copy.
        period = floats(np.ptp(axes.root[:, :2], axis=0) + 4 * axes.length.max())
    cells = np.clip(period // (span.max() + 2 * stems.radius.max()), 1, _MOST_CELLS)
    heads, links = np.full(ints(cells), -1, np.int32), np.empty(span.size * SPANS, np.int32)
    grid = _Grid(period, heads, links, ints([0]))

    downwind = (axes.root[:, :2] @ unit(falls.fall.sum(axis=0))).round(9)
    order = ints(np.argsort(-downwind, kind="stable"))
    order = order[falling[order]]
    for attempt in range(_ATTEMPTS):
        fixed = np.full(len(plant), SPANS, np.int32)
        fixed[order], stems.fall[order] = stems.foot[order], falls.fall[order]
        grid.first[:] = -1
        _stand(stems, grid, fixed)
        trapped = np.zeros((2, len(plant)), bool)
        for first in range(0, len(order), _BATCH):
            yield Progress("Lodging", 1 if attempt else first / len(order))
            _lay(stems, grid, _trials(), order[first : first + _BATCH], trapped)
        # A stem that is trapped falls again before those in its way, which then lie on it.
        in_the_way = trapped[1] & falling & ~trapped[0]
        order = ints(np.concatenate([np.flatnonzero(trapped[0]), np.flatnonzero(in_the_way)]))
        if not 0 < trapped[0].sum() < max(_HOPELESS * len(plant), 10):
            break
    return replace(axes, falls=replace(falls, fall=stems.fall))


def _trials() -> Floats:
    """(trials, 2) a share of the fall and a slip, the likeliest first."""
    slips = np.concatenate([_SLIPS, np.negative(_SLIPS[1:])])
    share, slip = (each.ravel() for each in np.meshgrid(np.arange(1, 0, -_STEP), slips))
    cost = (_SLIP_COST * np.abs(slip) - share).round(9)
    return floats(np.column_stack([share, slip])[np.argsort(cost, kind="stable")])


@kernel
def _stand(stems: _Stems, grid: _Grid, fixed: Ints) -> None:
    """Enter so many capsules of each stem: all if it stays as it is, or else its foot."""
    for stem in range(len(stems.span)):
        _pose(stems, stem, stems.fall[stem, 0], stems.fall[stem, 1])
        for capsule in range(fixed[stem]):
            _enter(stems, grid, stem, capsule)


@kernel
def _lay(stems: _Stems, grid: _Grid, trials: Floats, order: Ints, trapped: Flags) -> None:
    """Marks in `trapped` (2, stems) those that found no free pose, and those that they cross."""
    for stem in order:
        angle = math.hypot(stems.fall[stem, 0], stems.fall[stem, 1])
        heading = math.atan2(stems.fall[stem, 1], stems.fall[stem, 0])
        fewest, best, slipped = SPANS + 1, 0.0, heading
        grid.visits[0] = 0
        for trial in range(len(trials)):
            tilt, turn = angle * trials[trial, 0], heading + trials[trial, 1]
            blocked = _blocked(stems, grid, stem, tilt, turn, fewest)
            if blocked < fewest:
                fewest, best, slipped = blocked, tilt, turn
            if fewest == 0 or grid.visits[0] > _MOST_VISITS:
                break
        step = angle * _STEP
        for _ in range(_HALVINGS if fewest == 0 and best < angle else 0):
            step /= 2
            if not _blocked(stems, grid, stem, best + step, slipped, fewest + 1):
                best += step
        stems.fall[stem, 0], stems.fall[stem, 1] = (
            best * math.cos(slipped),
            best * math.sin(slipped),
        )
        _pose(stems, stem, stems.fall[stem, 0], stems.fall[stem, 1])
        for capsule in range(stems.foot[stem], SPANS):
            other = _met(stems, grid, stem, capsule) if fewest else -1
            if other >= 0:
                trapped[0, stem], trapped[1, other] = True, True
            _enter(stems, grid, stem, capsule)


@helper
def _tangent(stems: _Stems, stem: int, station: int, fall_x: float, fall_y: float) -> Vec:
    x = stems.standing[stem, station, 0] + stems.share[stem, station] * fall_x
    y = stems.standing[stem, station, 1] + stems.share[stem, station] * fall_y
    angle = math.sqrt(x * x + y * y) + 1e-12
    return (x * math.sin(angle) / angle, y * math.sin(angle) / angle, math.cos(angle))


@helper
def _pose(stems: _Stems, stem: int, fall_x: float, fall_y: float) -> None:
    """By Simpson's rule, as `ShootAxes` will place it."""
    point, sixth = load(stems.root, stem), stems.span[stem] / 6
    store(stems.points[stem], 0, point)
    end = _tangent(stems, stem, 0, fall_x, fall_y)
    for capsule in range(SPANS):
        middle = _tangent(stems, stem, 2 * capsule + 1, fall_x, fall_y)
        point = add_scaled(add_scaled(point, end, sixth), middle, 4 * sixth)
        end = _tangent(stems, stem, 2 * capsule + 2, fall_x, fall_y)
        point = add_scaled(point, end, sixth)
        store(stems.points[stem], capsule + 1, point)


@helper
def _cell(grid: _Grid, point: Vec) -> tuple[int, int]:
    x = math.floor(point[0] / grid.period[0] * grid.first.shape[0])
    y = math.floor(point[1] / grid.period[1] * grid.first.shape[1])
    return x % grid.first.shape[0], y % grid.first.shape[1]


@helper
def _capsule(stems: _Stems, stem: int, capsule: int) -> tuple[Vec, Vec]:
    """Its start, and the way to its end."""
    start = load(stems.points[stem], capsule)
    return start, sub(load(stems.points[stem], capsule + 1), start)


@helper
def _enter(stems: _Stems, grid: _Grid, stem: int, capsule: int) -> None:
    start, along = _capsule(stems, stem, capsule)
    x, y = _cell(grid, add_scaled(start, along, 0.5))
    grid.after[stem * SPANS + capsule] = grid.first[x, y]
    grid.first[x, y] = stem * SPANS + capsule


@helper
def _blocked(stems: _Stems, grid: _Grid, stem: int, angle: float, heading: float, most: int) -> int:
    """How many capsules of a stem so fallen meet another, up to `most`. The ground stops all."""
    _pose(stems, stem, angle * math.cos(heading), angle * math.sin(heading))
    for capsule in range(stems.foot[stem], SPANS):
        start, along = _capsule(stems, stem, capsule)
        height = start[2] + along[2]
        height += stems.awn[stem, capsule] * min(along[2] / stems.span[stem] - _AWN_SPLAY, 0.0)
        if height < min(stems.radius[stem, capsule], 0.1 * capsule * stems.span[stem]):
            return most
    count = 0
    for capsule in range(stems.foot[stem], SPANS):
        count += _met(stems, grid, stem, capsule) >= 0
        if count >= most:
            break
    return count


@helper
def _met(stems: _Stems, grid: _Grid, stem: int, capsule: int) -> int:
    """Another stem that this capsule meets, or -1."""
    start, along = _capsule(stems, stem, capsule)
    x, y = _cell(grid, add_scaled(start, along, 0.5))
    in_crown = start[2] + max(along[2], 0.0) < CROWN_HEIGHT
    for near in range(9):
        column = (x + near // 3 - 1) % grid.first.shape[0]
        entry = grid.first[column, (y + near % 3 - 1) % grid.first.shape[1]]
        while entry >= 0:
            other, its = entry // SPANS, entry % SPANS
            entry = grid.after[entry]
            grid.visits[0] += 1
            reach = stems.radius[stem, capsule] + stems.radius[other, its]
            rise = abs(stems.points[other, its, 2] - start[2])
            if other == stem or rise > reach + stems.span[stem] + stems.span[other]:
                continue
            if in_crown and stems.plant[other] == stems.plant[stem]:
                continue
            base, way = _capsule(stems, other, its)
            nearest_copy = (
                base[0] + grid.period[0] * np.rint((start[0] - base[0]) / grid.period[0]),
                base[1] + grid.period[1] * np.rint((start[1] - base[1]) / grid.period[1]),
                base[2],
            )
            gap = nearest_on_segments(start, along, nearest_copy, way)[2]
            if dot(gap, gap) < reach * reach:
                return int(other)
    return -1
