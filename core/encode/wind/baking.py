"""From a plant and a wind to shape keys on its skeleton.

The keys do not hold poses. They hold the gust that each link feels, a cosine key and a sine key for
each frequency, and that is the same from whichever side the wind blows. Nodes scale it for the
present speed, turn it with the wind and pose the links, so no length changes in any wind.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...air.field import heading
from ...air.parameters import FASTEST_WIND, WindParameters
from ...base.arrays import Floats, Ints, Singles, floats, singles
from ...base.errors import PlantSimError
from ...base.indices import spread_out
from ...base.products import product
from ...base.progress import Progress, Steps, within
from ...mesh.plant_mesh import PlantMesh
from ...mesh.skin import Binding, bind, compacted, skin
from ...motion.modal.posing import Chain, chain_of
from ...motion.modal.sway import Sway, simulate
from ...plant.plant import Plant
from .contact import Contacts, contacts_of
from .flutter import Flutter, airspeed_of, blade_flutter, flutter_of, twig_trail
from .links import Jointing, Links, stoutness
from .trembling import Tremble, trembles

LONGEST_LOOP = 900.0  # s
KNOTS, KNOT_RATIO = 8, 1.7  # speeds at which lean and swing are stored, each so much over the last
SLOWEST_BAKE = 1.5  # m/s. A slower wind is this one, scaled down.
_FEWEST_LINKS = 1 / 3  # for each node. With fewer, blades and twigs look stiff whatever the error.
_PROBES, _PROBE_TIMES, _TRIALS = 1500, 24, 7
_CLOSE = 0.9  # of the tolerance: an error above this is worth no further trial
_GALE = 20.0  # m/s, in which bark must keep its length
_TRAIL_STRAIN = 0.025  # of bark at a joint, that trailing may cause in any wind
_LEAST_TURN = 1e-12  # rad; keeps logarithms finite
_STAGE = "Baking motion"


@dataclass(frozen=True, eq=False)
class KeyedLinks:
    """A link is pulled by lean · downwind + swing · gust, with the gust turned to the wind."""

    parent: Ints  # (links,)
    joint: Floats  # (links, 3) m
    arm: Floats  # (links, 3)
    strength: Floats  # (links, KNOTS, 2) logarithms of lean and of swing, in rad
    shelter: Floats  # (links, 3) Its dot product with the wind's direction adds to both.
    airspeed: Floats  # (links,) the share of the scene's wind that stirs its leaves
    flutter: Floats  # (links,) rad, for those in blades
    gusts: Singles  # (links, 2·lines, 3) all the cosines' keys, then the sines'


@dataclass(frozen=True, eq=False)
class WindBake:
    links: KeyedLinks
    link_of_node: Ints
    freedom: Floats  # (nodes,) the share of its link's motion that each keeps
    frequency: Floats  # (lines,) Hz, harmonics of the loop
    period: float  # s
    first_knot: float  # m/s
    flutter: Flutter
    trembles: list[Tremble]  # keys for the instanced shapes, beside the skeleton's
    report: dict[str, Any]
    contacts: Contacts | None = None

    @property
    def gust_ratio(self) -> float:
        """Of the gusts along the wind to those across it."""
        along, across, _ = np.einsum("lkx,lkx->x", self.links.gusts, self.links.gusts) + 1e-30
        return math.sqrt(along / across)


def bake_wind(
    plant: Plant, mesh: PlantMesh, parameters: WindParameters, seed: int, fps: float = 24.0
) -> Steps[WindBake]:
    """The mesh gives the widths of a crop's organs, and the points at which the error is found."""
    true = yield from within(simulated(plant, parameters, seed, fps), 0, 0.3)
    lines = true.gusts.frequency
    energy = np.einsum("kbmx,kbmx->k", true.response, true.response).reshape(2, -1).sum(axis=0)
    strongest = np.argsort(-energy, kind="stable")[: (parameters.wind_keys - 1) // 2]
    sway = with_lines(true, np.sort(lines[strongest]))
    strengths = yield from within(strengths_of(true), 0.3, 0.5)
    knots = knots_of(sway.parameters.wind)
    in_gale = strengths[:, np.abs(np.log(knots / _GALE)).argmin(), 0]
    links = yield from within(_fewest_links(sway, parameters.wind_tolerance, in_gale), 0.5, 0.8)
    baked = keyed(sway, links, strengths, seed)
    yield Progress(_STAGE, 0.9)
    baked = sheltered(baked, sway, links)
    some = spread_out(len(mesh.place), _PROBES)
    error = _Probes(true, bind(plant.skeleton, mesh.vertices[some], mesh.place[some])).error
    report = baked.report | {"speed_m_s": parameters.wind, "error": error(sway, links)}
    yield Progress(_STAGE, 0.95)
    contacts = contacts_of(plant, mesh) if parameters.wind_contact else None
    return replace(baked, report=report, contacts=contacts)


def require_bakeable(parameters: WindParameters, fps: float) -> None:
    if parameters.wind <= 0:
        raise PlantSimError("there is no wind to bake: its speed is 0")
    if not 0 < fps < math.inf:
        raise PlantSimError(f"the frame rate must be positive, not {fps}")
    if parameters.loop > LONGEST_LOOP * fps:
        raise PlantSimError(
            f"loop must be at most {int(LONGEST_LOOP * fps):,} frames at {fps:g} frames a second"
        )


def simulated(
    plant: Plant, parameters: WindParameters, seed: int, fps: float, *, all_round: bool = False
) -> Steps[Sway]:
    require_bakeable(parameters, fps)
    parameters = parameters.updated(wind=max(parameters.wind, SLOWEST_BAKE))
    return (yield from simulate(plant, parameters, seed, fps, all_round=all_round))


def with_lines(sway: Sway, frequency: Floats) -> Sway:
    """The sway with each of its lines moved to the nearest of these frequencies."""
    if np.array_equal(frequency, sway.gusts.frequency):
        return sway
    nearest = np.abs(np.log(sway.gusts.frequency / frequency[:, None])).argmin(axis=0)
    merging = np.kron(np.eye(2), nearest == np.arange(len(frequency))[:, None])
    gusts = replace(sway.gusts, frequency=frequency)
    return replace(sway, gusts=gusts, response=product(merging, sway.response))


def knots_of(speed: float) -> Floats:
    """m/s. One of them is the baked speed."""
    above = math.floor(math.log(FASTEST_WIND / speed, KNOT_RATIO))
    return floats(speed * KNOT_RATIO ** np.arange(above + 1.0 - KNOTS, above + 1)).clip(
        0, FASTEST_WIND
    )


def strengths_of(sway: Sway) -> Steps[Floats]:
    """(nodes, KNOTS, 3) rad of lean, of swing, and by which twigs trail."""
    found, knots = [], knots_of(sway.parameters.wind)
    trail = twig_trail(sway, knots)
    for done, speed in enumerate(knots):
        yield Progress(_STAGE, done / KNOTS)
        strength = sway.strength_at(speed)
        found.append([strength[:, 0], np.linalg.norm(strength[:, 1:], axis=1), trail[:, done]])
    return floats(np.transpose(found, (2, 0, 1)))


def keyed(sway: Sway, links: Links, strengths: Floats, seed: int) -> WindBake:
    """The bake of these links, with the same shelter from every side."""
    plant, wind = sway.plant, sway.parameters
    chain, knots = links.chain(chain_of(sway.bending)), knots_of(wind.wind)
    strength = links.summed(strengths.reshape(len(strengths), -1)).reshape(-1, KNOTS, 3)
    strain = strength[:, -1, 2] * stoutness(plant.skeleton)[links.first_node]
    strength[..., 0] += strength[..., 2] / np.maximum(strain / _TRAIL_STRAIN, 1)[:, None]
    strength = strength[..., :2].clip(_LEAST_TURN)
    # Keys of about unit size keep their precision beside the joints' positions.
    gains = singles(chain.yields[:, 1:] / strength[:, np.abs(knots - wind.wind).argmin(), 1:])
    gusts = np.stack(
        [np.einsum("lm,lmx->lx", gains, key.take(chain.branch, axis=0)) for key in sway.response], 1
    )
    airspeed = airspeed_of(sway)
    flutter = np.sqrt(links.summed(blade_flutter(sway)[:, None] ** 2)[:, 0])
    return WindBake(
        links=KeyedLinks(
            parent=chain.parent,
            joint=chain.joint,
            arm=chain.arm,
            strength=np.log(strength),
            shelter=np.zeros_like(chain.arm),
            airspeed=airspeed[links.first_node],
            flutter=flutter,
            gusts=gusts,
        ),
        link_of_node=links.of_node,
        freedom=sway.loads.freedom,
        frequency=sway.gusts.frequency,
        period=sway.period,
        first_knot=float(knots[0]),
        flutter=flutter_of(plant, wind.flutter, sway.period),
        trembles=trembles(plant.shapes, wind.flutter, sway.period, seed),
        report=sway.report | {"keys": len(sway.response), "joints": len(chain.parent) - 1},
    )


def sheltered(bake: WindBake, sway: Sway, links: Links) -> WindBake:
    """With the first harmonic, round the compass, of the logarithm of each link's lean."""
    harmonic = np.zeros((len(links.first_node), 3))
    for direction, lean in sway.leans_all_round.items():
        harmonic += np.log(links.summed(lean).clip(_LEAST_TURN)) * heading(direction)[0] / 2
    harmonic = harmonic.clip(-1, 1)
    baked_for = np.mean([heading(side)[0] for side in sway.sides], axis=0)
    strength = bake.links.strength - (harmonic @ baked_for)[:, None, None]
    return replace(bake, links=replace(bake.links, strength=strength, shelter=harmonic))


def _fewest_links(sway: Sway, tolerance: float, in_gale: Floats) -> Steps[Links]:
    """Judged at nodes and organs' joints, so that the mesh's detail changes nothing."""
    skeleton = sway.plant.skeleton
    place = np.r_[np.arange(len(skeleton)), sway.plant.organs.place]
    place = place[spread_out(len(place), _PROBES)]
    probes = _Probes(sway, bind(skeleton, singles(skeleton.at(place, skeleton.position)), place))
    jointing = Jointing(sway.bending, probes.segments.yields[:, 0])
    # The root of the error falls about linearly with the count, so interpolating finds it soon.
    count, best = _FEWEST_LINKS * len(skeleton), None
    too_few, enough = (count, 1.0), (float(len(skeleton)), 0.0)
    for done in range(_TRIALS):
        yield Progress(_STAGE, done / _TRIALS)
        links = jointing.eased(jointing.links(count), in_gale)
        error = probes.error(sway, links)
        if error > tolerance:
            too_few = count, error**0.5
        elif done and error < _CLOSE * tolerance:
            enough, best = (count, error**0.5), links
        else:
            return links
        aim = ((1 + _CLOSE) / 2 * tolerance) ** 0.5
        share = np.clip((too_few[1] - aim) / (too_few[1] - enough[1]), 0.1, 0.9)
        count = too_few[0] + float(share) * (enough[0] - too_few[0])
    return best or links


class _Probes:
    """Some points, and where the simulation puts them at times spread over its loop."""

    def __init__(self, sway: Sway, points: Binding) -> None:
        self._nodes, self._points = compacted(points)
        self._times = floats(np.arange(_PROBE_TIMES) * (5**0.5 - 1) / 2 % 1 * sway.period)
        self.segments = chain_of(sway.bending)
        self._true = self._travel(sway, self.segments, self._nodes)

    def error(self, sway: Sway, links: Links) -> float:
        """RMS distance from their true places, over their RMS sway about the mean."""
        true = self._true
        missed = self._travel(sway, links.chain(self.segments), links.of_node[self._nodes]) - true
        # A steady wind has no sway to compare with.
        variation = max(true.var(axis=0).mean(), 0.01 * np.mean(true**2), 1e-30)
        return float(np.sqrt(np.mean(missed**2) / variation))

    def _travel(self, sway: Sway, chain: Chain, segments: Ints) -> Floats:
        freedom = singles(sway.loads.freedom[self._nodes, None, None])
        batches = sway.poses_of(chain, self._times, segments)
        return floats([skin(self._points, pose * freedom) for batch in batches for pose in batch])
