"""A blade's outline and veins, and the texture that carries them.

The mesh is only the polygon of the margin's control points. The smooth outline lies within it, and
the texture's alpha cuts that out with its teeth.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..base.arrays import Floats, Singles, floats, singles, unit
from ..base.randomness import normal, uniform
from ..spatial.lines import arc_of, points_at
from .forms import LeafForm

SIDE = 512  # pixels
ACROSS = 0.75  # of u, for a blade's length
SOLID_UV = (0.004, 0.004)  # a texel that is opaque and plain, for stalks and petals
_CURVE = np.linspace(0, 1, 12, endpoint=False)[:, None]


def uv_of(form: LeafForm, points: Floats) -> Floats:
    """The midrib is at u = 0.5, and the blade spans v from 0 to 1."""
    low = min(0, *(point[0] for point in form.margin))
    return floats(np.stack([0.5 + ACROSS * points[..., 1], (points[..., 0] - low) / (1 - low)], -1))


def _controls(form: LeafForm) -> tuple[Floats, Floats]:
    rows = floats([(0, 0, 1), *form.margin, (1, 0, 1)])
    return rows[:, :2], rows[:, 2]


def hull(form: LeafForm) -> Floats:
    """(points, 2) the left margin of the mesh, between base and tip."""
    points, is_corner = _controls(form)
    before, here, after = points[:-2], points[1:-1], points[2:]
    (ax, ay), (bx, by) = (here - before).T, (after - here).T
    is_sinus = (ax * by - ay * bx > 0) & (is_corner[1:-1] == 0)
    return floats(np.where(is_sinus[:, None], 0.68 * here + 0.16 * (before + after), here))


def margin(form: LeafForm, side: int) -> Floats:
    """(points, 2) from base to tip, with its teeth. The two sides differ a little."""
    points, is_corner = _controls(form)
    pieces = []
    for k in range(1, len(points) - 1):
        start, end = (
            points[j] if is_corner[j] else (points[j] + points[k]) / 2 for j in (k - 1, k + 1)
        )
        bend = (1 - _CURVE) ** 2 * start + 2 * _CURVE * (1 - _CURVE) * points[k] + _CURVE**2 * end
        pieces.append(points[k : k + 1] if is_corner[k] else bend)
    line = np.concatenate([points[:1], *pieces, points[-1:]])
    along = np.linspace(0, 1, 700)
    line = points_at(line, along * arc_of(line)[-1])
    count, depth = form.teeth
    phase = count * (along + 0.006 * np.sin(37 * along + side)) + 0.3 * side
    size = 0.65 + 0.5 * uniform(side + 1, "teeth", np.floor(phase + 1))
    # Each rises slowly toward the tip, and falls steeply.
    notch = (
        np.interp(phase % 1, (0, 0.74, 1), (1, 0, 1))
        * size
        * np.interp(along, (0.08, 0.22, 0.96, 1), (0, 1, 1, 0))
    )
    inward = unit(np.gradient(line, axis=0))[:, ::-1] * [1, -1]
    ripple = 0.003 * (1 + np.sin(55 * along + 2 * side) * np.sin(19 * along))
    line = line + inward * (depth * notch + ripple * np.sin(np.pi * along))[:, None]
    return floats(np.c_[line[:, 0], np.maximum(line[:, 1], 0) * side])


@lru_cache(maxsize=32)
def blade_area(form: LeafForm) -> float:
    if form.cords[0]:
        return float(texture(form)[..., 3].mean()) / ACROSS
    x, y = margin(form, 1).T
    return float(abs((x[1:] - x[:-1]) @ (y[1:] + y[:-1])))


@lru_cache(maxsize=4)
def texture(form: LeafForm) -> Singles:
    """(SIDE, SIDE, 4) from v = 0: veins, relief, nearness to the margin, and alpha."""
    if form.cords[0]:
        strokes = _cords(form)
        body = _drawn(form, strokes)
        alpha, veins = np.clip(5 * body, 0, 1), 0 * body
        relief, edge = np.sqrt(body), 1 - _blurred(alpha, 14).clip(0, 0.7) / 0.7
    else:
        alpha = _filled(uv_of(form, np.vstack([margin(form, 1), margin(form, -1)[::-1]])) * SIDE)
        veins = _drawn(form, _veins(form))
        edge = (2 - 2 * _blurred(alpha, 12)).clip(0, 1)
        valleys = _blurred(veins, 7)
        relief = 0.8 * (1 - np.tanh(valleys / (2 * valleys[alpha > 0].mean() + 1e-6))) + 0.2 * (
            1 - veins
        )
    pixels = np.stack([veins, relief, edge, alpha], axis=2)
    pixels[:6, :6] = (0, 1, 0, 1)
    return singles(pixels)


Stroke = tuple[Floats, float, float]  # a line, and its half-width at each end


def _veins(form: LeafForm) -> list[Stroke]:
    along, (pairs, degrees, curve) = np.linspace(0, 1, 14)[:, None], form.veins
    strokes: list[Stroke] = [(along * [0.99, 0], 0.0085, 0.002)]
    ribs = [(np.zeros(2), floats([1, 0]))]
    for side in (1, -1):
        for start, x, y in form.ribs:
            foot, end = floats([start + 0.012 * side * bool(start), 0]), floats([x, y * side])
            bow = 0.07 * along * (1 - along) * (end - foot)[::-1] * [-side, side]
            strokes.append((foot + along * (end - foot) + bow, 0.006, 0.0018))
            ribs.append((foot, end))
    lines = [line for line, _, _ in strokes]
    is_palmate = any(start < 0.05 for start, _, _ in form.ribs)
    for number, (foot, end) in enumerate(ribs if is_palmate else ribs[:1]):
        ahead, length = unit(end - foot), float(np.linalg.norm(end - foot))
        for index in range(2 * round(pairs * length)):
            side, luck = 1 - 2 * (index % 2), normal(number, "vein", index, np.arange(2))
            share = (index // 2 + 0.35 + 0.12 * side + 0.17 * luck[0]) / (pairs * length + 0.5)
            share = 0.25 + 0.65 * share if is_palmate else 0.9 * share
            angle = np.radians(degrees * (1.25 - 0.45 * share) + 3 * luck[1]) * (1 - curve * along)
            steps = np.cos(angle) * ahead + side * np.sin(angle) * ahead[::-1] * [-1, 1]
            line = (
                points_at(lines[number], floats([share * length]))
                + (steps.cumsum(axis=0) - steps[0]) * 0.045
            )
            if is_palmate:  # It ends halfway to the next rib.
                gaps = np.linalg.norm(line[:, None, None] - floats(lines), axis=3).min(axis=2)
                line = line[
                    : max(int(np.cumprod(gaps[:, number] <= gaps.min(axis=1) + 0.02).sum()), 2)
                ]
            strokes.append((line, 0.004, 0.001))
    return strokes


def _cords(form: LeafForm) -> list[Stroke]:
    """A flat sprig of scale leaves, which forks three times."""
    (count, degrees, half), outline = form.cords, hull(form)
    strokes: list[Stroke] = []

    def grow(foot: Floats, angle: float, length: float, depth: int) -> None:
        ahead = floats([np.cos(angle), np.sin(angle)])
        line = foot + np.linspace(0, length, 8)[:, None] * ahead
        room = np.interp(line[:, 0], [0, *outline[:, 0], 1], [0, *outline[:, 1], 0])
        line = line[np.cumprod((np.abs(line[:, 1]) < room - half) | (depth == 0)) > 0]
        if len(line) > 1:
            strokes.append((line, half * (0.6 if depth == 0 else 0.85), 0.85 * half))
        length *= (len(line) - 1) / 7
        sides = int(count * length) if depth < 2 else 0
        for k in range(sides):
            share, side = (k + 0.9) / (sides + 0.6), 1 - 2 * ((k + (angle < 0)) % 2)
            reach = (0.55 if depth == 0 else 0.42) * length * (1.05 - 0.75 * share) + 0.04
            grow(
                foot + share * length * ahead, angle + side * np.radians(degrees), reach, depth + 1
            )

    grow(np.zeros(2), 0, 0.97, 0)
    return strokes


def _drawn(form: LeafForm, strokes: list[Stroke]) -> Floats:
    """1 on the middle of each stroke, falling to 0 at its edge."""
    image, scale = np.zeros((SIDE, SIDE)), ACROSS * SIDE
    for line, first, last in strokes:
        line = uv_of(form, line) * SIDE
        length, reach = arc_of(line)[-1], int(max(first, last) * scale) + 2
        arc = np.linspace(0, length, int(length / max(0.3 * last * scale, 0.7)) + 2)
        centre, half = (
            points_at(line, arc)[:, None],
            np.linspace(first, last, len(arc))[:, None] * scale,
        )
        if form.cords[0]:  # Each scale bulges.
            half *= 0.78 + 0.22 * (arc[:, None] / (1.9 * last * scale) % 1)
        cell = np.floor(centre) + np.indices((2 * reach + 1,) * 2).reshape(2, -1).T - reach
        value = (1 - np.square(cell + 0.5 - centre).sum(axis=2) / (half + 0.6) ** 2) * np.minimum(
            half, 1
        )
        x, y = cell[value > 0].astype(int).clip(0, SIDE - 1).T
        np.maximum.at(image, (y, x), value[value > 0])
    return image


def _filled(polygon: Floats) -> Floats:
    """The share of each pixel within a polygon, by its winding number along each of many rows."""
    (x0, y0), (x1, y1) = polygon.T, np.roll(polygon, -1, axis=0).T
    rows = (np.arange(2 * SIDE)[:, None] + 0.5) / 2
    row, edge = np.nonzero((rows >= y0) != (rows >= y1))
    x = (x0[edge] + (rows[row, 0] - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]).clip(0, SIDE - 1)
    steps, sign = np.zeros((SIDE, SIDE + 1)), np.sign(y1 - y0)[edge] / 2
    np.add.at(steps, (row // 2, x.astype(int)), sign * (1 - x % 1))
    np.add.at(steps, (row // 2, x.astype(int) + 1), sign * (x % 1))
    return floats(np.abs(steps.cumsum(axis=1)[:, :-1]).clip(0, 1))


def _blurred(image: Floats, pixels: float) -> Floats:
    rows, columns = np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE)
    return floats(
        np.fft.irfft2(
            np.fft.rfft2(image) * np.exp(-2 * (np.pi * pixels) ** 2 * (rows**2 + columns**2))
        )
    )
