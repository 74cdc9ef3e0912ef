"""Visible rain: streaks that fall through boxes and wrap round in them.

Drops to the horizon cannot be drawn. Nested boxes go with the camera, each with coarser streaks
than the one inside it, and one more stands around the plants for any other view. The drops stay
put in the world as a box moves.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.base import randomness
from ...core.base.arrays import floats
from ...core.motion.effects.parameters import HEAVY_RAIN
from ...core.motion.effects.rain import Rain
from ...core.motion.effects.series import held
from ..blender.curves import keyed
from ..blender.nodes import Graph, Value
from ..materials import flame as materials
from . import sprites

_DROPS = 9000  # in each box, in heavy rain
_BOXES = (0.5, 1.3, 3.4)  # about the camera, in sizes of the plants' own box
_EXPOSURE = 1 / 40  # s, over which a drop draws its streak
_THICKNESS = 0.00016  # of a streak, over the size of its box


def show(rain: Rain, collection: Any, first_frame: int) -> None:
    frames = range(len(rain.open_wetness))
    amount = np.sqrt(floats([held(rain.rate, frame) for frame in frames]) / HEAVY_RAIN)
    if not amount.any():
        return
    velocity = floats([rain.velocity(frame) for frame in frames])
    fallen = np.cumsum(velocity, axis=0) / rain.fps
    low, high = rain.bounds
    own_box = 1.5 * max(float((high - low).max()), 1.0)
    count = int(_DROPS * amount.max()) + 1
    box = np.repeat([1, *_BOXES], count) * own_box
    draws = randomness.uniform(rain.seed, "streaks", np.arange(len(box))[:, None], range(6))

    def draw(graph: Graph, points: Value) -> Value:
        rank, pace, brightness = sprites.chance(graph)
        points = sprites.select(
            graph, points, rank < keyed(graph, "Rain", first_frame, amount / amount.max())
        )
        size = graph.named("box", "FLOAT")
        camera = graph.node("GeometryNodeInputActiveCamera")[0]
        eye = graph.node("GeometryNodeObjectInfo", camera, transform_space="RELATIVE")
        view = graph.node("FunctionNodeRotateVector", (0.0, 0.0, -0.52), eye["Rotation"])[0]
        middle = graph.combine(*(low + high) / 2)
        centre = middle + (eye["Location"] + view * size - middle) * graph.named("follows", "FLOAT")
        pace = pace * 0.3 + 0.85
        free = graph.position()
        free = free + keyed(graph, "Fallen", first_frame, fallen) * pace
        within = graph.vector_math("FRACTION", (free - centre) / size) - 0.5
        where = centre + within * size
        fall = keyed(graph, "Velocity", first_frame, velocity)
        length = (
            graph.vector_math("LENGTH", fall) * pace * (size / 30 + 0.3) ** 0.5 * (_EXPOSURE * 0.7)
        )
        scale = graph.combine(size * _THICKNESS, size * _THICKNESS, length)
        shape = sprites.ball(graph, materials.raindrop(), 3, 2)
        streaks = sprites.place(graph, points, shape, where, fall, scale)
        # A coarse streak that passed close to the lens would be a bar across the picture.
        away = graph.vector_math("DISTANCE", graph.position(), eye["Location"])
        opacity = graph.smoothstep(away / size, 0.1, 0.35) * (brightness * brightness * 0.32 + 0.11)
        return graph.stored(streaks, materials.SPRITE, graph.combine(0.0, 0.0, opacity), "INSTANCE")

    sprites.add(
        "Rainfall",
        collection,
        floats((low + high) / 2 + (draws[:, :3] - 0.5) * box[:, None]),
        sprites.group_of("Rainfall", draw),
        box=box,
        follows=floats(np.arange(len(box)) >= count),
        chance=draws[:, 3:],
    )
