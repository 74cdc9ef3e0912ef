"""Fits the steering law and its keys to one plant."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...air.field import heading
from ...base.arrays import Floats, Singles, floats, ints, singles
from ...base.indices import spread_out
from ...base.products import add_product, product
from ...base.progress import Progress, Steps
from ...mechanics.loads import STREAMLINING_SPEED
from ...motion.modal.posing import steady_pose
from ...motion.modal.sway import SWING_SHARE, Sway
from ..basis import Blend, Probes, ProbeTrace
from .steering import LEAN_TERMS, TOP_SPEED, Steering

_GUST_ROOM = 1.6  # times the drag at the top speed, up to which the lean is fitted
_DRAGS = np.array([0.025, 0.1, 0.35, 1.0])  # shares of that at which it is sampled ...
_DIRECTIONS = 6  # ... from this many sides
_WILDEST_GUST = 2.0  # times the mean drag
_KNOTS = (0.0, 1.0, 2.0, 3.5, 5.0, 6.5, 8.0, 10.0, 13.0, 16.0, 20.0, 25.0)  # m/s
# The stretch that 99 segments in 100 stay under, at these speeds (m/s), with the wind as baked and
# reversed. Nobody sees it in a storm, and twigs that froze when the wind turned would look worse.
_STRETCH_SPEEDS = (8.0, 20.0, 30.0)
_STRETCH = ((0.024, 0.08, 0.12), (0.05, 0.09, 0.12))


def fit_lean(sway: Sway, probes: Probes) -> Steps[tuple[Steering, Singles]]:
    """The steering law, and the shapes (lean keys, nodes, 3, 4) that go with it."""
    steering = _law(sway, probes)
    drags = _DRAGS * _GUST_ROOM * steering.drag(np.inf)
    directions = steering.direction + np.arange(_DIRECTIONS) * 360 / _DIRECTIONS
    weights = np.vstack(
        [steering.weights_at(np.outer(drags, heading(d)[0, :2])) for d in directions]
    )
    # Small leans are the usual ones, and must not be swamped by the storm's.
    emphasis = np.linalg.norm(weights, axis=1) ** -0.9
    fit = np.linalg.pinv(emphasis[:, None] * weights) * emphasis
    nodes = ints(np.arange(len(sway.plant.skeleton)))
    shapes = np.zeros((len(LEAN_TERMS), len(nodes), 3, 4), np.float32)
    for index, part in enumerate(np.split(fit, _DIRECTIONS, axis=1)):
        yield Progress("Baking the lean", index / _DIRECTIONS)
        bending = sway.bending_toward(directions[index])
        add_product(shapes, part, np.concatenate([steady_pose(bending, d, nodes) for d in drags]))
    return steering, shapes


def _law(sway: Sway, probes: Probes) -> Steering:
    bending, speed = sway.bending, sway.parameters.wind
    total = max(bending.force.sum(), 1e-300)
    typical_speed = max((bending.force * bending.speed).sum() / total, 1e-3 * speed)
    knots = floats(sorted({*_KNOTS, TOP_SPEED, speed}))
    steering = Steering(
        speed=speed,
        direction=sway.parameters.wind_direction,
        streamlining=sway.plant.material.streamlining * bending.leaf_share,
        onset=float(STREAMLINING_SPEED * speed / typical_speed),
        pliancy=0.0,
        full_lean=1.0,
        knots=knots,
        restraint=np.ones((2, len(knots))),
    )
    most = _GUST_ROOM * steering.drag(np.inf)
    low, high = (
        float(np.linalg.norm(probes.read(steady_pose(bending, drag, probes.nodes))[:, 0])) + 1e-30
        for drag in most * _DRAGS[[1, -1]]
    )
    # The pliancy with which the law gives the ratio of these two leans.
    shortfall = float(np.clip(high / low * _DRAGS[1], 1.2 * _DRAGS[1], 1))
    pliancy = float((1 - shortfall) / (shortfall - _DRAGS[1]) / most)
    return replace(steering, pliancy=pliancy, full_lean=most / (1 + pliancy * most))


def shared_gusts(steering: Steering, shapes: Singles, probed: ProbeTrace) -> Floats:
    """(times, 2) changes of drag, along and across the wind, whose lean best matches the sway."""
    probes, step = probed.probes, 0.2
    nudges = floats([[step, 0], [0, step], [-step, 0], [0, -step]])
    weights = steering.lean_weights(steering.speed, steering.direction, nudges)
    travel = probes.read(shapes[:, probes.nodes])[:, 0].reshape(len(shapes), -1)
    slope = (weights[:2] - weights[2:]) / (2 * step) @ travel
    moved = probed.trace[:, 0].reshape(len(probed.times), -1)
    gust = (moved - moved.mean(axis=0)) @ np.linalg.pinv(slope, rcond=1e-3)
    return floats(gust / np.hypot(1, np.hypot(*gust.T) / _WILDEST_GUST)[:, None])


def restrained(
    steering: Steering, shapes: Singles, gust: Floats, rest: Blend, probes: Probes
) -> Steering:
    """The law with the most gain on the unturned keys that keeps twigs near their length.

    Keys move vertices along straight lines. Too much of them, or added to a lean that they were
    not baked on, they stretch what they should turn. The shared gusts are held too, to what a bake
    of a storm would allow.
    """
    steering = replace(steering, storm_swell=SWING_SHARE / max(gust[:, 0].std(), SWING_SHARE))
    frames = spread_out(len(gust), 24)
    nodes = probes.nodes
    lean_turns = probes.read(shapes[:, nodes])[:, 1]
    turns = probes.read(rest.shapes[:, nodes])[:, 1]
    about_mean = product(rest.weights[frames, 1:], turns[1:])
    restraint = np.ones_like(steering.restraint)
    for side, knot in np.ndindex(restraint.shape):
        speed = float(steering.knots[knot])
        weights = steering.lean_weights(speed, steering.direction + 180 * side, gust[frames])
        leant = singles(probes.direction) + product(weights, lean_turns)
        swing = about_mean if side else about_mean + turns[0]
        swing_squared = np.einsum("tpx,tpx->tp", swing, swing) + 1e-20
        # |leant + gain·swing|² is a quadratic in the gain. Find where it first leaves the band.
        now = np.einsum("tpx,tpx->tp", leant, leant)
        half_rise = np.einsum("tpx,tpx->tp", leant, swing)
        stretch = float(np.interp(speed, _STRETCH_SPEEDS, _STRETCH[side]))
        longest = np.maximum((1 + stretch) ** 2 - now, stretch / 2)
        shortest = np.minimum((1 - stretch) ** 2 - now, -stretch / 2)
        too_long = np.sqrt(half_rise**2 + swing_squared * longest) - half_rise
        dip = half_rise**2 + swing_squared * shortest
        too_short = np.where((dip > 0) & (half_rise < 0), -half_rise - np.sqrt(np.abs(dip)), np.inf)
        gain = float(np.quantile(np.minimum(too_long, too_short) / swing_squared, 0.01))
        if side == 0 and speed >= steering.speed:
            gain = max(gain, 1)  # The baked motion is exact, and more wind never gives less.
        restraint[side, knot] = max(steering.growth(speed) / max(gain, 1e-3), 1)
    return replace(steering, restraint=restraint)
