"""The shapes of ears: two ranks of spikelets, each a fan of florets between two glumes.

An ear has more vertices than the rest of its shoot, so a plot shares a small pool of ear shapes,
each used at many sizes and turns. While an ear comes out of the flag sheath, only the spikelets
that are wholly out are meshed. In an ear's frame the rachis runs up Z and the ranks face ±X.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats, Ints, floats, ints, owners, singles, starts, unit
from ...plant.organs import Shapes
from . import colours
from .cultivar import Cultivar
from .ears import SEGMENTS, SPIKELET_LENGTH, Ears, ear_fading, rachis_step, spikelet_count
from .grids import EAR_SLOT
from .shoots import RandomDraws, Shoots

# Curves against °Cd after the flag leaf's collar.
_PLUMPNESS = ((150, 340, 750), (0.8, 0.94, 1.14))
_AWN_SPREAD = ((150, 340, 900), (0.22, 0.45, 0.62))
_ANTHERS_OUT = ((270, 330, 370, 440), (0, 0.55, 0.55, 0))  # share of the florets
_WIDTH = 0.0128  # m, of the ear that the husks below make at a plumpness of 1
_RAGGED = 1.3
_X = floats([1, 0, 0])


class _Husk(NamedTuple):
    """A floret or glume, placed in its spikelet. Sizes are in spikelet lengths."""

    fan: float  # rad sideways from the spikelet's axis
    rise: float  # of its base along that axis
    out: float  # of its base, away from the rachis
    length: float
    radius: float
    awn: float  # share of the full awn
    shade: float


_FLORETS = (
    _Husk(-0.36, 0.06, 0.0, 1.04, 0.145, 1.0, 1.0),
    _Husk(0.36, 0.09, 0.0, 1.04, 0.145, 0.9, 1.0),
    _Husk(0.0, 0.26, 0.05, 0.86, 0.135, 0.0, 1.08),
)
_GLUMES = (
    _Husk(-0.54, -0.02, 0.02, 0.86, 0.13, 0.0, 0.88),
    _Husk(0.54, -0.02, 0.02, 0.86, 0.13, 0.0, 0.88),
)
_WHOLE_SPIKELET = (_Husk(0.0, 0.0, 0.0, 1.15, 0.34, 1.0, 1.0),)
_HUSK_PROFILE = ((0, 0.1, 0.25, 0.42, 0.64, 0.87, 1), (0, 0.68, 0.97, 1, 0.84, 0.3, 0))
_HUSK_BRIGHTNESS = ((0, 0.3, 0.7, 1), (0.7, 0.88, 1.12, 1.55))


class _Detail(NamedTuple):
    below: float  # m. This level serves tolerances below this.
    husks: tuple[_Husk, ...]
    sides: int
    rings: tuple[float, ...]  # shares of a husk's length


_DETAILS = (
    _Detail(0.00025, _FLORETS + _GLUMES, 7, (0.1, 0.3, 0.52, 0.72, 0.87)),
    _Detail(0.001, _FLORETS + _GLUMES, 4, (0.25, 0.6)),
    _Detail(0.003, _FLORETS, 4, (0.42,)),
    _Detail(np.inf, _WHOLE_SPIKELET, 4, (0.45,)),
)


class _Spikelets(NamedTuple):
    """Those of all shapes in the pool, end to end."""

    shape: Ints
    chance: RandomDraws
    height: Floats  # 0 for an ear's first spikelet and 1 for its last
    since_flag: Floats  # °Cd
    foot: Floats  # (spikelets, 3) m
    outward: Floats  # (spikelets, 3)


class _Husks(NamedTuple):
    """Arrays are (spikelets, husks, ...)."""

    chance: RandomDraws
    base: Floats
    reach: Floats  # from base to tip
    radius: Floats
    colour: Floats


class _Spindles(NamedTuple):
    """Closed bodies, each pointed at both ends, that share one pattern of triangles."""

    shape: Ints  # (bodies,)
    vertices: Floats  # (bodies, vertices, 3)
    colour: Floats
    triangles: Ints  # (triangles, 3)
    uv: Floats  # (triangles, 3, 2)
    is_awn: bool = False


def ear_shapes(
    cultivar: Cultivar, shoots: Shoots, ears: Ears, tolerance: float
) -> tuple[Shapes, Ints]:
    """The pool, and each ear's place in it."""
    if not len(ears):
        return Shapes.none(), ints([])
    kinds, index = np.unique(np.stack([ears.variant, ears.hidden]), axis=1, return_inverse=True)
    variant, hidden = kinds
    pool = RandomDraws(shoots.chance.seed, variant.astype(np.int64), shoots.chance.variation)
    since_flag = shoots.time - cultivar.flag_time + pool.around("ear ripeness", 22)
    count = spikelet_count(cultivar, variant, pool.variation)
    # Spikelets stray from their ranks more in a ragged crop.
    pool = replace(pool, variation=pool.variation * (1 + _RAGGED * cultivar.raggedness))
    spikelets = _spikelets(pool, count, hidden, since_flag, rachis_step(cultivar))

    detail = next(level for level in _DETAILS if tolerance < level.below)
    husks = _husks(spikelets, detail.husks, cultivar.ear_width)
    rachis_length = (count - 1 - hidden) * rachis_step(cultivar)
    parts = [
        _rachises(rachis_length, cultivar.peduncle_width / 2, since_flag),
        _husk_bodies(spikelets, husks, detail),
    ]
    if cultivar.awn_length:
        parts.append(_awns(spikelets, husks, detail.husks, cultivar)._replace(is_awn=True))
    if len(detail.husks) > len(_FLORETS):
        parts.append(_anthers(spikelets, husks))
    return _merged(parts, rachis_length + SPIKELET_LENGTH), ints(index.ravel())


