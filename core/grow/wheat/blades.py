"""Blades: from measured midribs and outlines to NURBS control nets, and on to triangles.

In a blade's frame the origin is on the stem's axis at the collar, Z runs up the stem and X points
outward. The midrib lies in the XZ plane. A blade starts as an arc around its sheath, just clear of
it, and its midrib keeps outside a cone that holds the rest of the shoot. So it can be turned about
the stem by any angle without touching it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, owners
from ...plant.organs import Shapes
from . import colours, nurbs
from .axes import ShootAxes
from .cultivar import Cultivar, broken_line, thermal_time_of
from .ears import Ears
from .grids import grid_shapes
from .parameters import WheatParameters
from .phytomers import PERSISTENT_BLADES, Phytomers
from .shoots import RandomDraws
from .tubes import Tubes

SEGMENTS = 6  # of the skeleton, along a midrib
_CLEARANCE = 0.00045  # m between a blade and its sheath
_OVERLAP = 0.001  # m that a blade starts below the sheath's mouth, so that no gap shows
_UNWRAP_LENGTH = 0.009  # m over which a blade loses 63% of its curl around the stem
_WIDEST_WRAP = np.radians(75)  # from the midrib to each edge
_LEAST_ANGLE = np.radians(6)  # between a midrib and any part of its shoot
_SHRIVELLING = ((0.5, 1, 2.6), (1, 0.66, 0.3))  # fading, and the share of the green width left
_DRY_CURL = 1.0  # rad by which each half of a dead blade rolls in
_ROW_SHARE = 0.6  # of the tolerance; the strips' own error, across the blade, takes the rest
_FRONT = 0.55  # span of `ageing` in which the tissue at one point goes from green to dead
_SWERVE = 0.11  # of its length, the standard deviation of a tip in the most ragged crop
_PERCENTILES = np.linspace(0.05, 0.95, 7)


@dataclass(frozen=True, eq=False)
class Blades:
    """One row for each blade."""

    sheath: Ints  # its row in the tubes
    strips: int  # of faces, from edge to edge
    chance: RandomDraws
    origin: Floats
    rotation: Floats
    net: Floats  # (blades, 14, 5, 4) homogeneous control points
    fading: Floats  # (blades, 14) at each control row
    length: Floats  # m
    width: Floats  # m, when green
    area: Floats  # m²
    green: Floats  # share of the area

    def __len__(self) -> int:
        return len(self.sheath)


def bladed_sheaths(phytomers: Phytomers, tubes: Tubes) -> Ints:
    """The rows of the tubes that still carry their blade."""
    sheaths = np.flatnonzero(tubes.is_sheath)
    return ints(sheaths[phytomers.has_blade[tubes.shoot[sheaths], tubes.rank[sheaths] - 1]])


def shape_blades(
    sheath: Ints,
    parameters: WheatParameters,
    cultivar: Cultivar,
    phytomers: Phytomers,
    tubes: Tubes,
    ears: Ears,
    axes: ShootAxes,
) -> Blades:
    shoot, collar = tubes.shoot[sheath], tubes.top[sheath]
    at = (shoot, tubes.rank[sheath] - 1)
    chance, emerged, ageing = phytomers.chance[at], phytomers.emerged[at], phytomers.ageing[at]
    kind = np.minimum(phytomers.from_top[at], len(cultivar.outline)) - 1
    length, width = phytomers.final.blade_length[at] * emerged, phytomers.final.blade_width[at]
    origin, rotation = (
        axes.position(shoot, collar),
        axes.frame(shoot, collar, phytomers.azimuth[at]),
    )

    fading = _fading(ageing, emerged, chance)
    dry = np.clip(2 * fading - 1, 0, 1)
    half_width = _outline(cultivar.outline[kind], emerged) * width[:, None] / 2
    # Top blades dry in the sun and keep their width; lower ones go on to rot.
    shrunk = np.minimum(
        fading, np.where(phytomers.from_top[at] <= PERSISTENT_BLADES, 1, np.inf)[:, None]
    )
    half_width *= np.interp(shrunk, *_SHRIVELLING)

    strips = _strips(parameters, cultivar)
    wrap_radius = (_collar_radius(tubes, sheath) + _CLEARANCE) / np.cos(_WIDEST_WRAP / strips)
    half_width[:, 0] = np.minimum(half_width[:, 0], _WIDEST_WRAP * wrap_radius)
    half_width[:, 1] = (half_width[:, 0] + half_width[:, 1]) / 2

    angle = _midrib_angles(parameters, cultivar, kind, emerged, ageing, chance)
    above, below = _cones(cultivar, tubes, ears, axes, sheath, length)
    angle = np.clip(angle, above[:, None], np.pi - below[:, None])
    floor = 0.002 + 0.007 * chance.uniform("lying height")
    midrib, angle = _midrib(angle, length, wrap_radius, origin[:, 2] - floor, rotation[:, 2])

    wrapped = np.exp(-nurbs.STATIONS * length[:, None] / _UNWRAP_LENGTH)
    fold, curl, twist = _posture(parameters, emerged, length, dry, chance)
    curl += wrapped * (np.minimum(half_width / wrap_radius[:, None], _WIDEST_WRAP) - curl)
    net = _net(midrib, angle, half_width, fold * (1 - wrapped), curl, twist)
    # A ragged blade swerves, and more so once it is dry.
    swerve = chance.around("swerve", _SWERVE * parameters.raggedness) * length * (1 + dry[:, -1])
    net[..., 1] += np.outer(swerve * emerged, nurbs.STATIONS**2.5)[..., None] * net[..., 3]
    _lift_off_ground(net, origin[:, 2] - floor / 4, rotation[:, 2])

    areas = 2 * half_width * nurbs.SHARES * length[:, None]
    alive = np.clip(0.5 + 8 * (colours.GREEN_UNTIL - fading), 0, 1)
    return Blades(
        sheath=sheath,
        strips=strips,
        chance=chance,
        origin=origin,
        rotation=rotation,
        net=net,
        fading=fading,
        length=length,
        width=width,
        area=areas.sum(axis=1),
        green=(areas * alive).sum(axis=1) / areas.sum(axis=1),
    )


def blade_shapes(blades: Blades, tolerance: float) -> Shapes:
    start, u, weights, points = nurbs.tessellate(blades.net, blades.strips, _ROW_SHARE * tolerance)
    blade = owners(start)
    fading = (weights * blades.fading[blade]).sum(axis=1)
    # The margins yellow first, and the midrib last.
    margin = np.abs(np.linspace(-1, 1, blades.strips + 1)) - 0.5
    fading = fading[:, None] + 0.5 * margin * np.clip(fading * (1 - fading), 0, 1)[:, None]
    collar = np.clip(1 - u * blades.length[blade] / 0.004, 0, 1)[:, None]
    colour = colours.faded(colours.BLADE, fading)
    colour = colours.blended(colour, colours.COLLAR, 0.7 * collar * np.clip(1 - fading, 0, 1))
    return grid_shapes(start, points, u * SEGMENTS, colour, u, tube=False)


def midrib_nodes(blades: Blades) -> Floats:
    """(blades, SEGMENTS + 1, 3) in the plot's space."""
    local = nurbs.surface(blades.net, np.linspace(0, 1, SEGMENTS + 1), [0.5])[:, :, 0]
    return floats(blades.origin[:, None] + local @ blades.rotation.transpose(0, 2, 1))


