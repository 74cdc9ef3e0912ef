"""Adding a limb to a finished tree, with bark of its own and shoots like the tree's."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, floats, ints
from ..base.indices import spread_out
from ..base.progress import Steps, within
from ..base.randomness import uniform
from ..collide.untangle import untangle
from ..foliage.dressing import Canopy, seated
from ..foliage.light import Light, light_at
from ..foliage.seating import Poses
from ..foliage.sites import on_twigs, tips_of
from ..grow.tree.limbs import Limb, limb_wood
from ..grow.tree.parameters import TreeParameters
from ..mesh.assemble import assemble
from ..mesh.bark.meshing import mesh_bark
from ..mesh.plant_mesh import PlantMesh
from ..plant.joining import joined
from ..plant.organs import Organs
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton
from ..spatial.morton import morton_codes
from ..spatial.voxels import Voxels
from .moving import Moved

FEWEST_SHOOTS = 20  # on a tree from which a new limb's can be told
_CELL = 0.04  # of the tree's size
_DENSITY = 0.7  # of its shoots against the crown's, since it fills its cubes less
_BARK = (300, 3.5e-5)  # the fewest vertices; and for each node, as a share of the tree's detail


class Stock(NamedTuple):
    """What a new limb is made like."""

    tree: TreeParameters
    resolve: bool
    leafy: Plant | None = None  # the tree before it was cut, if too few shoots are left


def drawn(
    plant: Plant, mesh: PlantMesh, node: int, slot: int, limb: Limb, stock: Stock
) -> Steps[Moved]:
    wood, model = limb_wood(limb, stock.tree), plant
    if len(plant.organs) < FEWEST_SHOOTS and stock.leafy:
        model = stock.leafy
    part = replace(
        plant, skeleton=wood, organs=_shoots(wood, model, stock, limb.seed), kept_ids=None
    )
    budget = _BARK[0] + int(_BARK[1] * stock.tree.meshing.detail * len(wood))
    bark = mesh_bark(wood, budget, stock.tree.meshing.welded)
    if stock.resolve and len(part.organs):
        part, _ = yield from within(untangle(part, bark, True), 0, 1)

    # It joins as a second tree would, whose root is then merged into the bearer.
    count, both = len(plant.skeleton), joined(plant, part, np.eye(4))
    whole, kept = both.skeleton, np.arange(len(both.skeleton)) != count
    parent = np.where(whole.parent == count, node, whole.parent - (whole.parent > count))
    skeleton = replace(
        whole,
        position=whole.position[kept],
        parent=ints(parent[kept]),
        radius=whole.radius[kept],
        node_id=whole.node_id[kept],
        branch_start=ints(whole.branch_start - (whole.branch_start > count)),
    )
    skeleton.validate()

    def placed(own: Floats) -> Floats:
        return floats(np.maximum(own, 1e-6) + count - 1)

    organs = Organs.joined([plant.organs, replace(part.organs, place=placed(part.organs.place))])
    grown = replace(
        plant,
        skeleton=skeleton,
        organs=organs,
        kept_ids=both.kept_ids,
        drawn=ints(np.vstack([plant.drawn, [slot, plant.skeleton.node_ids_used]])),
    )
    bark = replace(
        bark, face_organ=ints(bark.face_organ + whole.branch_id[plant.skeleton.branches])
    )
    added = assemble(replace(part, kept_ids=grown.organ_id[len(plant.organs) :]), bark)
    added = replace(added, place=placed(added.place))
    # A tree that had lost all its shoots has no anchors.
    blank = added.part(np.zeros(len(added.place), bool))
    layers = PlantMesh.joined([blank, mesh]).layers if added.layers.keys() - mesh.layers else {}
    return Moved(grown, PlantMesh.joined([replace(mesh, layers=layers | mesh.layers), added]))


def _shoots(wood: Skeleton, model: Plant, stock: Stock, seed: int) -> Organs:
    if not len(model.organs):
        return model.organs
    cell = _CELL * np.ptp(model.skeleton.position, axis=0).max()
    dead, crown = np.zeros(len(wood), bool), model.organs.origin
    tips = wood.position[tips_of(wood, dead)]
    count = math.ceil(len(crown) * _cells(tips, cell) / _cells(crown, cell))
    count = min(math.ceil(_DENSITY * count), 3 * len(tips))
    light = light_at(np.vstack([wood.position, crown]), np.vstack([tips, crown]))
    own = Light._make(each[: len(wood)] for each in light)
    foliage, shapes = stock.tree.foliage, model.shapes
    sites = on_twigs(wood, dead, own, foliage, 2 * count, seed)
    first = spread_out(len(sites.place), count)
    sites = sites.chosen(ints(np.r_[first, np.setdiff1d(np.arange(len(sites.place)), first)]))
    origin, index = wood.at(sites.place, wood.position), np.arange(len(sites.place))
    like = model.organs.chosen(ints(uniform(seed, "like", index) * len(crown)))
    if model.joint_limits.plumb:
        sites = sites._replace(heading=like.rotation[:, :, 0], facing=like.rotation[:, :, 2])
    poses = Poses(like.shape, origin, sites.heading, sites.facing, like.scale)
    room = Canopy(math.inf, 1, Voxels.none(), sites if model.joint_limits.plumb else None)
    points = np.split(shapes.vertices, shapes.vertex_start[1:-1])
    rows, rotation = seated(wood, poses, len(first), points, foliage, room, seed)
    return replace(
        like.chosen(rows),
        origin=origin[rows],
        rotation=rotation,
        place=sites.place[rows],
        joint_radius=wood.at(sites.place[rows], wood.radius),
    )


def _cells(points: Floats, size: float) -> int:
    """How many cubes they fill. A limb's shoots are as dense as the crown's."""
    return len(np.unique(morton_codes(points, size)))
