"""A bed of soil as real geometry: from above, it is the shadows of its clods that one sees.

It lies just over z = 0, so that it covers a level ground and a crop comes up through it.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats, floats, ints, rotations, singles, starts, unit
from ...base.errors import PlantSimError
from ...base.progress import Progress, Steps
from ...base.randomness import normal, uniform
from ...plant.organs import Shapes
from ...spatial.patches import patches, ripples
from ..wheat.grids import grid_shapes
from .parameters import SoilParameters
from .strips import strips
from .weeds import weeds

MOST_AREA = 16.0  # m²
SOIL_SLOT, LEAF_SLOT, STONE_SLOT = range(3)
_CELL = 0.004  # m
_RIM = 0.05  # m over which the bed sinks to the ground
_FACETS = 9  # planes that cut a lump
_STONES = floats([(0.42, 0.36, 0.3), (0.36, 0.33, 0.3), (0.45, 0.33, 0.23), (0.55, 0.53, 0.5)])
_STRAW = floats([(0.4, 0.28, 0.12), (0.26, 0.14, 0.05), (0.33, 0.27, 0.19), (0.14, 0.08, 0.04)])


class _Grade(NamedTuple):
    """Lumps of one range of sizes."""

    radius: tuple[float, float]  # m
    rings: int
    clods: tuple[float, float]  # per m², on a crust and in rough tilth
    stones: float  # share of all


_GRADES = (
    _Grade((0.0011, 0.003), 4, (9000, 22000), 0.6),
    _Grade((0.003, 0.008), 6, (900, 6000), 0.35),
    _Grade((0.008, 0.021), 12, (25, 300), 0.05),
)


class _Relief(NamedTuple):
    size: Floats  # (2,) m
    height: Floats  # (along X, along Y) m

    def strewn(self, seed: int, purpose: str, density: float) -> Floats:
        """(n, 3) random points on the surface, `density` to a square metre."""
        count = int(density * self.size.prod() + uniform(seed, f"{purpose} count", 0))
        share = uniform(seed, purpose, np.arange(count)[:, None], np.arange(2))
        i, j = ints(share * self.height.shape).T
        return floats(np.column_stack([(share - 0.5) * self.size, self.height[i, j]]))


def soil_bed(soil: SoilParameters, size: Floats) -> Steps[Shapes]:
    """Centred on the origin, `size` (2,) metres across. The shapes are all in that frame."""
    if size.prod() > MOST_AREA:
        raise PlantSimError(f"{size.prod():.3g} m² of soil is over the limit of {MOST_AREA:g}")
    yield Progress("Tilling", 0)
    relief, seed = _relief(soil, size), soil.seed
    earth, rocks = [_surface(relief, soil)], []
    for number, grade in enumerate(_GRADES):
        yield Progress("Tilling", 0.2 + 0.2 * number)
        clods = relief.strewn(seed, f"clods {number}", np.interp(soil.clods, (0, 1), grade.clods))
        # Crumbs gather in some places, and rain levels others.
        gathered = patches(ripples(seed, "crumbs", 0.07), *clods[:, :2].T)
        clods = clods[gathered + normal(seed, "kept", np.arange(len(clods))) > -0.5]
        shade = np.exp(0.14 * normal(seed, f"shade {number}", np.arange(len(clods))))[:, None]
        earth.append(_lumps(clods, grade, 1.15 * shade * soil.soil_colour, 0.13, seed))

        stones = relief.strewn(seed, f"stones {number}", soil.stones * grade.stones)
        dust = uniform(seed, f"dust {number}", np.arange(len(stones)))[:, None]
        rock = _STONES[np.arange(len(stones)) % len(_STONES)]
        coarser = grade._replace(radius=(grade.radius[0] * 1.2, grade.radius[1] * 0.9))
        rocks.append(
            _lumps(stones, coarser, rock + 0.7 * dust * (soil.soil_colour - rock), 0.03, seed + 1)
        )
    yield Progress("Strewing", 0.8)
    earth.append(_straw(relief.strewn(seed, "straw", soil.straw), seed))
    green = weeds(relief.strewn(seed, "weeds", soil.weeds), soil.weed_size, seed)
    slots = [(each, SOIL_SLOT) for each in earth] + [(each, LEAF_SLOT) for each in green]
    slots += [(each, STONE_SLOT) for each in rocks]
    return Shapes.joined([replace(each, slot=np.full_like(each.slot, k)) for each, k in slots])


def _relief(soil: SoilParameters, size: Floats) -> _Relief:
    """White noise, filtered to a spectrum that falls off from lumps some centimetres across."""
    count = ints(np.ceil(size / _CELL) + 1)
    noise = uniform(soil.seed, "relief", *np.ogrid[: count[0], : count[1]]) - 0.5
    x, y = np.fft.fftfreq(count[0], _CELL)[:, None], np.fft.rfftfreq(count[1], _CELL)
    rough = np.fft.irfft2(np.fft.rfft2(noise) / (14**2 + x * x + y * y) ** 0.8, noise.shape)
    height = np.interp(soil.clods, (0, 1), (0.0018, 0.0045)) * (rough / rough.std() + 2.2)
    inward = [np.minimum(np.arange(n), np.arange(n)[::-1]) * _CELL / _RIM for n in count]
    return _Relief(size, height.clip(0) * np.minimum.outer(*inward).clip(0, 1) + 0.0002)


def _surface(relief: _Relief, soil: SoilParameters) -> Shapes:
    axes = (
        np.linspace(-s / 2, s / 2, n) for s, n in zip(relief.size, relief.height.shape, strict=True)
    )
    x, y = np.meshgrid(*axes, indexing="ij")
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1, 1)
    step = x.shape[1]
    # Hollows stay damp, and so darker.
    shade = 0.7 + 0.3 * relief.height / relief.height.mean()
    shade *= 1 + 0.06 * patches(ripples(soil.seed, "damp", 0.12), x, y)
    return Shapes.single(
        np.column_stack([x.ravel(), y.ravel(), relief.height.ravel()]),
        (corner + np.array([[0, step, 1], [step, step + 1, 1]])).reshape(-1, 3),
        colour=np.outer(shade, soil.soil_colour),
    )


def _lumps(centre: Floats, grade: _Grade, colour: ArrayLike, pitting: float, seed: int) -> Shapes:
    """Spheres that random planes have cut, squashed and partly buried."""
    lump, rings, sides = np.arange(len(centre))[:, None], grade.rings, grade.rings + 1
    seed = seed + 1000 * rings
    polar, around = np.meshgrid(
        np.linspace(np.pi - 0.02, 0.02, rings), np.arange(sides) * 2 * np.pi / sides, indexing="ij"
    )
    way = np.stack([np.cos(around), np.sin(around), 1 / np.tan(polar)], axis=-1)
    way = unit(way).reshape(-1, 3)
    reach = np.ones((len(centre), len(way)))
    for facet in range(_FACETS):
        facing = unit(normal(seed, "facet", lump, facet, np.arange(3))) @ way.T
        depth = 0.5 + 0.4 * uniform(seed, "facet depth", lump, facet)
        reach = np.minimum(reach, depth / np.maximum(facing, 1e-9))
    # The first and last rings are the poles, and must close.
    reach *= 1 + pitting * normal(seed, "pits", lump, np.arange(len(way))) * np.sin(polar).ravel()

    least, most = grade.radius
    radius = 1.2 * least * (most / least) ** uniform(seed, "radius", lump) ** 1.5
    axes = radius * np.exp(0.2 * normal(seed, "axes", lump, np.arange(3))) * (1, 1, 0.8)
    turn = rotations((0, 0, 1), 2 * np.pi * uniform(seed, "turn", lump[:, 0]))
    points = (reach[..., None] * way * axes[:, None]) @ turn + centre[:, None]
    points[..., 2] += axes[:, 2:] * (0.8 * uniform(seed, "buried", lump))
    rows = np.zeros(len(centre) * rings)
    shade = singles(np.repeat(colour, rings * sides, axis=0)).reshape(-1, sides, 3)
    start = starts(np.full(len(centre), rings))
    return grid_shapes(start, points.reshape(-1, sides, 3), rows, shade, rows, tube=True)


def _straw(foot: Floats, seed: int) -> Shapes:
    piece = np.arange(len(foot))
    length, width, heading, rise, kind = uniform(seed, "straw shape", np.arange(5)[:, None], piece)
    return strips(
        foot + np.outer(0.002 + 0.012 * rise, (0, 0, 1)),
        heading=2 * np.pi * heading,
        curl=1.2 * normal(seed, "straw curl", piece) * length,
        pitch=(0.25 * rise, -0.2 * rise),
        length=0.012 + 0.13 * length**2,
        half_width=np.outer(0.0005 + 0.0016 * width**2, (0.8, 1, 0.7, 1, 0.9, 0.6, 0.7, 0)),
        colour=_STRAW[ints(kind * len(_STRAW))],
    )