def _strips(parameters: WheatParameters, cultivar: Cultivar) -> int:
    """An arc of length h that turns by ψ lies hψ/8n² from its n chords: half the tolerance here."""
    half_width = cultivar.measured[0].blade_width.max() * parameters.leaf_size / 2
    half_width *= parameters.leaf_width
    return 2 * int(np.ceil(np.sqrt(half_width * _DRY_CURL / (4 * parameters.tolerance))))


def _fading(ageing: Floats, emerged: Floats, chance: RandomDraws) -> Floats:
    """(blades, 14) a front that runs from the tip to the collar as `ageing` goes from 0 to 1."""
    front = (ageing[:, None] - (1 - _FRONT) * (1 - nurbs.STATIONS)) / _FRONT
    immaturity = np.maximum(1 - emerged, np.clip(-1.2 - ageing, 0, 1.5) * 0.2)[:, None]
    dead_for = np.maximum(ageing - 1, 0)[:, None] * chance.factor("bleaching", 0.4)[:, None]
    return floats(np.where(front > 0, np.minimum(front, 1) + dead_for, -immaturity))


def _outline(full: Floats, emerged: Floats) -> Floats:
    """(blades, 14) relative widths. What shows of a growing blade is its far end."""
    station = 1 - emerged[:, None] * (1 - nurbs.STATIONS)
    return _interpolate_rows(full, np.interp(station, nurbs.STATIONS, np.arange(full.shape[1])))


