"""Nodes for the gusts that cross a stand, as core/air/waves.py describes them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core.air.waves import SPEED_STEP, TURN_STEPS, Waves
from ..blender.nodes import Graph, Node, Value, group
from ..wind import posing

_SLOWEST_GUST = 0.2  # m/s; keeps the delays finite in a calm


def answer(graph: Graph, waves: Waves, wind: posing.Blowing) -> tuple[Value, Value]:
    """Each instance's swing along the wind, with variance 1, and across it.

    It is a damped oscillator, so a line at r times its frequency is divided by a + ib = 1 - r² +
    2iζr. Lines are taken three at a time, one in each component of a vector.
    """
    east, north, _ = graph.separate(wind.along)
    turn = graph.math("ARCTAN2", north, east) * (TURN_STEPS / math.tau)
    pace = graph.math("LOGARITHM", graph.math("MAXIMUM", wind.speed, _SLOWEST_GUST), SPEED_STEP)
    own_period = 1 / graph.named("frequency", "FLOAT")
    fields = (
        *graph.separate(graph.position())[:2],
        own_period * own_period,
        2 * graph.named("damping", "FLOAT") * own_period,
    )
    shared = [graph.combine(each, each, each) for each in fields] + [
        posing.seconds(graph, waves.period),
        turn,
        pace,
    ]
    table = np.stack(waves[1:], axis=1)
    table = np.pad(table, ((0, -len(table) % 3), (0, 0))).reshape(-1, 3, table.shape[1])
    total: Any = (0, 0, 0)
    for columns in table.transpose(0, 2, 1):
        total = graph.call(_three_lines, total, *shared, *map(tuple, columns))
    gust, veer, energy = graph.separate(total)
    to_unit = graph.math("INVERSE_SQRT", energy / 2)
    return gust * to_unit, veer * to_unit


@group(
    "Gusts",
    "Vector",
    Total="Vector",
    X="Vector",
    Y="Vector",
    Period_Squared="Vector",
    Friction="Vector",
    Seconds="Float",
    Turn="Float",
    Pace="Float",
    Frequency="Vector",
    Amplitude="Vector",
    Veer="Vector",
    Phase="Vector",
    Speed_Stagger="Vector",
    Turn_Stagger="Vector",
)
def _three_lines(graph: Graph, given: Node) -> Value:
    """Adds their gust to the total's X, their veer to its Y, and their squared size to its Z."""

    def fused(*operands: Any) -> Value:
        return graph.vector_math("MULTIPLY_ADD", *operands)

    def stepped(steps: Value, stagger: Value) -> tuple[Value, Value]:
        """The middle of each line's step, and its strength there."""
        share = graph.vector_math("FRACTION", stagger + steps)
        arch = graph.vector_math("SINE", share * math.pi)
        return 0.5 - share + steps, arch * (2 - arch)

    turn, by_turn = stepped(given["Turn"], given["Turn Stagger"])
    pace, by_pace = stepped(given["Pace"], given["Speed Stagger"])
    frequency, window = given["Frequency"], by_turn * by_pace
    speed = graph.combine(*(graph.math("POWER", SPEED_STEP, each) for each in graph.separate(pace)))
    east, north = (
        graph.vector_math(wave, turn * (math.tau / TURN_STEPS)) * (-frequency / speed)
        for wave in ("COSINE", "SINE")
    )
    start = fused(frequency, given["Seconds"], given["Phase"] / math.tau)
    # The sine of a small angle is quicker.
    cycles = fused(given["X"], east, fused(given["Y"], north, start))
    angle = graph.vector_math("FRACTION", cycles) * math.tau
    a = fused(given["Period Squared"], -frequency * frequency, (1, 1, 1))
    b = given["Friction"] * frequency
    size, amplitude = fused(a, a, b * b), given["Amplitude"] * window
    cos, sin = (graph.vector_math(wave, angle) / size for wave in ("COSINE", "SINE"))
    gust = graph.dot(fused(a, cos, b * sin), amplitude)
    veer = graph.dot(a * sin - b * cos, given["Veer"] * window)
    return given["Total"] + graph.combine(gust, veer, graph.dot(amplitude / size, amplitude))
