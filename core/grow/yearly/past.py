"""A tree's past, for a time-lapse: when each vertex grew, and the wood and shoots that it has shed.

Wood is shown where it ended up, so the sag of its limbs is there from the start.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints, singles
from ...base.errors import PlantSimError
from ...base.indices import chain_ends, renumbering, spread_out
from ...base.progress import Progress, Steps, within
from ...base.randomness import uniform
from ...foliage.light import light_at
from ...foliage.parameters import Foliage
from ...foliage.sites import on_twigs, tips_of
from ...mesh.assemble import assemble
from ...mesh.bark.meshing import STEM_BUDGET, mesh_bark
from ...mesh.plant_mesh import PlantMesh
from ...mesh.surface import Surface
from ...plant.nodes import skeleton_of
from ...plant.organs import Organs
from ...plant.plant import Plant
from ...plant.skeleton import Skeleton
from ...plant.subtrees import path_sum, subtree_sum
from ...spatial.neighbours import nearest
from .annals import Annals, annals_of
from .grower import Moment
from .nodes import NEVER

MOST_SHED_NODES = 30_000
TURNOVER = 0.12  # of the tree's age, for which one shoot is shown; at least a year
FADING = 0.6  # of that time, in which it grows or withers


class Timing(NamedTuple):
    """A row for each vertex."""

    back: Floats  # (vertices, 3) m to where its piece of the axis starts from
    farther: Floats  # the same for the ring at that start, which it rides on
    inward: Floats  # (vertices, 3) m to that axis
    birth: Floats  # (vertices, 3) the ages at which it starts and arrives, and its first thickness
    thickening: Floats  # (vertices, 3) the age at which that ends, its exponent, that ring's start
    end: Floats  # (vertices, 3) the ages between which it withers, and that ring's arrival
    host: Ints  # the vertex of the present mesh whose motion it takes
    pivot: Ints  # the same for its shoot's joint


class Past(NamedTuple):
    age: float
    heights: Floats  # (3,) m at a twentieth, a quarter and all of that age
    present: Timing
    shed: PlantMesh
    shed_timing: Timing


def past_of(moment: Moment, foliage: Foliage, plant: Plant, mesh: PlantMesh) -> Steps[Past]:
    annals = yield from within(annals_of(moment), 0, 0.5)
    skeleton, age = plant.skeleton, moment.age
    if not _is_alike(annals, plant):
        raise PlantSimError("it was grown by another version, or joined to another; regrow it")
    annals, ids = _as_shaped(annals, plant, age), skeleton.node_id
    standing = np.isin(np.arange(len(annals.born)), np.r_[0, ids])
    stood = path_sum(annals.parent, ~standing & (annals.fell > age)) == 0  # and was not pruned off

    yield Progress("Meshing shed wood", 0.5)
    wood, wood_ids = _shed_wood(annals, stood & ~standing)
    budget = 4 * len(wood) + STEM_BUDGET * int(wood.is_stem.sum())
    bark = mesh_bark(wood, budget, welded=False) if len(wood_ids) else Surface.none()
    organs, appear, vanish = yield from within(
        _shoots(moment, annals, stood, foliage, plant), 0.6, 0.9
    )
    shed = assemble(replace(plant, skeleton=wood, organs=organs, kept_ids=None), bark)

    present = _timing(annals, skeleton, ints(ids), mesh, age)
    anchors = mesh.anchors()
    span = _turnover(age)
    due = age - span * (FADING + (1 - FADING) * uniform(0, "due", np.arange(len(anchors))))
    borne = np.minimum(present.birth[anchors[:, 0], 1], age - 0.2 * FADING * span)
    _date_shoots(present, anchors, np.maximum(due, borne), np.full(len(anchors), 2 * age + 9), age)
    present.pivot[anchors] = anchors[:, :1]

    timing = _timing(annals, wood, wood_ids if len(wood_ids) else ints([0, 0]), shed, age)
    _date_shoots(timing, shed.anchors(), appear, vanish, age)
    points = floats(mesh.vertices)
    stem = np.cumsum(wood.parent < 0) - 1
    feet = nearest(points, wood.position[wood.parent < 0], 1).point[:, 0]
    root = ints(path_sum(wood.parent, stem * (wood.parent < 0)))
    timing.host[:] = timing.pivot[:] = feet[root[ints(np.ceil(shed.place))]]
    if len(organs):
        like = anchors[nearest(points[anchors[:, 0]], organs.origin, 1).point[:, 0]]
        timing.host[shed.anchors()], timing.pivot[shed.anchors()] = like, like[:, :1]
    heights = [
        moment.life.size(age * share).height * moment.stretch[2] for share in (0.05, 0.25, 1)
    ]
    return Past(age, floats(heights), present, shed, timing)


def _is_alike(annals: Annals, plant: Plant) -> bool:
    ids, parent = (plant.history[name] for name in ("node_id", "parent"))
    own = plant.skeleton.node_id[~plant.is_drawn]
    if max(ids.max(), own.max()) >= len(annals.parent):
        return False
    is_seen = np.isin(ids, own) & (parent >= 0)
    return bool((annals.parent[ids[is_seen]] == ids[parent[is_seen]]).all())


def _as_shaped(annals: Annals, plant: Plant, age: float) -> Annals:
    """With the wood where leaning and edits have put it, and with a past for drawn limbs."""
    skeleton, known = plant.skeleton, len(annals.parent)
    more = max(skeleton.node_ids_used - known, 0)
    annals = Annals._make(np.concatenate([each, each[:1].repeat(more, axis=0)]) for each in annals)
    annals.radius[known:], annals.died[known:] = annals.radius[:known].min(), 0
    annals.fell[known:], annals.trunk[known:], annals.parent[known:] = 0, np.inf, 0
    ids, is_drawn = skeleton.node_id, plant.is_drawn
    if is_drawn.any():
        bearer = chain_ends(np.where(is_drawn, skeleton.below, np.arange(len(ids))))
        path = path_sum(skeleton.parent, skeleton.segment_length * is_drawn)
        longest, since = np.zeros(len(ids)), np.minimum(annals.born[ids[bearer]], 0.95 * age)
        np.maximum.at(longest, bearer, path)
        born = since + 0.95 * (age - since) * (path / (longest[bearer] + 1e-9)) ** 1.3
        began = np.where(is_drawn[skeleton.below], born[skeleton.below], since)
        columns: dict[str, Any] = {
            "parent": ids[skeleton.below],
            "radius": skeleton.radius,
            "began": began,
        }
        columns |= {"born": born, "died": NEVER, "fell": NEVER, "exponent": 1.0, "trunk": 1.0}
        for name, values in columns.items():
            getattr(annals, name)[ids[is_drawn]] = np.broadcast_to(values, len(ids))[is_drawn]
    moves, follows = np.zeros_like(annals.position), np.maximum(annals.parent, 0)
    moves[ids], follows[ids] = skeleton.position - annals.position[ids], ids
    return annals._replace(position=annals.position + moves[chain_ends(follows)])


def _turnover(age: Any) -> Any:
    return np.maximum(TURNOVER * age, np.minimum(0.3 + age / 3, 1))


def _shed_wood(annals: Annals, is_shed: Flags) -> tuple[Skeleton, Ints]:
    """What was thickest for the tree's size when it fell, each piece on a root of its own."""
    notable = np.where(is_shed, annals.radius / annals.trunk, 0)
    least = np.sort(notable)[-MOST_SHED_NODES:][0]
    kept = is_shed & (subtree_sum(annals.parent, notable > least) > 0)
    rows = np.flatnonzero(kept)
    if not len(rows):
        return Skeleton.of(np.eye(2, 3), [-1, 0], [1, 1], [0, 2]), ints([])
    first = rows[~kept[annals.parent[rows]]]
    parent = renumbering(kept)[annals.parent[rows]] + len(first)
    parent[np.searchsorted(rows, first)] = np.arange(len(first))
    ids = ints(np.r_[annals.parent[first], rows])
    parent, order = ints(np.r_[np.full(len(first), -1), parent]), ints(np.arange(len(ids)))
    radius = annals.radius[np.r_[first, rows]]
    wood = skeleton_of(annals.position[ids], parent, radius, (order, len(ids)))
    # A root is as old as the wood that it bears, and falls with it.
    return wood, ints(np.r_[first, rows][wood.node_id])


