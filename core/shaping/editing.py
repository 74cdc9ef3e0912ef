"""Edits: making one from what an artist asks, and doing one to a tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints
from ..base.errors import PlantSimError
from ..base.progress import Steps
from ..grow.tree.limbs import Limb, usual_radius
from ..grow.tree.training import LONGEST_GUIDE
from ..mesh.plant_mesh import PlantMesh
from ..mesh.pruning import Pruned, cut_places, pruned, sawn_at, trimmed
from ..plant.edits import Edit
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton
from ..spatial.crossings import crossings
from ..spatial.lines import arc_of, points_at
from . import moving
from .addresses import limb_of, names_of, node_at, nodes_named
from .clearing import collar_place
from .drawing import Stock, drawn

SHORTEST_LIMB = 0.05  # m
_BEARING = 5  # radii, within which stout wood and not a nearer twig takes a new limb


def _edit(kind: str, plant: Plant, nodes: Sequence[int] | Ints, *values: float) -> Edit:
    names = names_of(plant, plant.skeleton.node_id[ints(nodes)])
    return Edit(kind, 0, names, tuple(map(float, values)))


def chain_to(skeleton: Skeleton, node: int) -> Ints:
    """What bends when a node is held."""
    free = moving.free_part(skeleton, limb_of(skeleton, node))
    return free[free <= max(node, free[0])]


def bend(plant: Plant, node: int, move: Floats) -> Edit:
    chain = chain_to(plant.skeleton, node)
    turns = moving.turns_toward(plant.skeleton, chain, plant.skeleton.position[chain[-1]] + move)
    return _edit("bend", plant, chain, *turns.ravel())


def lengthen(plant: Plant, limb: Ints, metres: float) -> Edit:
    chain = moving.free_part(plant.skeleton, limb)
    return _edit("lengthen", plant, chain, moving.length_factor(plant.skeleton, chain, metres))


def thicken(plant: Plant, limb: Ints, factor: float) -> Edit:
    low, high = moving.FACTORS
    if not low <= factor <= high:
        raise PlantSimError(f"factor must be from {low:g} to {high:g}, not {factor!r}")
    return _edit("thicken", plant, limb[:1], factor)


def remove(plant: Plant, limb: Ints) -> Edit:
    return _edit("remove", plant, limb[:1])


def draw(plant: Plant, points: Floats, radius: float, slot: int, node: int | None = None) -> Edit:
    """From a `node`, or else the nearest to the first point. A `radius` of 0 suits its length."""
    if len(points) < 2:
        raise PlantSimError("a limb must reach from one point to another, so it needs at least two")
    skeleton = plant.skeleton
    node = node_at(skeleton, points[0], _BEARING) if node is None else node
    line, bearer = points - skeleton.position[node], float(skeleton.radius[node])
    line = np.vstack([np.zeros(3), _outside(line, skeleton.frame[node, :, 2], bearer)]).round(5)
    line = line[np.r_[True, np.diff(arc_of(line)) > 1e-4]]
    length = float(arc_of(line)[-1])
    if not SHORTEST_LIMB <= length <= LONGEST_GUIDE:
        raise PlantSimError(
            f"a limb must reach {SHORTEST_LIMB:g} to {LONGEST_GUIDE:g} m out of its bearer"
        )
    size = slot, radius or usual_radius(length, bearer), *_stature(skeleton)
    return _edit("draw", plant, [node], *size, *(line + skeleton.position[node]).round(5).ravel())


def _outside(line: Floats, axis: Floats, radius: float) -> Floats:
    """A line from where it first leaves a bearer that passes through the origin."""
    arc = np.linspace(0, min(arc_of(line)[-1], 4 * radius + 0.2), 40)
    near = points_at(line, arc)
    is_inside = np.linalg.norm(np.cross(near, axis), axis=1) < 0.9 * radius
    leaves = arc[np.argmin(is_inside)] if not is_inside.all() else min(2 * radius, arc[-1])
    return np.vstack([points_at(line, floats([leaves])), line[arc_of(line) > leaves + 0.01]])


def _stature(skeleton: Skeleton) -> tuple[float, float]:
    return max(float(skeleton.position[:, 2].max()), 1e-3), float(skeleton.radius.max())


def is_dormant(plant: Plant, edit: Edit) -> bool:
    """Whether its wood has not grown yet, or has been cut off."""
    return bool(edit.nodes) and nodes_named(plant, edit.nodes[:1])[0] < 0


def done(
    plant: Plant, mesh: PlantMesh, edit: Edit, stock: Stock, seed: int, end_grain: int
) -> Steps[Pruned]:
    """Any edit of a limb. Sawn faces take the material slot `end_grain`."""
    skeleton, values, nodes = plant.skeleton, floats(edit.values), nodes_named(plant, edit.nodes)
    if not edit.nodes:  # a limb that was drawn on other wood
        foot = values[4:7] * min(_stature(skeleton)[0] / values[2], 1)
        nodes = ints([node_at(skeleton, foot, _BEARING)])
    is_linked = np.r_[nodes[0] >= 0, (nodes[1:] >= 0) & (skeleton.parent[nodes[1:]] == nodes[:-1])]
    chain, after = ints(nodes[np.minimum.accumulate(is_linked)]), moving.Moved(plant, mesh)
    source = ints(np.arange(len(mesh.place)))
    match edit.kind if len(chain) else "":
        case "bend":
            turns = values.reshape(-1, 3)[: len(chain)]
            after = moving.Mover(plant, mesh, chain).moved(turns, 1)
        case "lengthen":
            after = moving.Mover(plant, mesh, chain).moved(np.zeros((len(chain), 3)), values[0])
        case "thicken":
            after = moving.thickened(plant, mesh, chain[0], values[0])
        case "remove":
            place = collar_place(skeleton, chain[0])
            return (yield from pruned(plant, mesh, floats([place]), end_grain))
        case "draw":
            node, slot, line = chain[0], int(values[0]), values[4:].reshape(-1, 3)
            # A limb thickens with the tree. Its line stays as drawn, and on a younger tree is less.
            taller, thicker = np.divide(_stature(skeleton), values[2:4]).clip(0.05, 4)
            bearer, base = float(skeleton.radius[node]), skeleton.position[node]
            limb = Limb(
                base + line - line[0],
                values[1] * thicker,
                bearer,
                seed + slot,
                max(thicker, 1) ** 0.6,
                min(taller, thicker, 1),
            )
            after = yield from drawn(plant, mesh, node, slot, limb, stock)
            beside = np.abs(mesh.place - node).argmin()
            source = ints(np.r_[source, np.full(len(after.mesh.place) - len(source), beside)])
    after.plant.skeleton.validate()
    return Pruned(*after, source)


def cut(plant: Plant, mesh: PlantMesh, cutter: Floats, end_grain: int) -> Steps[Pruned]:
    """What a surface (t, 3, 3) leaves. The plant remembers the cuts, so that it can grow on."""
    places = cut_places(plant.skeleton, cutter)
    left = yield from pruned(plant, mesh, places, end_grain)
    if len(places):
        sawn = np.vstack([plant.sawn, sawn_at(plant.skeleton, places)])
        left = left._replace(plant=replace(left.plant, sawn=sawn))
    return trimmed(left, lambda joints, edges: ints(np.ceil(crossings(joints, edges, cutter))))