def _interpolate_rows(table: Floats, index: Floats) -> Floats:
    """Each row of `table` at the fractional columns in the same row of `index`."""
    low = np.minimum(index.astype(np.int64), table.shape[1] - 2)
    first, second = np.take_along_axis(table, low, 1), np.take_along_axis(table, low + 1, 1)
    return floats(first + (index - low) * (second - first))


def _midrib_angles(
    parameters: WheatParameters,
    cultivar: Cultivar,
    kind: Ints,
    emerged: Floats,
    ageing: Floats,
    chance: RandomDraws,
) -> Floats:
    """(blades, 13) radians from the stem, of each leg of the midrib's control polygon."""

    def sample(percentiles: Floats, purpose: str) -> Floats:
        column = np.interp(chance.quantile(purpose), _PERCENTILES, np.arange(len(_PERCENTILES)))
        return _interpolate_rows(percentiles[kind], column[:, None])

    opened = emerged[:, None] ** 3
    season = thermal_time_of(parameters, cultivar) / cultivar.flag_time
    spread = broken_line(cultivar.rosette, season) * (0.4 + 1.2 * chance.quantile("spread"))
    added = np.radians(parameters.leaf_angle + spread[:, None])
    insertion = (sample(cultivar.insertion, "insertion") + added) * opened
    arch = sample(cultivar.arch, "arch") * parameters.leaf_arch * opened
    knee = sample(cultivar.knee, "knee")
    softness = 0.13 + 0.3 * chance.quantile("softness")[:, None] ** 4

    # A dying blade sinks at the collar and hangs from a knee near it.
    wilt = np.clip((ageing[:, None] - 0.45) / 0.75, 0, 1)
    insertion += wilt * (np.radians(35 + 60 * chance.quantile("sinking"))[:, None] - insertion)
    hanging = np.radians(135 + 45 * chance.quantile("hanging"))[:, None]
    arch += wilt * (hanging - insertion - arch)
    knee += wilt * (0.45 * knee - knee)

    middle = (nurbs.STATIONS[1:] + nurbs.STATIONS[:-1]) / 2
    step = np.tanh((np.concatenate([[0], middle, [1]]) - knee) / softness)
    turned = (step[:, 1:-1] - step[:, :1]) / (step[:, -1:] - step[:, :1])
    crumple = np.maximum(wilt, 0.35 * parameters.raggedness * opened)
    crumple = crumple * chance.split(len(middle)).around("crumple", 0.2) * np.minimum(4 * middle, 1)
    return floats(insertion + arch * turned + crumple)


def _collar_radius(tubes: Tubes, sheath: Ints) -> Floats:
    """m, the largest radius at each sheath's mouth and just above it."""
    above = (sheath + 1) % len(tubes)
    return floats(np.maximum(tubes.mouth[sheath], tubes.radius[above] * ~tubes.grounded[above]))


def _cones(
    cultivar: Cultivar, tubes: Tubes, ears: Ears, axes: ShootAxes, sheath: Ints, length: Floats
) -> tuple[Floats, Floats]:
    """Half-angles of the cones, up and down from each collar, that hold the shoot within reach."""
    shoot, collar = tubes.shoot[sheath][:, None], tubes.top[sheath][:, None]
    reach = length[:, None] * floats([-1, -0.5, 0.15, 0.3, 0.6, 1])
    distance = np.clip(collar + reach, 0, axes.length[shoot] + cultivar.awn_length)
    within = np.minimum(distance, axes.length[shoot])
    offset = axes.position(shoot, within) - axes.position(shoot, collar)
    offset += axes.tangent(shoot, within) * (distance - within)[..., None]
    aside = np.linalg.norm(np.cross(offset, axes.tangent(shoot, collar)), axis=-1)

    ear_base = np.full(len(axes.length), np.inf)
    ear_base[ears.shoot] = ears.base
    boot = np.bincount(tubes.shoot, tubes.boot * tubes.radius, len(ear_base))[shoot]
    past = distance - ear_base[shoot]
    ear = cultivar.ear_width / 2 + np.clip(0.45 * past, 0, 0.6 * cultivar.awn_length)
    aside += np.where(past > -0.2 * length[:, None], ear, boot)
    angle = _LEAST_ANGLE + np.arctan2(aside, np.maximum(np.abs(distance - collar), 0.005))
    angle = np.minimum(angle, np.radians(75))
    return angle[:, 2:].max(axis=1), angle[:, :2].max(axis=1)