def _timing(annals: Annals, skeleton: Skeleton, ids: Ints, mesh: PlantMesh, age: float) -> Timing:
    """For bark. A ring moves out from the ring before it, and then thickens."""
    place, count = mesh.place, len(mesh.place)
    born = np.where(skeleton.parent < 0, annals.began[ids], annals.born[ids])
    # A side shoot sets out from its parent only when its own year comes.
    node, share = ints(np.ceil(place)), skeleton.blend(place)[2]
    arrives = np.minimum(annals.began[ids][node] * (1 - share) + born[node] * share, age)
    # Each vertex sets out from the earliest that it shares a face with.
    order = np.argsort(arrives, kind="stable")
    rank = np.argsort(order)
    if len(mesh.corners):
        earliest = np.minimum.reduceat(rank[mesh.corners], mesh.face_start[:-1])
        np.minimum.at(rank, mesh.corners, np.repeat(earliest, np.diff(mesh.face_start)))
    before = order[rank]
    axis = skeleton.at(place, skeleton.position)
    starts = np.clip(arrives[before], arrives - 1.5, arrives - 0.05).clip(0)

    own = ids[node]
    first = np.minimum(annals.radius.min() / skeleton.at(place, skeleton.radius), 1)
    gone = np.where(annals.fell[own] > age, 2 * age + 9, annals.fell[own])
    grown = np.maximum(np.minimum(annals.died[own], age), arrives + 1e-3)
    return Timing(
        floats(axis[before] - axis),
        floats(axis[before[before]] - axis[before]),
        floats(axis - mesh.vertices),
        floats(np.c_[starts, np.maximum(arrives, 1e-3), first]),
        floats(np.c_[grown, annals.exponent[own], starts[before]]),
        floats(np.c_[gone - FADING * _turnover(gone), gone, np.maximum(arrives[before], 1e-3)]),
        *np.tile(ints(np.arange(count)), (2, 1)),
    )


