"""A wheat plot as one Plant.

The skeleton has every shoot first, each a branch from its own root up through its ear, and then
every blade, each a branch along its midrib that hangs from the node at its collar. The organs are
the tubes, then the ears, then the blades; the shapes are the pool of ears, then the rest.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats, Ints, Singles, floats, ints, owners, singles, starts
from ...base.errors import PlantSimError
from ...base.progress import Progress, Steps, within
from ...plant.organs import OrganKind, Organs, Shapes
from ...plant.plant import Plant
from ...plant.properties import JointLimits
from ...plant.skeleton import Skeleton
from . import colours, loads
from .axes import ShootAxes, shape_axes
from .blades import SEGMENTS as BLADE_SEGMENTS
from .blades import Blades, blade_shapes, bladed_sheaths, midrib_nodes, shape_blades
from .cultivar import Cultivar, cultivar_for
from .ears import SEGMENTS as EAR_SEGMENTS
from .ears import Ears, ear_fading, emerged_ears
from .lodging import lodged
from .parameters import EarMaterial, StrawMaterial, WheatParameters
from .phytomers import develop
from .shoots import CROWN_HEIGHT, RandomDraws, Shoots, sow
from .spikelets import ear_shapes
from .tubes import Tubes, tube_shapes, visible_tubes

JOINT_LIMITS = JointLimits(turn=np.pi, pitch=0.45, twist=0.9, bend=0.7, lean=0.14)
_STAGE = "Growing wheat"
_BATCH = 1000  # organs meshed between reports of progress
_MOST_VERTICES = 40_000_000


class _Stems(NamedTuple):
    """The shoots' part of the skeleton."""

    start: Ints  # (shoots + 1,)
    position: Floats
    radius: Floats
    tube_top: Ints  # (tubes,) the node at the top of each
    ear_foot: Ints  # (ears,) the row in the tubes of each one's peduncle


def grow_wheat(parameters: WheatParameters, seed: int) -> Steps[Plant]:
    cultivar = cultivar_for(parameters)
    shoots = sow(parameters, cultivar, seed)
    _refuse_oversize(len(shoots), parameters.tolerance)
    phytomers = develop(parameters, cultivar, shoots)
    ears = emerged_ears(cultivar, shoots, phytomers)
    tubes = visible_tubes(cultivar, shoots, phytomers, ears)
    neck_end = np.maximum.reduceat(tubes.top, np.flatnonzero(tubes.grounded))
    length = floats(neck_end + np.bincount(ears.shoot, ears.length, len(shoots)))
    axes = shape_axes(shoots, length, neck_end, parameters)
    lodging = lodged(parameters, cultivar, shoots, phytomers, tubes, ears, axes)
    axes = yield from within(lodging, 0, 0.05)
    stems = _stems(tubes, ears, axes)
    yield Progress(_STAGE, 0.05)

    pool, ear_shape = ear_shapes(cultivar, shoots, ears, parameters.tolerance)
    shapes = [pool]
    organs = [
        _tube_organs(shoots, tubes, axes, stems, len(pool)),
        _ear_organs(cultivar, shoots, tubes, ears, axes, stems, ear_shape),
    ]
    for rows in _batches(len(tubes)):
        yield Progress(_STAGE, 0.1 + 0.25 * rows[0] / len(tubes))
        shapes.append(tube_shapes(tubes, rows, axes, parameters.tolerance))

    sheaths, midribs = bladed_sheaths(phytomers, tubes), []
    for rows in _batches(len(sheaths)):
        yield Progress(_STAGE, 0.35 + 0.6 * rows[0] / len(sheaths))
        blades = shape_blades(sheaths[rows], parameters, cultivar, phytomers, tubes, ears, axes)
        shapes.append(blade_shapes(blades, parameters.tolerance))
        organs.append(_blade_organs(parameters, shoots, tubes, blades, stems, rows, len(pool)))
        midribs.append((midrib_nodes(blades), loads.midrib_radius(blades.width)))

    yield Progress(_STAGE, 0.95)
    position, radius = (np.concatenate(column) for column in zip(*midribs, strict=True))
    bloom = parameters.blade_material.bloom
    return Plant(
        skeleton=_skeleton(stems, sheaths, position, radius),
        shapes=Shapes.joined(shapes),
        organs=Organs.joined(organs),
        material=parameters.material,
        joint_limits=JOINT_LIMITS,
        surface_materials=(
            parameters.blade_material,
            StrawMaterial(bloom),
            EarMaterial(parameters.paleness, bloom),
        ),
        fused_below=CROWN_HEIGHT,
    )


def _refuse_oversize(shoots: int, tolerance: float) -> None:
    vertices = shoots * 2000 * max(0.0005 / tolerance, 0.3)
    if vertices > _MOST_VERTICES:
        raise PlantSimError(
            f"this plot would have about {vertices / 1e6:.0f} million vertices and the limit is "
            f"{_MOST_VERTICES / 1e6:.0f}; raise the tolerance or use fewer plants"
        )


def _batches(count: int) -> list[Ints]:
    return np.split(ints(np.arange(count)), np.arange(_BATCH, count, _BATCH))


