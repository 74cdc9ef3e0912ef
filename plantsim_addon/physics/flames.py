"""Flames that stand on the moving wood, the smoke and sparks that leave it, and their light."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.base import randomness
from ...core.base.arrays import Floats
from ...core.mechanics.loads import GRAVITY
from ...core.motion.effects import fire_visuals
from ...core.motion.effects.fire import Fire
from ...core.motion.effects.fire_visuals import Flames, Particles
from ..blender import current, meshes, versions
from ..blender.curves import keyed, keyframe, keyframe_vector
from ..blender.nodes import Graph, Node, Value, geometry_group
from ..materials import flame as materials
from . import sprites

_ASPECT = 2.7  # a flame's height over its width
_GROW_SECONDS, _FADE_SECONDS = 0.45, 0.7  # s in which a flame grows, and dies down
_PUFFS, _SPARKS = (11.0, 20_000), (320.0, 200_000)  # a second, and the most in all
_PUFF_SECONDS, _SPARK_SECONDS = 4.5, 2.2
_FIRELIGHT = (1.0, 0.36, 0.08)
_LAMP_WATTS = 0.2  # for each kW of fire, so that lamps give about the light that flames show


def show(
    fire: Fire, alight: Sequence[tuple[Any, Flames]], collection: Any, first_frame: int
) -> None:
    given = fire.parameters
    group = _flame_group(fire, first_frame)
    for body, flames in alight:
        made = sprites.add(
            f"{body.name} Flames",
            collection,
            meshes.positions(body.data, body.matrix_basis)[flames.vertex],
            group,
            vertex=flames.vertex,
            lit=first_frame + fire.fps * flames.lit,
            out=first_frame + fire.fps * flames.out,
            width=flames.width,
            fullness=flames.fullness,
            chance=_random_triples(fire, "flames", len(flames.vertex)),
        )
        made.visible_glossy = True
        versions.set_modifier_input(made.modifiers[0], "Body", body)
    if given.fire_smoke:
        puffs = fire_visuals.particles(fire, "smoke", *_PUFFS)
        group = sprites.group_of(
            "Smoke", lambda graph, points: _smoke(graph, points, fire, first_frame)
        )
        _add_particles("Smoke", collection, group, puffs, fire, first_frame)
    if given.fire_sparks:
        sparks = fire_visuals.particles(fire, "sparks", _SPARKS[0] * given.fire_sparks, _SPARKS[1])
        group = sprites.group_of("Sparks", lambda graph, points: _sparks(graph, points, fire))
        _add_particles("Sparks", collection, group, sparks, fire, first_frame)
    if given.fire_light:
        for lamp in fire_visuals.lamps(fire):
            # A parent's scale does not reach a light's size and power.
            radius, watts = lamp.radius / current.metres(), _LAMP_WATTS / current.metres() ** 2
            light: Any = bpy.data.lights.new("Firelight", "POINT")
            light.color, light.shadow_soft_size, light.energy = _FIRELIGHT, radius, 0
            # Shadows this soft need no detail, and sharp ones would overfill EEVEE's pool.
            light.shadow_maximum_resolution = radius / 25
            keyframe(light, "energy", 0, first_frame, watts * given.fire_light * lamp.power)
            made = bpy.data.objects.new("Firelight", light)
            keyframe_vector(made, "location", first_frame, lamp.position / current.metres())
            collection.objects.link(made)


def _random_triples(fire: Fire, purpose: str, count: int) -> Floats:
    return randomness.uniform(fire.seed, f"drawn {purpose}", np.arange(count)[:, None], range(3))


def _add_particles(
    name: str, collection: Any, group: Any, particles: Particles, fire: Fire, first_frame: int
) -> None:
    sprites.add(
        name,
        collection,
        particles.position,
        group,
        born=first_frame + fire.fps * particles.born,
        lean=particles.lean,
        size=particles.size,
        vigour=particles.intensity,
        chance=_random_triples(fire, name, len(particles.born)),
    )


def _flame_group(fire: Fire, first_frame: int) -> Any:
    def draw(graph: Graph, given: Node) -> Value:
        speed = max(fire.parameters.fire_speed, 1)
        age, over = (
            sprites.seconds(graph, graph.named(n, "FLOAT"), fire.fps) for n in ("lit", "out")
        )
        own, pace, tall = sprites.chance(graph)
        life = graph.smoothstep(age * speed, -0.1, _GROW_SECONDS)
        life *= graph.smoothstep(over * speed, -_FADE_SECONDS, 0.25, 1, 0)
        points = sprites.select(graph, given[0], life > 0.02)

        body = graph.node("GeometryNodeObjectInfo", given["Body"], transform_space="RELATIVE")
        foot = graph.node(
            "GeometryNodeSampleIndex",
            body["Geometry"],
            data_type="FLOAT_VECTOR",
            Value=graph.position(),
            Index=graph.named("vertex", "INT"),
        )[0]
        full = graph.named("width", "FLOAT")
        # A buoyant flame flickers at a frequency proportional to √(g / width).
        clock = age * (GRAVITY / full) ** 0.5 * (pace * 0.35 + 1.05)
        wander = (
            graph.node(
                "ShaderNodeTexNoise",
                Vector=graph.combine(own * 300, clock * 0.45, 0.0),
                Scale=1.0,
                Detail=1.0,
            )["Color"]
            - 0.5
        )
        surge = graph.separate(wander)[2]
        lean = keyed(graph, "Lean", first_frame, fire_visuals.flame_lean(fire))
        up = graph.unit(lean + wander * (0.6, 0.6, 0.0))
        width = full * (life * 0.6 + 0.4)
        height = width * _ASPECT * (tall * 0.4 + 0.8 + surge * 0.9)
        # The ball is larger than the flame in it, which must have room to wave.
        scale = graph.combine(width * 0.75, width * 0.75, height * 0.65)
        shape = _flame_shape(graph)
        balls = sprites.place(graph, points, shape, foot + up * (height * 0.42), up, scale)
        state = graph.combine(clock, own, life * (surge * 0.8 + graph.named("fullness", "FLOAT")))
        return graph.stored(balls, materials.SPRITE, state, "INSTANCE")

    return geometry_group("Flames", sprites.GEOMETRY | {"Body": "Object"}, draw)


def _flame_shape(graph: Graph) -> Value:
    ball = sprites.ball(graph, materials.flame())
    x, y, z = graph.separate(graph.position())
    taper = (1.15 - z) * 0.3
    wave = graph.math("SINE", z * 5.0) * (z + 1) * 0.08
    tongue = graph.node(
        "GeometryNodeSetPosition",
        sprites.ball(graph, materials.tongue(), 6, 10),
        Position=graph.combine(x * taper + wave, y * taper + wave, z * 0.68 - 0.05),
    )[0]
    both = graph.node("GeometryNodeJoinGeometry", [ball, tongue])[0]
    return graph.switch(graph.node("GeometryNodeIsViewport")[0], ball, both)


def _plume_state(graph: Graph, fire: Fire, lifetime: Any) -> tuple[Value, Value, Value]:
    """A particle's age as a share of its life, the size of its cell, and the plume's velocity."""
    age = sprites.seconds(graph, graph.named("born", "FLOAT"), fire.fps) / lifetime
    size = graph.named("size", "FLOAT")
    return age, size, graph.named("lean", "FLOAT_VECTOR") * (size * GRAVITY) ** 0.5


def _smoke(graph: Graph, points: Value, fire: Fire, first_frame: int) -> Value:
    own, pace, bulk = sprites.chance(graph)
    age, size, velocity = _plume_state(graph, fire, _PUFF_SECONDS)
    points = sprites.select(graph, points, (age > 0) * (age < 1))
    intensity = graph.named("vigour", "FLOAT")
    scatter = (graph.named("chance", "FLOAT_VECTOR") - 0.5) * (size * age * 4.0)
    travel = velocity * (age * _PUFF_SECONDS * (pace * 0.3 + 0.8) + 0.7)
    where = graph.position() + travel + scatter
    radius = size * (intensity * 1.3 + 0.7) * (age * 2.0 + 0.9) * (bulk * 0.5 + 0.75)
    shape = sprites.ball(graph, materials.smoke())
    puffs = sprites.place(graph, points, shape, where, (0.0, 0.0, 1.0), radius)
    thick = graph.smoothstep(age, 0.03, 0.25) * graph.smoothstep(age, 0.1, 1, 1, 0)
    state = graph.combine(age, own, thick * (intensity * 1.1 + 0.45) * fire.parameters.fire_smoke)
    overall = keyed(graph, "Fierceness", first_frame, fire_visuals.overall_intensity(fire))
    glow = graph.smoothstep(age, 0.05, 0.5, 1, 0) * overall * (0.22, 0.045, 0.005)
    puffs = graph.stored(puffs, materials.UNDERLIGHT, glow, "INSTANCE")
    return graph.stored(puffs, materials.SPRITE, state, "INSTANCE")


def _sparks(graph: Graph, points: Value, fire: Fire) -> Value:
    own, pace, span = sprites.chance(graph)
    lifetime = (span * span * 0.75 + 0.25) * _SPARK_SECONDS
    age, size, velocity = _plume_state(graph, fire, lifetime)
    points = sprites.select(graph, points, (age > 0) * (age < 1))

    def travel(share: Value) -> Value:
        seconds = share * lifetime
        seed = graph.combine(own * 300, pace * 300, seconds * 0.8)
        swirl = graph.node("ShaderNodeTexNoise", Vector=seed, Scale=1.0, Detail=1.0)["Color"] - 0.5
        return velocity * (seconds * (pace * 1.2 + 1.2)) + swirl * (size * (seconds * 5.0 + 2.0))

    offset = travel(age)
    streak = travel(age + 0.02 / lifetime) - offset
    thickness = size * (own * 0.016 + 0.01)
    scale = graph.combine(thickness, thickness, graph.vector_math("LENGTH", streak) * 0.6)
    where = graph.position() + offset
    shape = sprites.ball(graph, materials.spark(), 3, 2)
    sparks = sprites.place(
        graph, points, shape, where, streak, scale * graph.smoothstep(age, 0.6, 1, 1, 0)
    )
    return graph.stored(
        sparks, materials.SPRITE, graph.combine(age, own, 0.9 - age * 0.55), "INSTANCE"
    )
