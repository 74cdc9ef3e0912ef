"""What a user may ask of the soil under a plot."""

from __future__ import annotations

from dataclasses import dataclass

from ...base.parameters import Colour, Group, colour, integer, number


@dataclass(frozen=True)
class SoilParameters(Group):
    seed: int = integer(0, "Seed", "Another seed lays everything elsewhere", (0, 2**31 - 1))
    soil_colour: Colour = colour((0.16, 0.115, 0.08), "Colour", "Wet soil is half as bright as dry")
    clods: float = number(
        0.5, "Clods", "From a crust that rain has levelled to rough tilth", (0, 1)
    )
    stones: float = number(60, "Stones", "Most are small", (0, 2000), "per m²")
    straw: float = number(40, "Straw", "Pieces of straw and dead leaves", (0, 5000), "per m²")
    weeds: float = number(5, "Weeds", "Broad-leaved plants", (0, 300), "per m²")
    weed_size: float = number(0.08, "Weed Size", "Length of a typical stem", (0.01, 0.6), "m")
