"""The bark's vertices: rings around the axes, and the forks that join them.

A lateral's first ring is drawn on the parent's finished cells, not on an ideal cylinder, so it fits
lumps, buttresses and coarse sides alike. From there each line of the collar is a quadratic Bézier
curve, which leaves along the parent's surface and arrives along the lateral's.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, Singles
from ...base.kernels import helper, kernel
from ...base.randomness import uniform
from ...base.vectors import Vec, add, add_scaled, cross, dot, load, normalized, scale, store, sub
from .axes import COLLAR, Axes, Table, golden, sample, seek, square_to
from .rings import MOST_SIDES, Rings, column_above

# The columns of `Draft.values`, after the three of the position.
GRAIN, GIRTH, ARC, CHANNELS = 3, 6, 7, 8

_ROUNDING = 0.7  # radii either side of a ring over which corners of the axis are rounded
_LUMPS = 0.085  # of the radius, on the thickest wood
_ROUND_BELOW = 0.04  # m. Thinner wood has no lumps; they are full-grown at four times this.
_FLUTES, _FLUTED_FROM = 0.085, 0.3  # of the radius; and m of it, full-grown at twice that
_TWIST = 0.02  # turns in a metre
_LUMP_PERIOD = 9.0  # m along an axis after which the lumps repeat
_MAP = 128  # samples each way in the relief maps
_WIDEST = 0.92  # of the parent's width that a footprint may cover
_FILL = 0.44  # of its patch that half a footprint may span, so that some bark is left around it

_SIDES = np.arange(MOST_SIDES + 1)
_CIRCLE = np.exp(2j * np.pi * _SIDES / np.maximum(_SIDES, 1)[:, None])  # (sides, column)
_FIRST_CORNER = complex(-math.sqrt(0.5), -math.sqrt(0.5))
# Gives a polygon its circle's perimeter, and so its mean width. A ring of one vertex is a point.
_WIDENING = (_SIDES >= 3) / np.sinc(1 / np.maximum(_SIDES, 3))


class Draft(NamedTuple):
    """One row for each vertex laid out, and for the cell above and to the right of it."""

    values: Singles  # (vertices, CHANNELS)
    fork: Singles  # (vertices, 4) see `Surface.fork`
    place: Floats
    covered: Flags  # the cell lies in a patch
    buried: Flags  # the vertex lies inside a patch


class _Maps(NamedTuple):
    lumps: Floats  # (along, around) periodic, about -1 to 1
    lobes: Floats  # (trees, around) periodic: buttress roots as ridges, hollows between them
    buttress: float = 1.0  # the share of a flare that gathers into those


def shape_bark(wood: Axes, layout: Rings, branch: Ints, count: int, buttress: float) -> Draft:
    """Place all `count` vertices. Also widens the patches, and completes the table of rings."""
    values, fork = np.empty((count, CHANNELS), np.float32), np.zeros((count, 4), np.float32)
    draft = Draft(values, fork, np.empty(count), np.zeros(count, bool), np.zeros(count, bool))
    _shape(wood, layout, branch, _MAPS._replace(buttress=buttress), draft)
    return draft


def _maps() -> _Maps:
    along, around = np.meshgrid(*[np.fft.fftfreq(_MAP, 1 / _MAP)] * 2, indexing="ij")
    strength = np.exp(-((along / 11) ** 2) - (around / 5) ** 2) * np.minimum(abs(around) + 0.3, 1.3)
    phase = uniform(0, "bark lumps", np.arange(_MAP * _MAP)).reshape(_MAP, _MAP)
    lumps = np.fft.ifft2(strength * np.exp(2j * np.pi * phase)).real

    tree, root = np.arange(16)[:, None, None], np.arange(7)[:, None]
    roots = 5 + tree % 3
    bearing = (root + 0.55 * uniform(0, "buttress bearing", tree, root)) / roots
    height = (root < roots) * (0.55 + 0.45 * uniform(0, "buttress height", tree, root))
    off = (np.arange(_MAP) / _MAP - bearing + 0.5) % 1 - 0.5
    lobes = (height * np.exp(-((off * roots / 0.3) ** 2))).sum(axis=1)
    return _Maps(lumps / (2 * lumps.std()), 2.1 * lobes - 0.8)


_MAPS = _maps()


@kernel
def _shape(wood: Axes, layout: Rings, branch: Ints, maps: _Maps, draft: Draft) -> None:
    points, axes, laterals = wood
    rings, tubes = layout
    for index in range(len(axes)):
        tube = tubes[index]
        if tube.end > tube.first:
            _place_rings(points, axes[index], tube, rings, branch, maps, draft)
            parent = tubes[max(axes[index].parent, 0)]
            own = draft.fork[rings[parent.end - 1].vertex, 3] * tube.welded
            for vertex in range(rings[tube.first].vertex, rings[tube.end - 1].vertex + 1):
                draft.fork[vertex, 3] = 1 - own if tube.collar else own
            if tube.welded:
                draft.covered[rings[tube.bottom].vertex + tube.left] = True
    for share in (0.4, 0.5 / _FILL):  # In a whorl, each takes the centre of its footprint first.
        for index in laterals:
            axis, tube = axes[index], tubes[index]
            if tube.collar:
                _widen_patch(axis, tube, tubes[axis.parent], rings, share, draft)
    for index in laterals:
        axis, tube = axes[index], tubes[index]
        if tube.welded:
            _footprint(points, axis, axes[axis.parent], tube, rings, draft)
            if tube.collar:
                _collar(points, axis, axes[axis.parent], tube, rings, draft)


@helper
def _place_rings(
    points: Table, axis: Any, tube: Any, rings: Table, branch: Ints, maps: _Maps, draft: Draft
) -> None:
    """Every whole ring of one axis."""
    here, heading = axis.first + 1, (0.0, 0.0, 1.0)
    variant = golden(int(points[axis.last].arc * 1e3))
    for index in range(tube.first, tube.end):
        ring = rings[index]
        here = seek(points, axis, here, ring.arc)
        _, _, ring.radius, place = sample(points, here, ring.arc)
        ring.branch = branch[points[here].node]
        if index < tube.first + tube.welded + tube.collar:
            continue
        low, high = ring.arc - _ROUNDING * ring.radius, ring.arc + _ROUNDING * ring.radius
        behind, normal_behind, thicker, _ = sample(points, seek(points, axis, here, low), low)
        ahead, normal_ahead, thinner, _ = sample(points, seek(points, axis, here, high), high)
        middle, chord = scale(add(behind, ahead), 0.5), sub(ahead, behind)
        if dot(chord, chord) > 1e-6 * ring.radius**2:  # unless the axis doubles back here
            heading = normalized(chord)
        normal = square_to(add(normal_behind, normal_ahead), heading)
        binormal = cross(heading, normal)

        lumpy = flare = 0.0
        fluted = _FLUTES * min(max(ring.radius / _FLUTED_FROM - 1.0, 0.0), 1.0) * axis.forked
        if ring.arc < axis.flare_top and axis.forked:  # A palm's foot is swollen, but round.
            flare = (
                max(1.0 - axis.bole / ring.radius, 0.0) * min(ring.sides / 20, 1.0) * maps.buttress
            )
        elif ring.arc >= axis.flare_top:
            ring.radius = 0.5 * ring.radius + 0.25 * (thicker + thinner)
        if ring.sides >= 8:
            lumpy = _LUMPS * min((ring.radius / _ROUND_BELOW - 1.0) / 3, 1.0)
        row = (ring.arc / _LUMP_PERIOD + variant + 1.0) * _MAP
        radius = ring.radius * _WIDENING[ring.sides]
        # Furrows run down over flare and flutes. In a solid texture they would be cut short.
        swollen = max(ring.radius - axis.bole, 0.0) if ring.arc < axis.flare_top else 0.0
        for column in range(ring.sides):
            out, reach, vertex = _CIRCLE[ring.sides, column], radius, ring.vertex + column
            grain_radius = radius - swollen
            if lumpy > 0 or flare > 0:
                around = int((column / ring.sides + variant) * _MAP) & (_MAP - 1)
                near = maps.lumps[int(row) & (_MAP - 1), around]
                far = maps.lumps[int(row + 1) & (_MAP - 1), around]
                lump = near + (row - int(row)) * (far - near)
                grain_radius *= 1.0 + max(lumpy, 0.0) * lump
                reach *= 1.0 + (max(lumpy, 0.0) + 0.4 * fluted) * lump
                around = (around + int(_TWIST * ring.arc * _MAP)) & (_MAP - 1)
                reach *= 1.0 + (flare + fluted) * maps.lobes[int(variant * 1e3) & 15, around]
            position = add_scaled(middle, normal, reach * out.real)
            store(draft.values, vertex, add_scaled(position, binormal, reach * out.imag))
            grain = axis.grain_centre + axis.grain_spin * out * grain_radius
            draft.values[vertex, GRAIN] = grain.real
            draft.values[vertex, GRAIN + 1] = grain.imag
            draft.values[vertex, GRAIN + 2] = axis.grain_lift + ring.arc - 0.6 * swollen
            draft.values[vertex, GIRTH] = ring.radius
            draft.values[vertex, ARC] = ring.arc
            draft.place[vertex] = place


@helper
def _half_turn(axis: Any) -> float:
    """Half the footprint's width, in turns around the parent."""
    return math.asin(min(COLLAR * axis.r_child / axis.r_parent, _WIDEST)) / (2 * math.pi)


