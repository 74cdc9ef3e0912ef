"""The steering law of core/wind/steering.py, in the expressions that Blender runs without Python.

The law is cut into named steps, since an expression holds only 255 characters and every key needs
the same ones. Each step is a custom property of the shape-key datablock, driven by those before it.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.base.arrays import Floats, floats

if TYPE_CHECKING:
    from ...core.encode.wind.baking import WindBake
    from ...core.encode.wind.branch_motion import BranchMotion

# Seconds of delay for each metre along X and Y of the world, which give copies their own phase.
DELAY = (0.37, 0.23)
_SECONDS = "(frame-1)*fps_base/fps"


class Curve(NamedTuple):
    """A step that is a cubic curve of another. Without slopes, it is straight between knots."""

    of: str
    knots: Floats
    values: Floats
    slopes: Floats | None = None


class Formulas(NamedTuple):
    """Named steps, then the shape keys' names and values in the bake's order.

    From the scene come the plant's X axis (ax, ay, az), its Y axis b and its place p, the Wind
    object's Y axis w, its `speed`, and the frame rate.
    """

    steps: dict[str, float | str | Curve]
    keys: dict[str, str]


def formulas_of(bake: WindBake | BranchMotion) -> Formulas:
    from ...core.encode.wind.baking import WindBake

    if isinstance(bake, WindBake):
        return Formulas({"spread": 1.0, **_steps(bake), **_curves(bake)}, _keys(bake))
    drag = f"pow(max(speed,0)/{bake.speed:.9g},{bake.power:.9g})"
    gain = f"{drag}/(1+{bake.levelling:.9g}*({drag}-1))"
    return _tones(gain, bake.frequency)


def trembling(frequency: float) -> Formulas:
    """For a shoot's own two keys."""
    from ...core.encode.wind.flutter import HALF_SPEED

    return _tones(f"max(speed,0)/(max(speed,0)+{HALF_SPEED})", floats([frequency]))


def _tones(gain: str, frequencies: Floats) -> Formulas:
    tones = {
        f"Tone {tone + 1} {wave}": f"gain*{wave}({2 * math.pi * frequency:.12g}*time)"
        for tone, frequency in enumerate(frequencies)
        for wave in ("cos", "sin")
    }
    return Formulas({"time": _SECONDS, "gain": gain}, tones)


def _steps(bake: WindBake) -> dict[str, str]:
    from ...core.encode.wind.steering import EARLINESS

    law, period = bake.steering, bake.gust.period
    east, north = math.cos(math.radians(law.direction)), math.sin(math.radians(law.direction))
    lengths = "max(sqrt((wx*wx+wy*wy)*({0}x*{0}x+{0}y*{0}y+{0}z*{0}z)),1e-20)"
    to_lean = f"max((1+{law.pliancy:.9g}*size)*{law.full_lean:.9g},size)"
    to_early = f"{1 + EARLINESS}/(1+{EARLINESS}*sqrt(x*x+y*y))"
    return {
        "time": f"{_SECONDS}-spread*({DELAY[0]}*px+{DELAY[1]}*py)",
        "sample": f"(time/{period:.12g}-floor(time/{period:.12g}))*{bake.gust.samples}",
        "east": f"(ax*wy-ay*wx)/{lengths.format('a')}",
        "north": f"(bx*wy-by*wx)/{lengths.format('b')}",
        "felt": f"clamp(speed,0,{law.knots[-1]:.9g})",
        "drag": f"pow(felt/{law.speed:.9g},2)*pow((felt*felt+{law.onset**2:.9g})"
        f"/{law.speed**2 + law.onset**2:.9g},{law.streamlining / 2:.9g})",
        "growth": f"drag*{1 + law.pliancy:.9g}/(1+{law.pliancy:.9g}*drag)",
        "swell": f"{law.storm_swell:.9g}+{1 - law.storm_swell:.9g}/max(growth,1)",
        "along": "drag*(1+swell*gust)",
        "across": "drag*swell*veer",
        "size": "sqrt(along*along+across*across)",
        "x": f"(east*along-north*across)/{to_lean}",
        "y": f"(north*along+east*across)/{to_lean}",
        "u": f"x*{to_early}",
        "v": f"y*{to_early}",
        "turned": f"sqrt(pow(east-({east:.9g}),2)+pow(north-({north:.9g}),2))/2",
        "gain": "growth/max(ahead+turned*(behind-ahead),1)",
    }


def _curves(bake: WindBake) -> dict[str, Curve]:
    law, samples = bake.steering, floats(np.arange(bake.gust.samples + 1))
    names = ["gust", "veer", *(f"wave{index}" for index in range(1, len(bake.sway_shapes)))]
    values = np.hstack([bake.gust.values, bake.sway.values]).T
    slopes = np.hstack([bake.gust.slopes, bake.sway.slopes]).T
    return {
        "ahead": Curve("felt", law.knots, law.restraint[0]),
        "behind": Curve("felt", law.knots, law.restraint[1]),
    } | {name: Curve("sample", samples, values[i], slopes[i]) for i, name in enumerate(names)}


def _keys(bake: WindBake) -> dict[str, str]:
    """Each shape key's name and value, in the bake's order."""
    from ...core.encode.wind.flutter import CALMEST, HALF_SPEED, WILDEST
    from ...core.encode.wind.steering import LEAN_TERMS

    values = {f"Lean {term}": "*".join(term) for term in LEAN_TERMS}
    values["Mean"] = "gain*(1-turned)"
    for index in range(1, len(bake.sway_shapes)):
        values[f"Sway {index}"] = f"gain*wave{index}"
    size = f"felt/(felt+{HALF_SPEED})*clamp(1+gust/2,{CALMEST},{WILDEST})"
    for tone, frequency in enumerate(bake.flutter.frequency if bake.flutter else ()):
        rate = 2 * math.pi * frequency * bake.gust.period / bake.gust.samples
        for wave in ("cos", "sin"):
            values[f"Flutter {tone + 1} {wave}"] = f"{size}*{wave}({rate:.12g}*sample)"
    return values
