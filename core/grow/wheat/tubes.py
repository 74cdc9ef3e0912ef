"""The column of a shoot: sheaths, internodes and peduncle, as far as they can be seen.

In the plant these are nested like a telescope. Meshing them whole would bury most of their faces,
cross wherever the shoot curves, and count hidden area as lit. So each is meshed only from where it
leaves the one below, and the column is a stack of tubes that meet end to end without touching.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Flags, Floats, Ints, Singles, flags, floats, ints, owners, starts
from ...plant.organs import Shapes
from . import colours
from .axes import ShootAxes
from .cultivar import Cultivar
from .ears import Ears, ear_fading
from .grids import grid_shapes
from .phytomers import Phytomers
from .shoots import Shoots

_LIP = 0.0004  # m by which a sheath's mouth is wider than what comes out of it, at most
_NODE_SWELLING = 1.13  # of a sheath's radius where it sits on a bare internode
_SEAM = 0.00005  # m between tubes: too fine to see, but far above float32's rounding
_SHORTEST = 0.001  # m. If less of an internode shows, the sheath above covers it.
_THICKEST = 0.003  # m, the radius of a stout sheath
_SEGMENT = 0.05  # m, the longest segment of a shoot's skeleton
_SHEATH_LAG = 0.45  # of ageing, behind its blade
_BOOT = ((-40, 60, 130, 230), (0, 0.9, 0.9, 0))  # °Cd after the flag collar, and the swelling


@dataclass(frozen=True, eq=False)
class Tubes:
    """One row for each tube that shows, shoot by shoot and from the ground up."""

    shoot: Ints
    rank: Ints  # from 1; the peduncle follows the flag leaf
    is_sheath: Flags
    bottom: Floats  # m along the shoot
    top: Floats
    length: Floats  # m, with the hidden part
    radius: Floats  # m
    boot: Floats  # how much the ear inside swells it, as a share of its radius
    fading: Floats

    def __len__(self) -> int:
        return len(self.shoot)

    @cached_property
    def grounded(self) -> Flags:
        return flags(self.bottom == 0)

    @cached_property
    def segments(self) -> Ints:
        return ints(np.ceil((self.top - self.bottom) / _SEGMENT))

    @cached_property
    def mouth(self) -> Floats:
        """m, the radius at the top. A sheath closes in on whatever comes out of it."""
        inner = np.append(np.where(self.grounded, np.inf, self.radius)[1:], np.inf)
        return floats(np.minimum(self.radius, inner + _LIP) + 0.3 * self.boot * self.radius)


def visible_tubes(cultivar: Cultivar, shoots: Shoots, phytomers: Phytomers, ears: Ears) -> Tubes:
    final, count = phytomers.final, len(shoots)

    def stacked(internode: Floats, sheath: Floats, peduncle: ArrayLike) -> Floats:
        """(shoots, 2 × ranks + 1) in the order in which their tops follow each other."""
        column = np.empty((count, 2 * final.leaves + 1))
        column[:, :-1:2], column[:, 1::2], column[:, -1] = internode, sheath, peduncle
        return column

    ear_base = np.zeros(count)
    ear_base[ears.shoot] = ears.base
    top = stacked(phytomers.node, phytomers.collar * phytomers.has_sheath, ear_base)
    shows = top > _below(top) + _SHORTEST
    shows[:, 1::2] = phytomers.has_sheath
    shoot, slot = np.nonzero(shows)

    since_flag = shoots.time - shoots.flag_time
    ripeness = since_flag + 30 + shoots.chance.around("straw ripeness", 15)
    straw = ear_fading(ripeness - np.minimum(cultivar.stay_green, np.maximum(ripeness - 400, 0)))
    sheath_fading = np.maximum(phytomers.ageing - _SHEATH_LAG, np.minimum(straw, 1.5)[:, None])
    sheath_fading = np.maximum(sheath_fading, -0.3 - 0.7 * (1 - phytomers.emerged))
    rank = np.broadcast_to(np.arange(1.0, final.leaves + 1), phytomers.node.shape)
    boot = (phytomers.from_top == 1) * (np.interp(since_flag, *_BOOT) * shoots.fertile)[:, None]
    radius = stacked(
        final.internode_width,
        final.sheath_width * (0.35 + 0.65 * phytomers.emerged**2),
        cultivar.peduncle_width * shoots.size**0.5,
    )
    length = stacked(
        np.diff(phytomers.node, axis=1, prepend=0),
        phytomers.collar - phytomers.node,
        phytomers.ear_base - phytomers.node[:, -1],
    )
    return Tubes(
        shoot=ints(shoot),
        rank=ints(stacked(rank, rank, phytomers.from_top[:, 0] + 1.0)[shows]),
        is_sheath=slot % 2 == 1,
        bottom=_below(top * shows)[shows],
        top=top[shows],
        length=length[shows],
        radius=radius[shows] / 2,
        boot=stacked(np.zeros_like(boot), boot, 0)[shows],
        fading=stacked(np.maximum(straw, -0.5)[:, None], sheath_fading, straw)[shows],
    )


def _below(top: Floats) -> Floats:
    """The highest top before each."""
    return floats(np.maximum.accumulate(np.pad(top, ((0, 0), (1, 0)))[:, :-1], axis=1))


def tube_sides(tolerance: float) -> int:
    """The sides of an n-gon lie about r·π²/2n² inside its circle; they get half the tolerance."""
    return max(int(np.ceil(np.pi * np.sqrt(_THICKEST / tolerance))), 4)


def tube_shapes(tubes: Tubes, rows: Ints, axes: ShootAxes, tolerance: float) -> Shapes:
    """The shapes of the chosen tubes, each in the frame of its shoot at its bottom."""
    start, rise = _rings(tubes, rows, axes, tolerance)
    owner = owners(start)
    tube = rows[owner]
    shoot, bottom = tubes.shoot[tube], tubes.bottom[tube]
    share = rise / (tubes.top[tube] - bottom)
    ring = np.arange(len(tube)) - start[owner]
    at_collar = (ring == np.diff(start)[owner] - 1) & tubes.is_sheath[tube] & (rise > 0.01)
    stacked = ~tubes.grounded[tube]
    at_node = (ring == 1) & stacked & tubes.is_sheath[tube] & ~tubes.is_sheath[tube - 1]

    swelling = tubes.boot[tube] * np.interp(share, [0.2, 0.5, 0.75, 0.96], [0, 0.9, 1, 0])
    radius = tubes.radius[tube] * (1 + swelling) * np.where(at_node, _NODE_SWELLING, 1)
    radius += (tubes.mouth[tube] - tubes.radius[tube]) * share**2
    radius = np.where((ring == 0) & stacked, tubes.mouth[tube - 1], radius)

    sides = tube_sides(tolerance)
    angle = 2 * np.pi * np.arange(sides) / sides
    circle = np.stack([np.cos(angle), np.sin(angle), np.zeros(sides)], axis=1)
    spokes = circle @ axes.frame(shoot, bottom + rise).transpose(0, 2, 1)
    points = axes.position(shoot, bottom + rise)[:, None] + radius[:, None, None] * spokes
    points[(ring == 0) & ~stacked, :, 2] = 0
    points[..., 2] = np.maximum(points[..., 2], _SEAM * (1 + ring[:, None]))
    origin = axes.position(tubes.shoot[rows], tubes.bottom[rows])
    frame = axes.frame(tubes.shoot[rows], tubes.bottom[rows])
    local = (points - origin[owner, None]) @ frame[owner]

    # A sheath dies from its collar down.
    fading = tubes.fading[tube]
    fading = fading + (share - 0.6) * np.clip(2 * fading * (1 - fading), 0, 1)
    colour = _colours(fading, bottom + rise, at_collar, at_node)
    colour = np.broadcast_to(colour[:, None], local.shape)
    return grid_shapes(start, local, share * tubes.segments[tube], colour, share, tube=True)


def _rings(tubes: Tubes, rows: Ints, axes: ShootAxes, tolerance: float) -> tuple[Ints, Floats]:
    """Offsets, and each ring's height above its tube's bottom.

    Two rings at the foot shape the node and one at the top the collar; the rest are evenly spaced.
    """
    shoot, bottom, top = tubes.shoot[rows], tubes.bottom[rows], tubes.top[rows]
    span = top - bottom
    turn = np.linalg.norm(axes.tangent(shoot, top) - axes.tangent(shoot, bottom), axis=1)
    # The turn is uneven, so the sharpest part is taken as twice the mean.
    steps = np.maximum(np.sqrt(2 * turn * span / (8 * tolerance)), span / _SEGMENT)
    steps = np.ceil(np.maximum(steps, 6 * (tubes.boot[rows] > 0)))
    start = starts(steps + 4)
    owner = owners(start)
    ring = np.arange(start[-1]) - start[owner]
    detail = np.minimum(span / 0.02, 1)[owner]
    low, high = 0.006 * detail, span[owner] - 0.004 * detail
    even = low + (high - low) * (ring - 2) / steps[owner]
    special = [ring == 0, ring == 1, ring == steps[owner] + 3]
    return start, floats(np.select(special, [_SEAM, 0.0012 * detail, span[owner]], even))


def _colours(fading: Floats, height: Floats, at_collar: Flags, at_node: Flags) -> Singles:
    colour = colours.faded(colours.STALK, fading)
    blanched = np.clip(1 - height / 0.025, 0, 1)
    pale = np.maximum(0.7 * blanched, 0.55 * at_collar + 0.5 * at_node) * np.clip(1 - fading, 0, 1)
    colour = colours.blended(colour, colours.COLLAR, pale)
    weathered = np.maximum(at_node, np.clip(1 - height / 0.16, 0, 1)) * np.clip(fading, 0, 1)
    return colours.blended(colour, colour * colours.WEATHERING, weathered)
