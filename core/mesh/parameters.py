"""How finely a tree is meshed, and how its bark looks."""

from __future__ import annotations

from dataclasses import dataclass

from ..base.parameters import Colour, Group, choice, colour, integer, number, switch
from ..plant.properties import SurfaceMaterial

BARK_PATTERNS = (
    "furrowed",
    "smooth",
    "papery",
    "scaly",
    "plated",
    "fibrous",
    "ringed",
    "jointed",
    "mottled",
    "freckled",
)


@dataclass(frozen=True)
class MeshParameters(Group):
    detail: int = integer(
        120_000,
        "Detail",
        "The most vertices that the whole tree stores. Wood is coarsened before any twig is lost",
        (5_000, 2_000_000),
        usual=(5_000, 1_000_000),
        main=True,
    )
    welded: bool = switch(
        True,
        "Welded Forks",
        "One closed surface with smooth forks. Off gives lighter, separate tubes for games",
    )


@dataclass(frozen=True)
class BarkMaterial(SurfaceMaterial):
    """Bark ages with girth: from twig, through young limb, to the pattern of the old trunk."""

    bark_pattern: str = choice(
        "furrowed",
        "Bark Pattern",
        "Furrowed as oak, smooth as beech, papery as birch, scaly as spruce, plated as pine, "
        "fibrous as cypress, ringed as a palm, jointed as bamboo, mottled as plane or "
        "freckled as aspen",
        BARK_PATTERNS,
    )
    bark_colour: Colour = colour((0.17, 0.135, 0.1), "Bark Colour", "The surface of old bark")
    bark_furrow_colour: Colour = colour(
        (0.03, 0.021, 0.015), "Furrow Colour", "Furrows, cracks, lenticels and rings"
    )
    bark_limb_colour: Colour = colour(
        (0.13, 0.115, 0.085), "Limb Colour", "Young bark, on limbs and the upper trunk"
    )
    bark_twig_colour: Colour = colour(
        (0.085, 0.055, 0.032), "Twig Colour", "Wood thinner than a finger"
    )
    bark_size: float = number(
        0.045,
        "Pattern Size",
        "Width of a ridge, plate or scale, or the distance between rings or joints",
        (0.002, 2),
        "m",
        usual=(0.01, 0.5),
    )
    bark_depth: float = number(
        0.015, "Furrow Depth", "Relief of old bark", (0, 0.1), "m", usual=(0, 0.04)
    )
    bark_mature_radius: float = number(
        0.1,
        "Mature Radius",
        "Wood of this radius has old bark; at half of it, young bark",
        (0.001, 2),
        "m",
        usual=(0.01, 0.5),
    )
    bark_lichen: float = number(
        0.3,
        "Lichen",
        "Lichen on the sunny side; moss on the north, on limbs and at the foot",
        (0, 1),
    )


@dataclass(frozen=True)
class EndGrainMaterial(SurfaceMaterial):
    """Freshly cut wood."""
