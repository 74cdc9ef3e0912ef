"""A stand's wind: keys for its pool, the dynamics of each instance, and the gusts that cross it.

The pool is posed a few times in each frame: for some turns of its plants, in the open and in
shelter. An instance shows the nearest of those poses, and a shear makes up what that lacks of the
instance's own lean and swing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from ..air.field import heading, in_loop
from ..air.parameters import WindParameters
from ..air.shelter import DIRECTIONS
from ..air.waves import Waves, waves_for
from ..base.arrays import Flags, Floats, Ints, Singles, floats, ints, singles, starts
from ..base.indices import chain_ends
from ..base.products import product
from ..base.progress import Progress, Steps, within
from ..base.randomness import normal
from ..encode.wind.baking import (
    KNOTS,
    KeyedLinks,
    WindBake,
    keyed,
    sheltered,
    simulated,
    strengths_of,
    with_lines,
)
from ..encode.wind.links import Jointing
from ..mechanics.modes import main_mode
from ..motion.modal.posing import Chain, chain_of, posed
from ..motion.modal.sway import FASTEST_GUST, Sway
from ..plant.plant import Plant
from ..plant.sums import per_branch

_BREEZE = 8.0  # m/s
_LINES = 8
_STORM = KNOTS - 2  # the knot whose lean decides where joints go
_SLOWEST_LINE = 0.75  # times the lowest main frequency
_LOOP = 60.0  # s, unless the user gives one
_TREE_LINKS, _CROP_LINKS = (150, 2000), (2, 12)  # in the viewport and in renders: a tree, a shoot
# Instances that share a pose would all sway in step. So it keeps only quick gusts, and only
# so much of them for a limb that bears this share of a tree's drag, or for a stem in a crop.
_OWN_GUSTS, _CROP_STEM = ((0.02, 0.25), (1.0, 0.2)), 0.5
_SUMMIT = 5  # the power of the area below it, by which a part counts as the very top
_OWN_TEMPO = 0.05  # standard deviation of frequency between instances of one size


class PoolSkeleton(NamedTuple):
    """All the pool's plants as one skeleton, at one level of detail."""

    bake: WindBake  # with the links of them all
    members: list[WindBake]  # for each prototype. Its `link_of_node` counts in the whole.
    # (prototypes, KNOTS, 3) logarithms of the lean and RMS swing that these poses show, as travel
    # of the crown for each metre of its height, and of the factor on that lean at the very top
    shown: Floats


class PoolMotion(NamedTuple):
    dynamics: Floats  # (prototypes, 2): frequency and damping
    skeletons: list[PoolSkeleton]  # for the viewport and for renders; none without wind
    true: Floats  # as `shown`, for each plant on its own


class StandWind(NamedTuple):
    pool: PoolMotion
    attributes: dict[str, Floats]  # of each instance
    turns: Floats  # rad, for which the pool is posed
    levels: int  # of shelter, for which it is posed
    waves: Waves | None
    report: dict[str, Any]


class Planted(NamedTuple):
    """What the wind needs to know of the instances."""

    prototype: Ints
    size: Floats
    turn: Floats  # rad
    shelter: Singles  # (instances, DIRECTIONS)
    height: float  # m, on average
    lee: Floats  # the share of the wind that its prototype was spared when it was baked


def bake_pool(
    prototypes: Sequence[Plant], lee: Floats, wind: WindParameters, seed: int, fps: float
) -> Steps[PoolMotion]:
    """Prototypes may share a Plant, as the tiles of a field do.

    All are posed in one wind. So those that live under the others are baked in their `lee`.
    """
    spared = dict(zip(prototypes, lee, strict=True))
    plants = list(spared)
    which = [plants.index(each) for each in prototypes]
    is_woody = bool(plants[0].skeleton.is_wood.any())
    wind = wind.updated(wind_direction=0, loop=_loop(wind, fps, 2 if is_woody else 6))
    modes, sways = [], []
    for done, plant in enumerate(plants):
        share = 0.3 * done / len(plants)
        yield Progress("Finding modes", share)
        if wind.wind:
            own = wind.updated(wind_exposure=max(wind.wind_exposure * (1 - spared[plant]), 0.01))
            steps = simulated(plant, own, seed + done, fps, all_round=True)
            sways.append((yield from within(steps, share, share)))
            modes.append((sways[-1].modes.main_frequency, sways[-1].modes.main_damping))
        else:
            modes.append(main_mode(plant, wind))
    dynamics = floats(modes)[which]
    if not sways:
        return PoolMotion(dynamics, [], np.zeros((len(which), KNOTS, 3)))
    slowest = min(_SLOWEST_LINE * dynamics[:, 0].min(), FASTEST_GUST[0])
    lines = np.unique(in_loop(np.geomspace(slowest, FASTEST_GUST[0], _LINES), wind.loop / fps))
    baked, shares = [], np.linspace(0.3, 1, len(sways) + 1)
    for done, sway in enumerate(sways):
        baked.append((yield from within(_baking(sway, lines, seed), *shares[done : done + 2])))
    true, *levels = zip(*baked, strict=True)
    return PoolMotion(dynamics, [_joined(each, which) for each in levels], floats(true)[which])