@helper
def _take(rings: Table, covered: Flags, bottom: int, top: int, left: int, right: int) -> bool:
    """Take a block of cells, unless one of them is taken."""
    for take in range(2):
        for band in range(bottom, top):
            ring = rings[band]
            for column in range(left, right):
                cell = ring.vertex + (column + ring.sides) % ring.sides
                if covered[cell]:
                    return False
                covered[cell] = take
    return True


@helper
def _widen_patch(
    axis: Any, tube: Any, parent: Any, rings: Table, share: float, draft: Draft
) -> None:
    """Grow the seat, a row or a column at a time, until it holds the footprint or is blocked."""
    sides, covered = rings[tube.bottom].sides, draft.covered
    lowest = parent.first + (
        parent.collar + 1 if parent.collar or rings[parent.first].sides == 1 else 0
    )
    centre, half = axis.turn * sides, share * _half_turn(axis) * sides
    centre -= sides * round((centre - 0.5 * (tube.left + tube.right)) / sides)
    bottom, top, left, right = tube.bottom, tube.top, tube.left, tube.right
    before = -1
    while before != top - bottom + right - left:
        before = top - bottom + right - left
        if right - left < rings[top].sides - 1 and left > centre - half:
            left -= _take(rings, covered, bottom, top, left - 1, left)
        if right - left < rings[top].sides - 1 and right < centre + half:
            right += _take(rings, covered, bottom, top, right, right + 1)
        short = rings[bottom].arc > axis.middle - axis.reach
        if short and bottom > lowest and rings[bottom - 1].sides == sides:
            bottom -= _take(rings, covered, bottom - 1, bottom, left, right)
        short = rings[top].arc < axis.middle + axis.reach
        if short and rings[top].sides == sides and rings[top + 1].sides == sides:
            top += _take(rings, covered, top, top + 1, left, right)
    if left < 0:
        left, right = left + sides, right + sides
    tube.bottom, tube.top, tube.left, tube.right = bottom, top, left, right
    for band in range(bottom + 1, top):
        for column in range(left + 1, right):
            draft.buried[rings[band].vertex + column % sides] = True