def _date_shoots(timing: Timing, anchors: Ints, appear: Floats, vanish: Floats, age: float) -> None:
    timing.back[anchors] = timing.farther[anchors] = timing.inward[anchors] = 0
    full = np.minimum(appear + FADING * _turnover(appear), age)
    timing.birth[anchors] = np.c_[appear, full, np.ones(len(anchors))][:, None]
    timing.end[anchors, :2] = np.c_[vanish - FADING * _turnover(vanish), vanish][:, None]


def _shoots(
    moment: Moment, annals: Annals, stood: Flags, foliage: Foliage, plant: Plant
) -> Steps[tuple[Organs, Floats, Floats]]:
    """Generations of the tree's own shoots, and the ages at which each appears and is gone."""
    tables, appear, vanish, model = [Organs.of(0)], [np.zeros(0)], [np.zeros(0)], plant.organs
    age, final = moment.age, moment.life.size(moment.age)
    while len(model) and (age := age - float(_turnover(age))) > 0.1:
        yield Progress("Growing past shoots", 1 - age / moment.age)
        size, seed = moment.life.size(age), len(tables)
        alive = stood & (annals.born <= age + 0.2) & (annals.died > age)
        alive &= path_sum(annals.parent, ~alive) == 0
        rows = ints(np.flatnonzero(alive))
        if len(rows) < 2:
            break
        parent = ints(renumbering(alive)[annals.parent[rows]])
        radius = annals.radius.min() * subtree_sum(parent, np.ones(len(rows))) ** 0.3
        then = skeleton_of(annals.position[rows], parent, radius, (rows, len(alive)))
        wanted = len(model) * (size.width / final.width) ** 2 * (size.height / final.height) ** 0.2
        count, dead = math.ceil(wanted), np.zeros(len(then), bool)
        light = light_at(then.position, then.position[tips_of(then, dead)])
        sites = on_twigs(then, dead, light, foliage, count, seed)
        sites = sites.chosen(ints(spread_out(len(sites.place), count)))
        origin, node = then.at(sites.place, then.position), then.node_id[ints(np.ceil(sites.place))]
        like = model.chosen(ints(uniform(seed, "like", np.arange(len(node))) * len(model)))
        tables.append(
            Organs.of(
                len(node),
                shape=like.shape,
                origin=origin,
                rotation=sites.rotation,
                scale=like.scale * min(0.5 + size.height / 4, 1),
                tint=singles(like.tint),
            )
        )
        span = float(_turnover(age))
        due = np.maximum(
            age - span * (FADING + uniform(seed, "due", np.arange(len(node))) * 0.8),
            annals.born[node] - 0.1,
        ).clip(0)
        appear.append(due)
        ends = np.minimum(due + span * (1.15 + FADING), annals.died[node] + FADING * span)
        vanish.append(np.minimum(ends, moment.age))
    return Organs.joined(tables), np.concatenate(appear), np.concatenate(vanish)
