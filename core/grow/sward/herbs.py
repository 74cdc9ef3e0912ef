"""The shapes of ground plants. Each function makes many, standing on (n, 3) feet."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...base.arrays import Floats, floats, unit
from ...base.randomness import normal, uniform
from ...foliage.shoot import UP
from ...plant.organs import Shapes
from .parameters import SwardParameters

# Daisy, buttercup, clover and cranesbill: petals, their colour and the centre's, and radius in m.
FLOWERS = (
    (14, (0.8, 0.8, 0.76), (0.75, 0.45, 0.01), 0.021),
    (5, (0.85, 0.6, 0.01), (0.6, 0.5, 0.02), 0.012),
    (9, (0.45, 0.08, 0.22), (0.5, 0.17, 0.3), 0.012),
    (5, (0.22, 0.16, 0.6), (0.55, 0.5, 0.7), 0.015),
)
_FRONDS, _PINNAE, _PINNULES = 11, 19, 8


def arcs(feet: Floats, length: Floats, bearing: Floats, tilt: Floats, nodes: int) -> Floats:
    """(n, nodes, 3). `tilt` (n, 2) is the angle from upright at the foot and at the tip."""
    angle = tilt[:, :1] + np.diff(tilt) * np.linspace(0, 1, nodes - 1) ** 1.6
    steps = level_at(bearing)[:, None] * np.sin(angle)[..., None] + UP * np.cos(angle)[..., None]
    steps = np.pad(steps * length[:, None, None] / (nodes - 1), ((0, 0), (1, 0), (0, 0)))
    return floats(feet[:, None] + steps.cumsum(axis=1))


def strips(lines: Floats, across: Floats, profile: Any, colour: Floats) -> Shapes:
    """Each ends in a point. `across` is (n, 3) half a width, and `colour` (n, nodes, 3) or less."""
    count, nodes, _ = lines.shape
    half = across[:, None, None] * floats(profile)[:, None, None] * [[-1], [1]]
    vertices = (lines[:, :, None] + half).reshape(count, 2 * nodes, 3)[:, :-1]
    faces = np.arange(2 * nodes - 3)[:, None] + [0, 1, 2]
    faces[1::2] = faces[1::2, ::-1]
    colours = np.repeat(np.broadcast_to(colour, lines.shape), 2, axis=1)[:, :-1]
    return copies(vertices, faces, colours)


def blades(sward: SwardParameters, feet: Floats, length: float, flop: float, seed: int) -> Shapes:
    """Grass that arches over by about `flop` radians. Short blades need fewer joints."""
    size, bearing, lean, arch, dead, roll = draws_for(seed, "blades", len(feet), 6)
    is_dead = dead < sward.dryness
    tilt = np.c_[0.1 + 0.45 * lean, 0.3 + flop * (0.2 + 1.6 * arch**1.5)] + 0.35 * is_dead[:, None]
    profile = (0.75, 1, 0.85, 0.55, 0) if length > 0.15 else (1, 0.9, 0)
    lines = arcs(feet, length * (0.4 + 0.75 * size), 2 * np.pi * bearing, tilt, len(profile))
    lines[..., 2] = np.maximum(lines[..., 2], 0.03 * length * np.linspace(0, 1, len(profile)))
    half = (0.0014 + 0.003 * length) * (0.6 + 0.8 * size)
    across = level_at(2 * np.pi * bearing + 1 + 1.2 * roll) * half[:, None]
    paler = np.linspace((0.75, 0.8, 0.7), (1.3, 1.15, 1.1), len(profile))
    return strips(lines, across, profile, leaf_colours(sward, is_dead, seed)[:, None] * paler)


def culms(sward: SwardParameters, feet: Floats, seed: int) -> list[Shapes]:
    """Flowering stems of grass, each with a loose head of spikelets."""
    lines, across = _stalks(feet, 1.15 * sward.tallest, seed)
    index = np.repeat(np.arange(len(feet)), 12)
    down, bearing, tone = draws_for(seed, "spikelets", len(index), 3)
    spread, head = 0.15 + 0.7 * uniform(seed, "panicle", index) ** 2, 0.09 * sward.tallest**0.5
    start = lines[index, -1] + head * down[:, None] * unit(lines[index, -2] - lines[index, -1])
    twigs = arcs(
        start, head * (0.16 + 0.25 * down), 2 * np.pi * bearing, np.outer(spread, (1, 1.5)), 3
    )
    ripe = floats(sward.dry_colour) * (0.55 + 0.5 * tone[:, None, None])
    stem = np.linspace(sward.leaf_colour, 0.8 * floats(sward.dry_colour), lines.shape[1])
    return [
        strips(lines, across, (1, 1, 0.8, 0.6, 0), stem),
        strips(twigs, 0.0016 * level_at(9 * bearing), (0.15, 1, 0), ripe),
    ]


def flowers(sward: SwardParameters, feet: Floats, kind: int, seed: int) -> list[Shapes]:
    petals, colour, eye, radius = FLOWERS[kind]
    radius *= min(0.45 + sward.tallest, 1)
    lines, across = _stalks(feet, 0.95 * sward.tallest + 0.01, seed)
    facing = unit(UP + 0.35 * normal(seed, "facing", np.arange(len(feet))[:, None], np.arange(3)))
    left = unit(np.cross(facing, [1, 0.1, 0]))
    axes = np.stack([left, np.cross(facing, left), facing], axis=1)

    def ring(turns: Floats, reach: Any, rise: Any) -> Floats:
        local = level_at(2 * np.pi * turns.ravel()) * np.resize(reach, turns.size)[:, None]
        return floats(
            lines[:, -1:] + radius * (local + np.resize(rise, turns.size)[:, None] * UP) @ axes
        )

    cup = 0.1 if petals > 10 else 0.55
    turns = (np.arange(petals)[:, None] + [0, -0.48, -0.2, 0.2, 0.48]) / petals
    corolla = ring(turns, [0, 0.65, 1, 1, 0.65], cup * floats([0, 0.5, 1, 1, 0.5]))
    fans = 5 * np.arange(petals)[:, None, None] + np.array([[0, 1, 2], [0, 2, 3], [0, 3, 4]])
    disc = ring(np.arange(7) / 6, [0.3] * 6 + [0], [0.1] * 6 + [0.1 + 0.8 * cup])
    cone = np.c_[np.arange(6), (np.arange(6) + 1) % 6, np.full(6, 6)]
    return [
        strips(lines, 1.4 * across, (1, 1, 0.9, 0.8, 0), floats(sward.leaf_colour)),
        copies(corolla, fans.reshape(-1, 3), floats(colour)),
        copies(disc, cone, floats(eye)),
    ]


def fern(sward: SwardParameters, foot: Floats, seed: int) -> list[Shapes]:
    """A shuttlecock of twice-divided fronds."""
    size, off, lean, arch, dead = draws_for(seed, "fronds", _FRONDS, 5)
    bearing, length = 2.4 * np.arange(_FRONDS) + off, sward.tallest * (0.85 + 0.5 * size)
    is_dead = dead < 0.6 * sward.dryness
    tilt = np.c_[0.12 + 0.5 * lean, 1.1 + 0.9 * arch] + 0.5 * is_dead[:, None]
    rachis = arcs(foot + 0.03 * level_at(bearing), length, bearing, tilt, _PINNAE + 5)
    side, green = level_at(bearing + np.pi / 2), leaf_colours(sward, is_dead, seed)
    along = np.linspace(0, 1, _PINNAE)
    # From here on the axes are frond, pinna, side of the frond, pinnule and side of the pinna.
    ahead = unit(np.gradient(rachis, axis=1))[:, 4:-1, None]
    reach = 0.15 * length[:, None] * np.interp(along, (0, 0.3, 0.7, 1), (0.6, 1, 0.62, 0.1))
    out = side[:, None, None] * [[-1], [1]] + ahead * (0.1 + 0.4 * along)[:, None, None]
    out = out + 0.07 * normal(seed, "pinnae", np.arange(out.size)).reshape(out.shape)
    steps = np.linspace(0, 1, _PINNULES + 1)[:, None]
    midribs = rachis[:, 4:-1, None, None] + reach[..., None, None, None] * (
        out[..., None, :] * steps - 0.22 * UP * steps**2
    )
    inner, outer = midribs[..., :-1, None, :], midribs[..., 1:, None, :]
    breadth = (0.021 * length[:, None] * (1 - 0.45 * along))[..., None, None, None] * (
        1 - steps[:-1] ** 2
    )
    wing = ahead[..., None, None, :] * breadth[..., None] * [[-1], [1]]
    corners = np.broadcast_arrays(
        inner, outer, outer + 0.1 * (outer - inner) + wing, (inner + outer) / 2 + 0.9 * wing
    )
    pinnules = np.stack(corners, axis=-2).reshape(-1, 4, 3)
    shade = np.repeat(green, len(pinnules) // _FRONDS, axis=0)[:, None]
    return [
        strips(
            rachis,
            0.003 * side,
            np.linspace(1, 0, rachis.shape[1]),
            green[:, None] * (1.3, 0.9, 0.8),
        ),
        copies(pinnules, np.array([[0, 1, 2], [0, 2, 3]]), shade),
    ]


def _stalks(feet: Floats, height: float, seed: int) -> tuple[Floats, Floats]:
    size, bearing, lean = draws_for(seed, "stalks", len(feet), 3)
    tilt = np.c_[0.03 + 0.2 * lean, 0.1 + 0.55 * lean]
    lines = arcs(feet, height * (0.7 + 0.45 * size), 2 * np.pi * bearing, tilt, 5)
    return lines, 0.0008 * level_at(31 * bearing)


def leaf_colours(sward: SwardParameters, is_dead: Any, seed: int) -> Floats:
    shade, warmth = normal(seed, "colour", np.arange(2)[:, None], np.arange(len(is_dead)))[
        ..., None
    ]
    own = np.where(is_dead[:, None], sward.dry_colour, sward.leaf_colour)
    return floats(np.minimum(own * np.exp(0.18 * shade + warmth * (0.16, 0.04, -0.05)), 1))


def copies(vertices: Floats, faces: Any, colour: Floats) -> Shapes:
    count, each, _ = vertices.shape
    return Shapes.single(
        vertices.reshape(-1, 3),
        (faces + each * np.arange(count)[:, None, None]).reshape(-1, 3),
        colour=np.broadcast_to(colour, vertices.shape).reshape(-1, 3),
    )


def draws_for(seed: int, purpose: str, count: int, kinds: int) -> Floats:
    return uniform(seed, purpose, np.arange(kinds)[:, None], np.arange(count))


def level_at(bearing: Floats) -> Floats:
    return floats(np.stack([np.cos(bearing), np.sin(bearing), 0 * bearing], axis=-1))