@helper
def _fit_interval(middle: float, half: float, room: float) -> tuple[float, float]:
    """An interval moved, and if need be shrunk, to lie well inside [0, room]."""
    half = min(half, _FILL * room)
    edge = half + min((0.5 - _FILL) * room, 0.3 * half)
    return max(min(middle, room - edge), edge), half


@helper
def footprint_at(axis: Any, tube: Any, rings: Table) -> tuple[float, float, float, float, float]:
    """Middle and half size across the patch (0 to 1), the same along the parent (m), and skew."""
    bottom, square = rings[tube.bottom], rings[tube.first].sides == 4
    sides, columns = bottom.sides, tube.right - tube.left
    off = axis.turn * sides - tube.left - 0.5 * columns
    off -= sides * round(off / sides)
    # A square's corners lie on the diagonals, and so reach less far than its circle.
    extent = math.sqrt(0.5) if square else 1.0
    x, wide = _fit_interval(0.5 + off / columns, extent * _half_turn(axis) * sides / columns, 1.0)
    y, long = _fit_interval(
        axis.middle - bottom.arc, extent * axis.reach, rings[tube.top].arc - bottom.arc
    )
    # The flanks of a thick lateral leave the parent lower than its middle does.
    skew = 0.0 if square else 0.28 * axis.cos * axis.r_child / axis.r_parent
    return x, wide / extent, bottom.arc + y, long / extent, skew