def _stems(tubes: Tubes, ears: Ears, axes: ShootAxes) -> _Stems:
    """Each tube brings its own nodes. The lowest also brings the root, the highest the ear."""
    highest = np.flatnonzero(np.append(tubes.grounded[1:], True))
    ear_foot = ints(highest[ears.shoot])
    ear_length = np.bincount(ear_foot, ears.length, len(tubes))
    segments = tubes.segments
    start = starts(tubes.grounded + segments + EAR_SEGMENTS * (ear_length > 0))
    tube = owners(start)
    step = np.arange(start[-1]) - start[tube] + ~tubes.grounded[tube]
    beyond = np.maximum(step - segments[tube], 0)
    distance = (
        tubes.bottom[tube] + (tubes.top - tubes.bottom)[tube] * (step - beyond) / segments[tube]
    )
    distance += ear_length[tube] * beyond / EAR_SEGMENTS
    return _Stems(
        start=ints(np.append(start[:-1][tubes.grounded], start[-1])),
        position=axes.position(tubes.shoot[tube], distance),
        radius=tubes.radius[tube],
        tube_top=ints(start[:-1] + tubes.grounded + segments - 1),
        ear_foot=ear_foot,
    )


def _skeleton(stems: _Stems, sheaths: Ints, midrib: Floats, midrib_radius: Floats) -> Skeleton:
    position = np.concatenate([stems.position, midrib.reshape(-1, 3)])
    midrib_start = _midrib_start(stems, ints(np.arange(len(sheaths))))
    parent = np.arange(len(position)) - 1
    parent[stems.start[:-1]] = -1
    parent[midrib_start] = stems.tube_top[sheaths]
    radius = np.concatenate([stems.radius, midrib_radius.ravel()])
    start = np.concatenate([stems.start[:-1], midrib_start, [len(position)]])
    return Skeleton.of(position, parent, radius, start, is_wood=False)


def _midrib_start(stems: _Stems, blade: Ints) -> Ints:
    return ints(stems.start[-1] + (BLADE_SEGMENTS + 1) * blade)


def _tube_organs(
    shoots: Shoots, tubes: Tubes, axes: ShootAxes, stems: _Stems, pool_size: int
) -> Organs:
    row = np.arange(len(tubes))
    return Organs.of(
        len(tubes),
        shape=pool_size + row,
        origin=axes.position(tubes.shoot, tubes.bottom),
        rotation=axes.frame(tubes.shoot, tubes.bottom),
        kind=np.where(tubes.is_sheath, OrganKind.SHEATH, OrganKind.STEM),
        place=stems.tube_top - tubes.segments,
        bearer=np.where(tubes.grounded, -1, row - 1),
        joint_radius=np.where(tubes.grounded, tubes.radius, tubes.mouth[row - 1]),
        nested=True,
        plant_id=shoots.plant[tubes.shoot],
        tiller_id=tubes.shoot,
        rank=tubes.rank,
        length=tubes.length,
        green=tubes.fading < colours.GREEN_UNTIL,
        tint=_tint(shoots.chance[tubes.shoot], tubes.fading),
    )


def _ear_organs(
    cultivar: Cultivar,
    shoots: Shoots,
    tubes: Tubes,
    ears: Ears,
    axes: ShootAxes,
    stems: _Stems,
    shape: Ints,
) -> Organs:
    chance = shoots.chance[ears.shoot]
    since_flag = shoots.time - shoots.flag_time[ears.shoot]
    area, mass = loads.ear_loads(cultivar, since_flag, ears.length, ears.scale)
    return Organs.of(
        len(ears),
        shape=shape,
        origin=axes.position(ears.shoot, ears.base),
        rotation=axes.frame(ears.shoot, ears.base, 2 * np.pi * chance.uniform("ear turn")),
        scale=ears.scale,
        kind=OrganKind.EAR,
        place=stems.tube_top[stems.ear_foot],
        bearer=stems.ear_foot,
        joint_radius=tubes.radius[stems.ear_foot],
        plant_id=shoots.plant[ears.shoot],
        tiller_id=ears.shoot,
        rank=tubes.rank[stems.ear_foot],
        length=ears.length,
        green=ear_fading(since_flag) < colours.GREEN_UNTIL,
        area=area,
        mass=mass,
        tint=_tint(chance, ear_fading(since_flag)),
    )


def _blade_organs(
    parameters: WheatParameters,
    shoots: Shoots,
    tubes: Tubes,
    blades: Blades,
    stems: _Stems,
    row: Ints,
    pool_size: int,
) -> Organs:
    shoot = tubes.shoot[blades.sheath]
    sizes = blades.length, blades.width, blades.area, blades.green
    return Organs.of(
        len(blades),
        shape=pool_size + len(tubes) + row,
        origin=blades.origin,
        rotation=blades.rotation,
        kind=OrganKind.LEAF,
        place=_midrib_start(stems, row),
        bearer=blades.sheath,
        joint_radius=tubes.mouth[blades.sheath],
        branch=len(shoots) + row,
        plant_id=shoots.plant[shoot],
        tiller_id=shoot,
        rank=tubes.rank[blades.sheath],
        length=blades.length,
        green=blades.green,
        area=blades.area,
        mass=loads.blade_mass(*sizes, parameters.material.density),
        tint=_tint(shoots.chance[shoot], 0) * _tint(blades.chance, 1 - blades.green),
    )


def _tint(chance: RandomDraws, fading: ArrayLike) -> Singles:
    """(..., 3) lighter or darker, and warmer or cooler. Dead tissue varies more than green."""
    lightness = chance.around("lightness", np.interp(floats(fading), (0, 1), (0.055, 0.11)))
    warmth = np.multiply.outer(chance.around("warmth", 0.045), [1, 0, -1])
    return singles(np.exp(lightness[..., None] + warmth))