def _spikelets(
    pool: RandomDraws, count: Ints, hidden: Ints, since_flag: Floats, step: float
) -> _Spikelets:
    start = starts(count - hidden)
    shape = owners(start)
    shown = np.arange(start[-1]) - start[shape]
    index = shown + hidden[shape]
    chance = pool.split(count.max())[shape, index]
    height = index / (count[shape] - 1)
    # The last spikelet stands on the axis, turned by a quarter.
    turn = np.pi * (index + 0.5 * (height == 1)) + chance.around("spikelet turn", 0.09)
    turn += height * pool.around("rachis twist", 0.2)[shape]
    outward = np.stack([np.cos(turn), np.sin(turn), 0 * turn], axis=1)
    foot = outward * np.where(height == 1, 0, 0.0009)[:, None]
    foot[:, 2] = shown * step + 0.0008
    return _Spikelets(shape, chance, height, since_flag[shape], foot, outward)


def _husks(spikelets: _Spikelets, pattern: tuple[_Husk, ...], ear_width: float) -> _Husks:
    husk = _Husk(*floats(pattern).T)
    chance, outward = spikelets.chance.split(len(pattern)), spikelets.outward
    size = SPIKELET_LENGTH * np.interp(spikelets.height, [0, 0.2, 0.55, 1], [0.7, 1.02, 1.04, 0.82])
    plump = np.interp(spikelets.since_flag, *_PLUMPNESS) * ear_width / _WIDTH
    splay = (0.3 * plump + spikelets.chance.around("splay", 0.035)) * (spikelets.height < 1)
    axis = outward * np.sin(splay)[:, None] + np.outer(np.cos(splay), [0, 0, 1])
    fan = (np.outer(plump, husk.fan) + chance.around("husk fan", 0.04))[..., None]
    heading = axis[:, None] * np.cos(fan) + np.cross([0, 0, 1], outward)[:, None] * np.sin(fan)
    offset = np.multiply.outer(axis, husk.rise) + np.multiply.outer(outward, husk.out)
    fading = ear_fading(spikelets.since_flag)[:, None] + chance.around("husk ripeness", 0.04)
    shade = husk.shade * chance.factor("husk shade", 0.06)
    return _Husks(
        chance=chance,
        base=spikelets.foot[:, None] + size[:, None, None] * offset.transpose(0, 2, 1),
        reach=heading * np.outer(size, husk.length)[..., None],
        radius=np.outer(size * plump, husk.radius),
        colour=colours.faded(colours.EAR, fading) * shade[..., None],
    )