def _baking(sway: Sway, lines: Floats, seed: int) -> Steps[Any]:
    """The plant's true response, and then its bake and that one's response at each level."""
    strengths = yield from within(strengths_of(sway), 0, 0.7)
    skeleton, carried = sway.plant.skeleton, sway.bending.subtree_load.total
    stems, borne = int(skeleton.is_stem.sum()), carried[skeleton.branch_start[:-1]]
    kept = (
        np.interp(borne / carried.max(), *_OWN_GUSTS)
        if stems == 1
        else np.where(skeleton.is_stem, _CROP_STEM, 1)
    )
    is_quick = np.tile(sway.gusts.frequency >= _SLOWEST_LINE * sway.modes.main_frequency, 2)
    shared = with_lines(
        replace(sway, response=sway.response * singles(np.outer(is_quick, kept))[..., None, None]),
        lines,
    )
    jointing = Jointing(sway.bending, strengths[:, _STORM, ::2].sum(axis=1))
    counts: Sequence[int] = (
        _TREE_LINKS if skeleton.is_wood.any() else [stems * each for each in _CROP_LINKS]
    )
    counts = [min(each, 2 * stems) for each in counts] if sway.plant.is_supported else counts
    levels = []
    for count in counts:
        yield Progress("Baking motion", 0.8)
        links = jointing.links(count)
        bake = keyed(shared, links, strengths, seed)
        levels.append((sheltered(bake, sway, links), _response(sway, bake)))
    return _response(sway, keyed(sway, links, strengths, seed)), *levels


def _response(sway: Sway, bake: WindBake) -> Floats:
    """(KNOTS, 3) as `PoolSkeleton.shown`."""
    links, position = bake.links, sway.plant.skeleton.position
    count, lines = len(links.parent), len(bake.frequency)
    points = np.c_[position, np.ones(len(position))].T
    weights = _slope_weights(sway), _slope_weights(sway, _SUMMIT)
    lever = singles(
        [[np.bincount(bake.link_of_node, p * w, count) for p in points] for w in weights]
    )
    # With the lines on successive harmonics, so few samples give the exact mean and variance.
    angle = (
        2 * np.pi * np.outer(np.arange(2 * lines + 1), np.arange(1, lines + 1)) / (2 * lines + 1)
    )
    gusts = product(np.c_[np.cos(angle), np.sin(angle)], links.gusts.transpose(1, 0, 2))[:, :, None]
    found = []
    for knot in range(KNOTS):
        yields = floats(np.exp(links.strength[:, knot]))
        chain = Chain(links.parent, ints(np.arange(count)), links.joint, links.arm, yields)
        slope, top = np.einsum("tlx,wxl->wt", posed(chain, heading(0)[0], gusts)[:, :, 0], lever)
        found.append([slope.mean(), slope.std(), top.mean() / max(slope.mean(), 1e-12)])
    return floats(np.log(np.maximum(found, 1e-12)))


def matching_response(
    prototype: Plant, tree: Plant, wind: WindParameters, fps: float
) -> Steps[float]:
    """The response with which a tree at full detail leans as its prototype does.

    The prototype has fewer and larger shoots, and they load thicker wood.
    """
    leans = []
    for plant in (prototype, tree):
        sway = yield from within(simulated(plant, wind.updated(wind=_BREEZE), 0, fps), 0, 0)
        chain, position = chain_of(sway.bending), plant.skeleton.position
        calm = np.zeros((1, *sway.response.shape[1:]), np.float32)
        pose = posed(chain, sway.bending.downwind, calm)[0]
        travel = np.einsum("nij,nj->ni", pose[..., :3], position) + pose[..., 3]
        leans.append(max(_slope_weights(sway) @ travel @ sway.bending.downwind, 1e-30))
    return float(
        np.clip(wind.wind_response * leans[0] / leans[1], *wind.specs()["wind_response"].limits)
    )


