"""Tiny jobs that between them call every kernel, with the types that real jobs use.

Several run at once, so each of the early ones keeps to its own kernels: wheat, which grows without
any, stands in for a tree.
"""

from __future__ import annotations

import numpy as np

from ..air.parameters import WindParameters
from ..air.shelter import Crowns, attenuation
from ..base.arrays import Floats, flags, floats, ints, singles
from ..base.progress import finish
from ..base.randomness import uniform
from ..collide.crowding import Crowding
from ..collide.hierarchy import box_shapes
from ..collide.meshes import Copies, scene_of_triangles
from ..collide.parting import parted
from ..collide.scene import Scene
from ..collide.untangle import untangle
from ..encode.game.crowns import Crown
from ..encode.game.drawing import View, covering
from ..encode.game.pieces import pieces_of
from ..encode.game.rig import fit_rig
from ..encode.gltf.morphs import Clip
from ..encode.gltf.parts import Look, Part
from ..encode.wind.baking import bake_wind
from ..encode.wind.contact import contacts_of
from ..grow.plot.plots import Source, find_trees
from ..grow.scan.parameters import ScanOptions
from ..grow.tree.grower import grow_tree
from ..grow.tree.species import load_species
from ..grow.wheat.grower import grow_wheat
from ..grow.wheat.parameters import WheatParameters
from ..light.canopy import preparing
from ..light.geometry import Member
from ..light.measurement import measuring
from ..light.parameters import LightParameters
from ..mesh.assemble import assemble
from ..mesh.bark.meshing import mesh_bark
from ..mesh.bark.scars import scarred
from ..mesh.edges import edges_of
from ..mesh.places import on_branches
from ..mesh.surface import Surface
from ..motion.effects.debris import Debris, Throw
from ..motion.effects.events import Obstacle, Saw
from ..motion.effects.fire import Fire, Ignition
from ..motion.physics.wood import Specimen
from ..motion.physics.world import Effect, World
from ..plant.marks import Scars
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton
from ..plant.subtrees import subtree_sum
from ..spatial.closest import Faces
from ..spatial.components import components
from ..spatial.land import Land, Lattice, survey
from ..spatial.neighbours import nearest
from ..spatial.rasters import Raster
from ..stand.culling import in_view
from ..stand.parameters import ForestParameters
from ..stand.scatter import scatter


def bark() -> None:
    surface = mesh_bark(_fork(), 500)
    edges_of(surface.face_start, surface.corners, len(surface.vertices))
    subtree_sum(ints([-1]), [1])
    scarred(surface, _fork(), Scars(np.ones(1), np.eye(1, 3), np.ones(1), np.zeros(1)))


def trees() -> None:
    finish(grow_tree(load_species("oak").updated(height=3), 0))


def colonization() -> None:
    finish(grow_tree(load_species("oak").updated(height=3, growth="at_once", leaves=False), 0))


def collisions() -> None:
    finish(untangle(_wheat(), Surface.none(), resolve=True))
    # Only a tree's shoots get boxes with axes of their own.
    box_shapes(np.eye(3), ints([[0, 1, 2]]), ints([0, 3]), ints([0, 1]), ints([1]), flags([True]))
    components(2, ints([0]), ints([1]))
    scene_of_triangles(np.eye(3), [[0, 1, 2]], [0])
    Crowding.of(Scene.of_plant(_wheat(), Surface.none()), ints([0]))
    nearest(np.eye(3), np.eye(3), 1)


def wheat() -> None:
    lodged = finish(grow_wheat(WheatParameters().updated(rows=1, columns=2, lodging=1), 0))
    contacts_of(lodged, assemble(lodged, Surface.none()))


def wind() -> None:
    plant, free = _wheat(), WindParameters(loop=24, wind_contact=False)
    finish(bake_wind(plant, assemble(plant, Surface.none()), free, 0, 24.0))


def grammars() -> None:
    finish(parted(finish(grow_tree(load_species("palm").updated(leaves=False), 0))))


def stands() -> None:
    one = np.ones(1)
    finish(scatter(ForestParameters(trees=4), one, ints([0]), one, 0))
    finish(attenuation(Crowns(np.zeros((1, 3)), one, one, one / 2, one)))
    survey(Land.inside(floats([[1, 0], [0, 1], [-1, -1]])), Lattice(np.zeros(2), np.eye(2), (2, 2)))
    raster = Raster(np.zeros(2), 1.0, (2, 2))
    raster.blurred(raster.discs(np.zeros((1, 2)), 1), 2)
    Land.rectangle(-np.ones(2), np.ones(2)).level_under(np.zeros((1, 3)))
    in_view(np.eye(8, 3), singles(one), singles(one), singles(one))


def scans() -> None:
    points = scanned_fork()
    for cloud in (points, np.r_[points, np.add(points, [3, 0, 0])]):
        finish(find_trees([Source.of_points("", cloud)], ScanOptions()))
    on_branches(_fork(), np.zeros((1, 3)), ints([0]))


def hedges() -> None:
    Faces.of("", np.eye(3)[None]).closest(np.zeros((1, 3)))


def export() -> None:
    corners, look = singles(np.eye(3)), Look("Leaf", np.ones((1, 1, 4), np.float32))
    every, place = ints([0, 1, 2]), floats([1, 2, 3])
    leaf = Part(look, every, 0 * corners, corners, corners[:, :2], corners, every[None])
    pieces = pieces_of(np.eye(3), [leaf], every)
    Crown.of(pieces)
    finish(covering(pieces, View.of(pieces, every[:1], np.eye(3)), 4))
    clip = Clip(np.eye(3), corners[None], floats([[0], [1], [0]]))
    finish(fit_rig(_fork(), clip, place, every, 2))


def light() -> None:
    corners = floats([[0, 0, 1], [1, 0, 1], [0, 1, 1]])
    leaf = Member(corners, ints([[0, 1, 2]]), ints([0]), ints([1]), Copies.none(), np.eye(4))
    finish(measuring(finish(preparing([leaf], None, 1)), LightParameters(rays=1000)))


def physics() -> None:
    wall = floats([[[0.1, -9, -9], [0.1, 9, -9], [0.1, 0, 9]]])
    blade = floats([[[-9, -9, 1], [9, -9, 1], [0, 9, 1]]])
    fire, stone = Fire([Ignition(0, (0, 0, 2), 2)]), Debris([Throw(0, (-1, 0, 1), (9, 0, 0))])
    effects: list[Effect] = [Obstacle(lambda _: wall), Saw(1, blade), fire, stone]
    world = World([Specimen(Plant(_fork()))], effects=effects)
    for _ in range(24):
        world.pull(2, (-1, 0, 4))
        world.advance()
    world.poses(0)
    world.ground.height(world.position)


def scanned_fork() -> Floats:
    fork, index = _fork(), np.arange(3000)
    place, turn = 3 * uniform(0, "place", index), 2 * np.pi * uniform(0, "turn", index)
    around = np.column_stack([np.cos(turn), np.sin(turn), np.zeros_like(turn)])
    return floats(fork.at(place, fork.position) + around * fork.at(place, fork.radius)[:, None])


def _fork() -> Skeleton:
    position = np.array([[0, 0, 0], [0, 0, 2], [-0.5, 0, 4], [1, 0, 3.5]])
    return Skeleton.of(position, [-1, 0, 1, 1], [0.12, 0.1, 0.05, 0.04], [0, 3, 4])


def _wheat() -> Plant:
    return finish(grow_wheat(WheatParameters().updated(rows=2, columns=3), 0))