def _husk_bodies(spikelets: _Spikelets, husks: _Husks, detail: _Detail) -> _Spindles:
    rings = floats([0, *detail.rings, 1])
    # A polygon inside the true section would make a coarse ear thinner than a fine one.
    girth = np.interp(rings, *_HUSK_PROFILE) / np.sqrt(np.sinc(2 / detail.sides))
    return _spindles(
        spikelets.shape[:, None],
        husks.base[..., None, :] + husks.reach[..., None, :] * rings[:, None],
        husks.radius[..., None] * girth,
        husks.colour[..., None, :] * np.interp(rings, *_HUSK_BRIGHTNESS)[:, None],
        detail.sides,
        keel=spikelets.outward[:, None],
    )


def _rachises(length: Floats, radius: float, since_flag: Floats) -> _Spindles:
    height = floats([0.00005, 0.0001, 0.0004, 0.001, 0.003]) + np.outer(length, [0, 0, 0, 1, 1])
    return _spindles(
        np.arange(len(length)),
        np.multiply.outer(height, [0, 0, 1]),
        radius * floats([0, 1, 1.05, 0.65, 0]),
        1.2 * colours.faded(colours.STALK, ear_fading(since_flag))[:, None],
        sides=6,
    )


def _awns(
    spikelets: _Spikelets, husks: _Husks, pattern: tuple[_Husk, ...], cultivar: Cultivar
) -> _Spindles:
    longest = cultivar.awn_length
    share = floats([husk.awn for husk in pattern])
    awned = np.flatnonzero(share)
    chance = husks.chance[:, awned]
    # A short awn is a tip awn: only the top of the ear has it at full length.
    lowest = np.interp(longest, [0.025, 0.06], [0.1, 0.55])
    length = longest * (lowest + (1 - lowest) * spikelets.height ** (3.4 - 5 * lowest))
    length = np.outer(length, share[awned]) * chance.factor("awn", 0.12)

    jitter = np.stack([chance.around(f"awn {axis}", 0.09) for axis in "xy"], axis=-1)
    spread = np.interp(spikelets.since_flag, *_AWN_SPREAD)[:, None, None] * cultivar.awn_spread
    direction = unit(husks.reach[:, awned])
    direction[..., :2] = (0.8 * direction[..., :2] + jitter) * spread
    station = floats([0, 0.04, 0.5, 1])[:, None]
    path = unit(direction)[..., None, :] * (station + station**2 * [0.25, 0.25, 0])
    bent = np.stack([chance.around(f"awn bend {axis}", 0.06) for axis in "xyz"], axis=-1)
    path = path + cultivar.raggedness * bent[..., None, :] * (station == 1)
    tips = (husks.base + 0.9 * husks.reach)[:, awned]
    return _spindles(
        spikelets.shape[:, None],
        tips[..., None, :] + path * length[..., None, None],
        floats([0, 0.00032, 0.0002, 0]),
        1.45 * husks.colour[:, awned, None],
        sides=3,
    )


def _anthers(spikelets: _Spikelets, husks: _Husks) -> _Spindles:
    """Flowering starts in the middle of an ear, at the two outer florets of each spikelet."""
    share = np.interp(spikelets.since_flag, *_ANTHERS_OUT) * np.sin(np.pi * spikelets.height)
    spikelet, floret = np.nonzero(husks.chance[:, :2].uniform("anther") < share[:, None])
    outward = spikelets.outward[spikelet]
    lip = (husks.base + 0.8 * husks.reach)[spikelet, floret] + 0.002 * outward
    swing = husks.chance[spikelet, floret].uniform("anther swing")[:, None]
    hang = unit(outward * swing + [0, 0, -0.6])
    centre = lip[:, None] + hang[:, None] * floats([0, 0.002, 0.004])[:, None]
    radius = floats([0, 0.0006, 0])
    return _spindles(spikelets.shape[spikelet], centre, radius, colours.ANTHER, 3, keel=outward)