def _slope_weights(sway: Sway, power: float = 2) -> Floats:
    """(nodes,) which turn travel into its slope on height. A crown's top counts most.

    A straight shear cannot match a curved stem everywhere, and tops are what one sees of a stand.
    """
    skeleton = sway.plant.skeleton
    height = skeleton.position[:, 2] - skeleton.position[:, 2].min() + skeleton.radius
    area, upward = sway.loads.leaf_area + sway.loads.solid_area, np.argsort(height)
    weight = np.empty(len(area))
    weight[upward] = area[upward] * np.cumsum(area[upward]) ** power
    return floats(weight / max(weight @ height, 1e-300))


def _joined(baked: Sequence[tuple[WindBake, Floats]], which: list[int]) -> PoolSkeleton:
    bakes, shown = zip(*baked, strict=True)
    parts, members = [], []
    for bake, first in zip(bakes, starts([len(b.links.parent) for b in bakes]), strict=False):
        parent = bake.links.parent
        parts.append(replace(bake.links, parent=ints(np.where(parent < 0, -1, parent + first))))
        members.append(replace(bake, link_of_node=ints(bake.link_of_node + first)))
    columns = ([getattr(part, field.name) for part in parts] for field in fields(KeyedLinks))
    whole = replace(bakes[0], links=KeyedLinks(*map(np.concatenate, columns)))
    return PoolSkeleton(whole, [members[each] for each in which], floats(shown)[which])


def vertex_links(plant: Plant, place: Floats, bake: WindBake) -> Ints:
    """The one link that each vertex follows. A blade that touches the ground lies still."""
    skeleton, node = plant.skeleton, ints(np.ceil(place))
    is_free = per_branch(skeleton, 1 - bake.freedom) == 0
    return ints(bake.link_of_node[node] * is_free[skeleton.branch[node]])


def on_stems_of(parent: Ints, links: Ints) -> Flags:
    """(links,) all that grow from the same stems as these."""
    is_foot = (parent < 0) | (parent[parent] < 0)
    foot = chain_ends(ints(np.where(is_foot, np.arange(len(parent)), parent)))
    return np.isin(foot, foot[links])


def stand_wind(
    pool: PoolMotion, planted: Planted, turns: int, wind: WindParameters, seed: int, fps: float
) -> StandWind:
    """The pool is posed for so many `turns`, evenly round the compass."""
    frequency, damping = pool.dynamics[planted.prototype].T
    frequency *= np.exp(_OWN_TEMPO * normal(seed, "tempo", np.arange(len(damping)))) / planted.size
    leading = planted.lee == planted.lee.min()
    report: dict[str, Any] = {
        "frequency_hz": float(np.median(frequency[leading])),
        "damping_ratio": float(np.median(damping[leading])),
    }
    waves = None
    if wind.wind:
        frames = _loop(wind, fps, 1)
        waves = waves_for(floats(frequency[leading]), planted.height, frames / fps, wind, seed)
        report["wind"] = {"speed_m_s": wind.wind, "loop_frames": frames}
    # An instance keeps its level while the wind veers, since its crown would jump to the other.
    away = 2 * np.pi * np.arange(DIRECTIONS) / DIRECTIONS - np.radians(wind.wind_direction)
    share = planted.shelter @ singles((1 + np.cos(away)) ** 2) / (1 - planted.lee)
    levels = 2 if turns > 2 else 1  # A field is as sheltered in one place as in another.
    sheltered = (share < (share[leading].mean() + share[leading].max()) / 2) * (levels - 1.0)
    first = np.angle(np.exp(1j * turns * planted.turn).sum()) / turns
    attributes = {"frequency": frequency, "damping": damping, "sheltered": sheltered}
    attributes |= {"lee": planted.lee} if planted.lee.any() else {}
    return StandWind(
        pool,
        attributes,
        floats(first + 2 * np.pi * np.arange(turns) / turns),
        levels,
        waves,
        report,
    )


def _loop(wind: WindParameters, fps: float, repeats: int) -> int:
    """Frames in a loop that fits `repeats` times into the stand's."""
    return wind.loop or round(_LOOP * fps / 6) * 6 // repeats


def share_toward(shelter: Floats | Singles, direction: float) -> Floats:
    """Of a wind that blows toward so many degrees, from shares (DIRECTIONS, ...)."""
    step, fraction = divmod(direction / 360 * DIRECTIONS, 1)
    below, above = (shelter[(int(step) + each) % DIRECTIONS] for each in (0, 1))
    return np.asarray(below + (above - below) * fraction, np.float64)
