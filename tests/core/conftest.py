"""Plants small enough to check by other means."""

import numpy as np
import pytest

from plantsim.core.mesh.assemble import assemble
from plantsim.core.mesh.bark.meshing import mesh_bark
from plantsim.core.plant.organs import Organs, Shapes
from plantsim.core.plant.plant import Plant
from plantsim.core.plant.skeleton import Skeleton

LEAF = [[0, 0, 0], [0.1, -0.04, 0], [0.1, 0.04, 0]]


@pytest.fixture(scope="session")
def pole():
    def make(taper=1.0, segments=60, length=5.0, radius=0.05, toward=(0, 0, 1), tip_mass=0):
        x = np.linspace(0, 1, segments + 1)
        position = np.outer(length * x, toward)
        parent = np.arange(segments + 1) - 1
        skeleton = Skeleton.of(position, parent, radius * (1 + (taper - 1) * x), [0, segments + 1])
        bob = Organs.of(int(tip_mass > 0), origin=position[-1], place=segments, mass=tip_mass)
        return Plant(skeleton, Shapes.single(LEAF, [[0, 1, 2]]), bob)

    return make


@pytest.fixture(scope="session")
def tree():
    """About 7 m tall: a trunk, 6 limbs, 36 boughs and 216 twigs, with instanced and real leaves."""
    random = np.random.default_rng(4)
    position, parent, radius, start = [[0, 0, 0]], [-1], [0.08], [0]
    waiting = [(0, np.array([0, 0, 1.0]), 6.0, 0.08, 0)]
    for joint, heading, length, thickness, order in waiting:
        if order:
            start.append(len(parent))
        for step in range(8 if order < 3 else 2):
            position.append(position[joint] + heading * length / (8 if order < 3 else 2))
            parent.append(joint)
            radius.append(thickness * (1 - 0.08 * step))
            joint = len(parent) - 1
            if order < 3 and step >= 2:
                away = np.cross(heading, random.normal(size=3))
                away = away / np.linalg.norm(away) + 0.6 * heading
                shoot = (away / np.linalg.norm(away), 0.33 * length, max(0.45 * radius[-1], 0.002))
                waiting.append((joint, *shoot, order + 1))
    skeleton = Skeleton.of(position, parent, radius, [*start, len(parent)])
    place = np.flatnonzero(skeleton.radius < 0.0035) - 0.25
    shapes = Shapes.joined([Shapes.single(LEAF, [[0, 1, 2]], instanced=i) for i in (True, False)])
    leaves = Organs.of(
        len(place),
        shape=np.arange(len(place)) % 2,
        origin=skeleton.at(place, skeleton.position),
        place=place,
        area=0.03,
        mass=0.007,
    )
    return Plant(skeleton, shapes, leaves)


@pytest.fixture(scope="session")
def tree_mesh(tree):
    return assemble(tree, mesh_bark(tree.skeleton, 8000, True))
