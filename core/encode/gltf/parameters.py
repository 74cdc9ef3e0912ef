"""The parameters of an export."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any

from ...base.errors import PlantSimError
from ...base.parameters import Group, choice, integer, number, switch, words

LODS = (100, 1_000_000)  # triangles of a level
MOST_LODS = 6
PLANT_LODS, STAND_LODS = (15_000, 5000, 1000), (5000, 1000)


@dataclass(frozen=True)
class ExportParameters(Group):
    lods: str = words(
        "",
        "Levels of Detail",
        "The triangles of each level for games, as in 15000,5000,1000. A billboard comes last",
        main=True,
    )
    motion: str = choice(
        "auto",
        "Motion",
        "Morphs follow the source closely, flutter included. A rig is far lighter, and a shader "
        "moves thousands. Auto takes a shader for stands, a rig for other levels, or else morphs",
        ("auto", "morphs", "rig", "shader", "none"),
        main=True,
    )
    foliage: str = choice(
        "auto",
        "Foliage",
        "A tree's shoots as mesh, or as crossed cards with alpha. Auto takes mesh if that is small",
        ("auto", "cards", "mesh", "none"),
        main=True,
    )
    bones: int = integer(
        160, "Most Bones", "The most bones in each plant's rig", (2, 512), usual=(16, 256)
    )
    morph_tolerance: float = number(
        0.12,
        "Morph Tolerance",
        "Morph targets are added until the RMS error is under this share of the sway",
        (0.001, 0.9),
    )
    morph_megabytes: float = number(
        64,
        "Morph Budget",
        "The most that each plant's morph targets may weigh, whatever error remains",
        (0.1, 2000),
        "MB",
        usual=(5, 200),
    )
    whole_loops: bool = switch(
        True,
        "Whole Loops",
        "Run on past the last frame until the wind repeats, so that the clip loops without a seam",
    )
    texture_size: int = integer(
        512,
        "Texture Size",
        "Side of a bark tile. The atlas of foliage is four times as wide",
        (32, 2048),
        "px",
    )

    def __post_init__(self) -> None:
        given: Any = self.lods
        if isinstance(given, Integral | list | tuple):  # as a script would give them
            listed = [given] if isinstance(given, Integral) else given
            object.__setattr__(self, "lods", ",".join(map(str, listed)))
        super().__post_init__()
        self.budgets()

    def budgets(self) -> tuple[int, ...]:
        """The triangles of each level that was asked for."""
        given = self.lods.replace(",", " ").split()
        found = tuple(int(each) if each.isdecimal() and len(each) < 9 else 0 for each in given)
        is_falling = all(one > other for one, other in pairwise(found))
        if (
            len(found) > MOST_LODS
            or not is_falling
            or not all(LODS[0] <= n <= LODS[1] for n in found)
        ):
            raise PlantSimError(
                f"lods must be up to {MOST_LODS} falling numbers of triangles from {LODS[0]} to "
                f"{LODS[1]}, as in 15000,5000,1000, not {self.lods!r:.60}"
            )
        return found