@helper
def oval(sides: int, column: int, skew: float) -> complex:
    """A footprint's vertex, within ±1. It is squarer than an ellipse, to leave a narrow skirt."""
    out = complex(_CIRCLE[sides, column]) * _FIRST_CORNER
    if sides > 4:
        out *= 1.0 + 0.6 * (out.real * out.imag) ** 2
    return complex(out.real, out.imag - skew * out.real**2)


@helper
def _footprint(
    points: Table, axis: Any, parent: Any, tube: Any, rings: Table, draft: Draft
) -> None:
    """A lateral's first ring: an oval on its patch, starting towards the lower left corner."""
    base, sides = rings[tube.first], rings[tube.bottom].sides
    x, wide, y, long, skew = footprint_at(axis, tube, rings)
    here = axis.joint + 1
    for column in range(base.sides):
        out = oval(base.sides, column, skew)
        across, arc = x + wide * out.real, y + long * out.imag
        band, vertex = tube.bottom, base.vertex + column
        while band + 1 < tube.top and rings[band + 1].arc < arc:
            band += 1
        up = (arc - rings[band].arc) / (rings[band + 1].arc - rings[band].arc)
        for channel in range(CHANNELS):
            draft.values[vertex, channel] = 0.0
        for level in range(2):
            ring, weight = rings[band + level], up if level else 1.0 - up
            left = column_above(tube.left, sides, ring.sides)
            at = left + across * (column_above(tube.right, sides, ring.sides) - left)
            first = ring.vertex + int(at) % ring.sides
            second = first + 1 if first + 1 < ring.vertex + ring.sides else ring.vertex
            share = weight * (at - int(at))
            for channel in range(CHANNELS):
                mixed = (weight - share) * draft.values[first, channel]
                draft.values[vertex, channel] += mixed + share * draft.values[second, channel]
        here = seek(points, parent, here, arc)
        draft.place[vertex] = sample(points, here, arc)[3]
        draft.values[vertex, ARC] = axis.exit + axis.reach * axis.cos * out.imag


