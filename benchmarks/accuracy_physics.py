"""The solver against beam theory, and every species against the wind model and the ground."""

from __future__ import annotations

import numpy as np
from bl_ext.user_default.plantsim.core.air.parameters import WindParameters
from bl_ext.user_default.plantsim.core.base.arrays import Floats, floats
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species, species_names
from bl_ext.user_default.plantsim.core.mechanics.modes import main_mode
from bl_ext.user_default.plantsim.core.motion.effects.events import Saw
from bl_ext.user_default.plantsim.core.motion.physics.parameters import PhysicsParameters
from bl_ext.user_default.plantsim.core.motion.physics.wood import Specimen
from bl_ext.user_default.plantsim.core.motion.physics.world import World
from bl_ext.user_default.plantsim.core.plant.plant import Plant
from bl_ext.user_default.plantsim.core.plant.skeleton import Skeleton
from measure import show

LENGTH, RADIUS, LINKS, LOAD = 5.0, 0.05, 20, 50.0


def hold(world: World, force: Floats | float, frames: int) -> None:
    for frame in range(frames):
        world.force += force * np.sin(np.pi / 2 * min(2 * frame / frames, 1)) ** 2
        world.advance()


def released(world: World, expected: float) -> tuple[float, float]:
    """Frequency and damping ratio, from the energy over four periods after a sideways push."""
    period, height = round(world.fps / expected), world.wood.rest[:, 2:]
    hold(world, world.mass[:, None] * height / height.max() * (0.08, 0.06, 0), 6 * period)
    squares = []
    for _ in range(4 * period):
        world.advance()
        moved = world.position - world.wood.rest
        squares.append([world.mass @ (each**2).sum(axis=1) for each in (world.velocity, moved)])
    speeds, travels = np.reshape(squares, (4, period, 2)).mean(axis=1).T
    fading = -np.polyfit(np.arange(4) * period / world.fps, np.log(speeds), 1)[0]
    return np.sqrt(speeds.sum() / travels.sum()) / (2 * np.pi), fading / (4 * np.pi * expected)


def off(found: float, expected: float) -> float:
    return 100 * abs(found / expected - 1)


def cantilever() -> None:
    nodes = np.arange(LINKS + 1)
    position = np.outer(nodes, (0, 0, LENGTH / LINKS))
    plant = Plant(Skeleton.of(position, nodes - 1, np.full(len(nodes), RADIUS), [0, len(nodes)]))
    rigidity = plant.material.stiffness * 1e9 * np.pi / 4 * RADIUS**4
    mass = plant.material.density * np.pi * RADIUS**2
    theory = (
        LOAD * LENGTH**3 / (3 * rigidity),
        1.8751**2 / (2 * np.pi * LENGTH**2) * (rigidity / mass) ** 0.5,
    )
    found = []
    for substeps in (3, 6):
        world = World([Specimen(plant)], PhysicsParameters(substeps=substeps))
        hold(world, floats(np.outer(nodes == LINKS, (LOAD, 0, 0))), 240)
        sway = [world.position[-1, 0]]
        for _ in range(120):
            world.advance()
            sway.append(world.position[-1, 0])
        x = floats(sway)
        before = np.flatnonzero(x[:-1] * x[1:] < 0)[2:]
        zeros = (before + x[before] / (x[before] - x[before + 1])) / world.fps
        found.append((sway[0], 0.5 / np.diff(zeros).mean()))
    for what, usual, halved, expected in zip(("sag", "frequency"), *found, theory, strict=True):
        show(f"cantilever {what}: off beam theory", off(usual, expected), "%", at_most=5)
        show(f"cantilever {what}: change with half the step", off(halved, usual), "%", at_most=5)


def species(name: str) -> None:
    plant = finish(grow_tree(load_species(name), 0))
    world = World([Specimen(plant)])
    hold(world, 0, 1000)
    drift = 1000 * np.abs(world.position - world.wood.rest).max()
    show(f"{name}: drift in 1,000 frames", drift, "mm", at_most=1)
    expected = main_mode(plant, WindParameters())
    frequency, damping = released(world, expected[0])
    show(f"{name}: frequency off the wind model's", off(frequency, expected[0]), "%", at_most=15)
    show(f"{name}: damping off the wind model's", off(damping, expected[1]), "%", at_most=25)

    blade = floats([[[-4, -4, 0.8], [4, -4, 0.8], [0, 8, 0.8]]])
    world = World([Specimen(plant)], effects=[Saw(0, blade)])
    hold(world, 0, 360)
    tails, heads = world.tails()[world.loose], world.position[world.loose]
    level = np.linalg.norm((heads - tails)[:, :2], axis=1) / np.linalg.norm(heads - tails, axis=1)
    depth = world.wood.radius[world.loose] * level - np.minimum(tails[:, 2], heads[:, 2])
    show(f"{name}: deepest wood 15 s after felling", 100 * depth.max(), "cm", at_most=2)
    speed = np.average(np.linalg.norm(world.velocity, axis=1), weights=world.mass)
    show(f"{name}: mean speed by then", 1000 * speed, "mm/s")


cantilever()
for each in species_names():
    species(each)
