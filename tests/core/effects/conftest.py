"""A plant that is the same up as down and left as right, so that any bias is the effect's."""

import numpy as np
import pytest

from plantsim.core.motion.physics.wood import Specimen
from plantsim.core.motion.physics.world import World
from plantsim.core.plant.organs import Organs, Shapes
from plantsim.core.plant.plant import Plant
from plantsim.core.plant.skeleton import Skeleton

LEAF = [[0, 0, 0], [0.1, -0.04, 0], [0.1, 0.04, 0]]


@pytest.fixture(scope="session")
def espalier():
    def make(pieces=1, leaves=True):
        """6 m tall, with twigs 2 m to either side along X every 25 cm. `pieces` to each 25 cm."""
        step, rise = 0.25 / pieces, 24 * pieces
        position = [[0, 0, step * node] for node in range(rise + 1)]
        parent, radius, start = list(range(-1, rise)), [0.06] * (rise + 1), [0]
        for joint in range(4 * pieces, rise + 1, pieces):
            for side in (-1, 1):
                start.append(len(parent))
                for node in range(8 * pieces):
                    position.append([side * step * (node + 1), 0, step * joint])
                    parent.append(len(parent) - 1 if node else joint)
                    radius.append(0.008)
        skeleton = Skeleton.of(position, parent, radius, [*start, len(parent)])
        place = np.arange(rise + 1, len(parent) if leaves else 0) - 0.5
        organs = Organs.of(
            len(place),
            origin=skeleton.at(place, skeleton.position),
            place=place,
            area=0.06 / pieces,
            mass=0.02 / pieces,
        )
        return Plant(skeleton, Shapes.single(LEAF, [[0, 1, 2]]), organs)

    return make


@pytest.fixture(scope="session")
def standing():
    def make(plant, x=0.0, y=0.0):
        matrix = np.eye(4)
        matrix[:2, 3] = x, y
        return Specimen(plant, matrix)

    return make


@pytest.fixture(scope="session")
def held():
    def run(specimens, effects, seconds, fps=24):
        """The effects alone, on plants that are held still."""
        world = World(specimens, fps=fps)
        for world.frame in range(round(seconds * fps)):
            world.air[:] = world.force[:] = 0
            for effect in effects:
                effect.act(world)
        return world

    return run
