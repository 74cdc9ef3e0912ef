"""The picture of a canopy's light: leaf area, leaf angle and light by height, and gaps by angle."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..base.arrays import Floats, Singles, floats
from ..light.colours import SCALE
from .axes import DATA, FAINT, FIT, INK, Axes
from .canvas import Canvas, Colour, Font

WIDTH, HEIGHT = 1280, 860
_LEAF, _DAY = (0.25, 0.55, 0.2), (0.5, 0.2, 0.6)
_SOURCES = {"direct": FIT, "diffuse": DATA, "day": _DAY}
_COLUMNS = ((90, 410), (510, 830), (930, 1250))
_UPPER, _LOWER = (130, 470), (590, 790)


def profile(title: str, report: dict[str, Any], font: Font) -> Singles:
    """(HEIGHT, WIDTH, 3) display colours, top row first, from a light report."""
    canvas, left, right = Canvas(WIDTH, HEIGHT, font), _COLUMNS[0][0], _COLUMNS[-1][1]
    canvas.text(title[:80], left, 38, INK, 26, room=right - left)
    canvas.text(summary(report), left, 70, FIT, 21, room=right - left)
    layers = {name: floats([row[name] for row in report["layers"]]) for name in report["layers"][0]}
    edges = np.append(0, layers["top_m"])

    density = layers["lai"] / np.diff(edges)
    axes = _by_height(canvas, 0, edges, 1.05 * density.max() or 1, "Leaf area density (m²/m³)")
    _bars(axes, edges, density)
    axes = _by_height(canvas, 1, edges, 90, "Leaf inclination (°)")
    _bars(axes, edges, np.nan_to_num(layers["leaf_inclination_deg"]))
    axes = _by_height(canvas, 2, edges, 1, "Share not yet intercepted")
    for row, name in enumerate(name for name in _SOURCES if name in report):
        passed = 1 - np.append(np.cumsum(layers[f"{name}_intercepted"][::-1])[::-1], 0)
        axes.plot(passed, edges, _SOURCES[name], 2.4)
        canvas.text(name, axes.left + 10, axes.top + 22 * (row + 1), _SOURCES[name])

    _draw_gaps(canvas, report["gaps"])
    _draw_angles(canvas, report["leaf_angles"])
    _draw_scale(canvas)
    return canvas.pixels


def summary(report: dict[str, Any]) -> str:
    elevation, sky = report["parameters"]["sun_elevation"], report["diffuse"]["intercepted"]
    words = (
        f"{'Endless' if report['endless'] else 'Alone'}, LAI {report['lai']:.2f}, "
        f"cover {report['cover']:.0%}. Intercepts {report['intercepted']:.1%} of the sun at "
        f"{elevation:g}°, {sky:.1%} of the sky"
    )
    day = report.get("day")
    return f"{words}; absorbs {day['absorbed_mj']:.3g} MJ in the day" if day else words


def _by_height(canvas: Canvas, column: int, edges: Floats, most: float, across: str) -> Axes:
    axes = Axes(canvas, *_COLUMNS[column], *_UPPER, (0, most), (0, float(edges[-1])))
    axes.rule(across, "Height (m)", 5)
    return axes


def _bars(axes: Axes, edges: Floats, values: Floats) -> None:
    heights = axes.y(edges)
    for x, bottom, top in zip(axes.x(values), heights, heights[1:], strict=False):
        axes.canvas.box(axes.left + 1, top, x, max(bottom - 2, top), _LEAF)


def _draw_gaps(canvas: Canvas, gaps: list[dict[str, float]]) -> None:
    zenith, gap = floats([[row["zenith_deg"], row["gap_fraction"]] for row in gaps]).T
    axes = Axes(canvas, *_COLUMNS[0], *_LOWER, (0, 80), (0, 1.1 * float(gap.max()) or 1))
    axes.rule("Zenith angle (°)", "Gap fraction", 5)
    axes.plot(zenith, gap, DATA, 2.4)
    for x, y in zip(axes.x(zenith), axes.y(gap), strict=True):
        canvas.box(x - 3, y - 3, x + 3, y + 3, DATA)


def _draw_angles(canvas: Canvas, classes: list[dict[str, float]]) -> None:
    share = floats([row["share"] for row in classes])
    axes = Axes(canvas, *_COLUMNS[1], *_LOWER, (0, 90), (0, 1.1 * float(share.max()) or 1))
    axes.rule("Leaf inclination (°)", "Share of leaf area", 5)
    edges = axes.x(floats(np.linspace(0, 90, len(share) + 1)))
    for left, right, y in zip(edges, edges[1:], axes.y(share), strict=False):
        canvas.box(left + 2, y, right - 1, axes.bottom - 1, _LEAF)


def _draw_scale(canvas: Canvas) -> None:
    (left, right), top = _COLUMNS[2], _LOWER[0]
    canvas.text("Colours of the overlay", left, top - 12, INK, 19)
    stops = np.linspace(left, right, len(SCALE))
    colours: list[Colour] = [colour for _, colour in SCALE]
    for channel, values in enumerate(zip(*colours, strict=True)):
        canvas.pixels[top : top + 36, left:right, channel] = np.interp(
            range(left, right), stops, values
        )
    for x, (value, _) in zip(stops, SCALE, strict=True):
        canvas.text(f"{value:g}", x, top + 58, INK, align=0.5)
    canvas.text("Absorbed by each m² of an organ,", left, top + 92, FAINT)
    canvas.text("over the light on open ground", left, top + 114, FAINT)