@helper
def _collar(points: Table, axis: Any, parent: Any, tube: Any, rings: Table, draft: Draft) -> None:
    """The rings between the footprint and the first whole ring."""
    base, whole, values = rings[tube.first], rings[tube.first + tube.collar + 1], draft.values
    here = seek(points, axis, axis.first + 1, axis.clear)
    inside = sample(points, seek(points, axis, here, 0.5 * axis.exit), 0.5 * axis.exit)[0]
    clear, normal, _, _ = sample(points, here, axis.clear)
    heading = normalized(sub(clear, inside))
    beside = seek(points, parent, axis.joint + 1, axis.middle)
    centre, across, _, _ = sample(points, beside, axis.middle)
    onward_of_parent = normalized(sub(sample(points, beside, axis.middle + 0.01)[0], centre))
    frames = (
        (square_to(across, onward_of_parent), onward_of_parent),
        (square_to(normal, heading), heading),
    )
    own = draft.fork[whole.vertex, 3]
    for column in range(base.sides):
        out = _CIRCLE[base.sides, column] * _FIRST_CORNER
        start, end = base.vertex + column, whole.vertex + column
        foot, top = load(values, start), load(values, end)
        # Where this line of the lateral would meet the parent, whose lumps show in its grain.
        lumpy = abs(complex(values[start, GRAIN], values[start, GRAIN + 1]) - parent.grain_centre)
        r_parent = max(min(lumpy, 1.1 * axis.r_parent), 0.9 * axis.r_parent)
        flank = min(axis.r_child, _WIDEST * r_parent) * out.real
        crease = (math.sqrt(r_parent**2 - flank**2) + axis.r_child * out.imag * axis.cos) / axis.sin
        obtuse = -out.imag * max(min(1.6 * axis.cos, 0.72), -0.72)
        # The real parent may bend away, or the footprint be cut short. Lines on the obtuse side and
        # the flanks must still head onward, or they would fold; those in the crotch may dip.
        onward = (
            min(obtuse, 0.0)
            + (max(obtuse, 0.0) + 0.25 * out.real**2) * axis.r_child / axis.r_parent
        )
        crease = max(crease, axis.clear + dot(sub(foot, top), heading) * (1.0 - onward))
        crease = min(crease, axis.clear - 0.1 * axis.r_child)
        corner = add_scaled(top, heading, crease - axis.clear)
        near = math.sqrt(dot(sub(corner, foot), sub(corner, foot)))
        values[start, ARC] = crease - near
        bias = min(math.sqrt(near / (axis.clear - crease)) + 0.05, 1.0)  # rings crowd at the bend
        for step in range(1, tube.collar + 1):
            t = step * bias / (step * bias + tube.collar + 1 - step)
            vertex = rings[tube.first + step].vertex + column
            along = 2 * t * (1 - t) * near + t * t * (near + axis.clear - crease)
            share = along / (near + axis.clear - crease)
            for channel in range(GIRTH, CHANNELS):
                low = values[start, channel]
                values[vertex, channel] = low + share * (values[end, channel] - low)
            position = add_scaled(scale(foot, (1 - t) ** 2), corner, 2 * t * (1 - t))
            store(values, vertex, add_scaled(position, top, t * t))
            arc = share * axis.clear
            here = seek(points, axis, here, arc)
            draft.place[vertex] = sample(points, here, arc)[3]
            draft.fork[vertex, 3] = 1 - own + share * (2 * own - 1)
        draft.fork[start, 3] = 1 - own
        for step in range(tube.collar + 2):
            vertex = rings[tube.first + step].vertex + column
            old = _grain_from(values, start, vertex, frames[0], parent.grain_spin)
            new = _grain_from(values, end, vertex, frames[1], axis.grain_spin)
            first, jump = (old, sub(new, old)) if own else (new, sub(old, new))
            store(draft.fork, vertex, jump)
            mixed = add_scaled(first, jump, draft.fork[vertex, 3])
            for k in range(3):
                values[vertex, GRAIN + k] = mixed[k]


@helper
def _grain_from(values: Singles, known: int, vertex: int, frame: tuple[Vec, Vec], spin: Any) -> Vec:
    """A vertex's grain if it were cut from the same solid wood as the `known` one."""
    (normal, heading), way = frame, sub(load(values, vertex), load(values, known))
    aside = spin * complex(dot(way, normal), dot(way, cross(heading, normal)))
    x, y, z = values[known, GRAIN], values[known, GRAIN + 1], values[known, GRAIN + 2]
    return x + aside.real, y + aside.imag, z + dot(way, heading)
