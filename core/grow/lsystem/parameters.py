"""The controls of an L-system."""

from __future__ import annotations

from dataclasses import dataclass

from ...base.attachments import Text
from ...base.parameters import Group, integer, number, switch, text

MOST_STEPS = 1000


@dataclass(frozen=True)
class LSystemParameters(Group):
    grammar: Text | None = text(
        "Grammar", "An L-system in the notation of The Algorithmic Beauty of Plants"
    )
    iterations: int = integer(
        0,
        "Iterations",
        "Rewriting steps. 0 takes the grammar's own number or, if it has none, enough for a plant",
        (0, MOST_STEPS),
        usual=(0, 30),
    )
    turn_angle: float = number(
        0,
        "Turn Angle",
        "Of turns written without an angle. 0 takes the grammar's own or, if it has none, 25°",
        (0, 180),
        "°",
    )
    turn_scatter: float = number(
        4,
        "Turn Scatter",
        "Random error in each turn of a grammar that has no randomness of its own",
        (0, 45),
        "°",
    )
    unflatten: bool = switch(
        True,
        "Unflatten",
        "Spread the branches of a grammar that turns in only one plane around their stems",
    )