def _spindles(
    shape: ArrayLike,
    centre: Floats,
    radius: Floats,
    colour: ArrayLike,
    sides: int,
    keel: Floats = _X,
) -> _Spindles:
    """Bodies around the paths `centre` (..., stations, 3), each with one edge towards `keel`."""
    stations = centre.shape[-2]
    heading = unit(centre[..., -1, :] - centre[..., 0, :])
    second = unit(np.cross(heading, keel))
    first = np.cross(second, heading)
    angle = 2 * np.pi * np.arange(sides) / sides
    station = np.concatenate([[0], np.repeat(np.arange(1, stations - 1), sides), [stations - 1]])
    around = np.concatenate([[0], np.tile(angle, stations - 2), [0]])[:, None]
    spoke = first[..., None, :] * np.cos(around) + second[..., None, :] * np.sin(around)
    vertices = centre[..., station, :] + spoke * radius[..., station, None]

    # A full grid of (side, station) corners, less the triangles that collapse at the two points.
    corner = floats([[[0, 0], [1, 0], [0, 1]], [[1, 0], [1, 1], [0, 1]]])
    cells = np.stack(np.meshgrid(np.arange(sides), np.arange(stations - 1)), axis=-1)
    grid = (cells.reshape(-1, 1, 1, 2) + corner).reshape(-1, 3, 2)
    index = np.clip(1 + (grid[..., 1] - 1) * sides + grid[..., 0] % sides, 0, len(station) - 1)
    whole = (index != np.roll(index, 1, axis=1)).all(axis=1)
    return _Spindles(
        ints(np.broadcast_to(shape, centre.shape[:-2]).ravel()),
        vertices.reshape(-1, len(station), 3),
        np.broadcast_to(colour, centre.shape)[..., station, :].reshape(-1, len(station), 3),
        ints(index[whole]),
        grid[whole] / [sides, stations - 1],
    )


def _merged(parts: list[_Spindles], length: Floats) -> Shapes:
    """The pool. Within a shape the parts follow each other, each from the bottom up."""
    vertices, colour, triangles, uv, sizes, awn = [], [], [], [], [], []
    for shape in range(len(length)):
        used = faces = 0
        for part in parts:
            first, end = np.searchsorted(part.shape, [shape, shape + 1])
            bodies, each = end - first, part.vertices.shape[1]
            vertices.append(part.vertices[first:end].reshape(-1, 3))
            colour.append(part.colour[first:end].reshape(-1, 3))
            awn.append(np.full(bodies * each, part.is_awn))
            offsets = used + each * np.arange(bodies)
            triangles.append((part.triangles + offsets[:, None, None]).reshape(-1, 3))
            uv.append(np.tile(singles(part.uv), (bodies, 1, 1)))
            used, faces = used + bodies * each, faces + bodies * len(part.triangles)
        sizes.append((used, faces))
    vertex_start, triangle_start = (starts(counts) for counts in zip(*sizes, strict=True))
    points = np.concatenate(vertices)
    return Shapes(
        vertex_start=vertex_start,
        triangle_start=triangle_start,
        instanced=np.zeros(len(length), dtype=bool),
        vertices=points,
        along=SEGMENTS * np.clip(points[:, 2] / length[owners(vertex_start)], 0, 1),
        colour=singles(np.minimum(np.concatenate(colour), 0.72)),
        triangles=ints(np.concatenate(triangles)),
        uv=np.concatenate(uv),
        slot=np.full(triangle_start[-1], EAR_SLOT, np.int32),
        part=ints(np.concatenate(awn)),
    )