def _midrib(
    angle: Floats, length: Floats, start: Floats, headroom: Floats, up: Floats
) -> tuple[Floats, Floats]:
    """Control points (blades, 14, 3) and the angles used, which level out above the ground.

    `headroom` is the collar's height above the lowest that the midrib may go, and `up` the
    vertical in the blade's frame.
    """
    angle = angle.copy()
    legs = np.diff(nurbs.STATIONS) * length[:, None]
    zenith, slope = np.arctan2(up[:, 0], up[:, 2]), np.hypot(up[:, 0], up[:, 2])
    height = headroom + up[:, 0] * start
    for leg in range(legs.shape[1]):
        descent = np.clip(0.7 * height / (slope * legs[:, leg]), 0, 1)
        angle[:, leg] = np.minimum(angle[:, leg], zenith + np.arccos(-descent))
        height += legs[:, leg] * slope * np.cos(angle[:, leg] - zenith)

    steps = legs[..., None] * np.stack([np.sin(angle), 0 * angle, np.cos(angle)], axis=-1)
    points = np.pad(steps, ((0, 0), (1, 0), (0, 0))).cumsum(axis=1)
    # A spline cuts the corners of its polygon; give it back the length that it loses.
    curve = nurbs.along(np.linspace(0, 1, 41)) @ points
    points *= (length / np.linalg.norm(np.diff(curve, axis=1), axis=-1).sum(axis=1))[:, None, None]
    points[..., 0] += start[:, None]
    points[..., 2] -= _OVERLAP
    return points, angle


def _posture(
    parameters: WheatParameters, emerged: Floats, length: Floats, dry: Floats, chance: RandomDraws
) -> tuple[Floats, Floats, Floats]:
    """(blades, 14) radians: each half's rise at the midrib, its curl beyond that, and the twist."""
    station = nurbs.STATIONS
    rolled = (1 - emerged[:, None]) ** 0.7 * (1 - 0.4 * station)
    fold = (0.5 - 0.3 * station) * chance.factor("fold", 0.25)[:, None] * (1 - rolled)
    curl = -0.4 * (1 - rolled) + 1.3 * rolled
    curl = curl + dry * (_DRY_CURL - curl)

    # Most wheat blades twist the same way, and a short one twists less.
    handedness = np.where(chance.quantile("handedness") < 0.8, 1, -1)
    green_twist = np.radians(parameters.leaf_twist) * 2 * chance.quantile("twist") * emerged**2
    dry_twist = dry.mean(axis=1) * (1 + 4 * chance.quantile("wringing"))
    total = handedness * (green_twist + dry_twist) * np.minimum(length / 0.16, 1.3)
    return fold, curl, total[:, None] * np.clip((station - 0.12) / 0.88, 0, 1) ** 1.5


def _net(
    midrib: Floats, angle: Floats, half_width: Floats, fold: Floats, curl: Floats, twist: Floats
) -> Floats:
    """Each half of a row is a circular arc that leaves the midrib at `fold` and turns by `curl`."""
    pitch = np.concatenate([0 * angle[:, :1], (angle[:, 1:] + angle[:, :-1]) / 2, angle[:, -1:]], 1)
    face = np.stack([-np.cos(pitch), 0 * pitch, np.sin(pitch)], axis=-1)
    # A cubic spline through rows that turn by δ each is narrower than they are, by (2 + cos δ)/3.
    half_width = half_width * 3 / (2 + np.cos(np.gradient(twist, axis=1)))
    sideways, twist = floats([0, -1, 0]), twist[..., None]
    across = sideways * np.cos(twist) + face * np.sin(twist)
    normal = face * np.cos(twist) - sideways * np.sin(twist)

    weight = np.cos(curl / 2)
    chord = half_width * np.sinc(curl / (2 * np.pi))
    net = np.ones((*pitch.shape, 5, 4))
    net[:, :, 2, :3] = midrib
    for column, reach, rise in ((1, chord / (2 * weight), fold), (2, chord, fold + curl / 2)):
        centre = midrib + normal * (reach * np.sin(rise))[..., None]
        arm = across * (reach * np.cos(rise))[..., None]
        net[:, :, 2 - column, :3], net[:, :, 2 + column, :3] = centre + arm, centre - arm
    net[:, :, 1::2] *= weight[..., None, None]
    return net


def _lift_off_ground(net: Floats, headroom: Floats, up: Floats) -> None:
    """Raise any row that dips too low. The surface lies in its net's hull, so it follows."""
    height = (net[..., :3] @ up[:, None, :, None])[..., 0] / net[..., 3]
    deficit = np.maximum(-headroom[:, None] - height.min(axis=2), 0)
    net[..., :3] += (deficit[..., None] * net[..., 3])[..., None] * up[:, None, None]
