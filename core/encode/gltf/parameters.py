"""The parameters of an export."""

from __future__ import annotations

from dataclasses import dataclass

from ...base.parameters import Group, choice, integer, number, switch


@dataclass(frozen=True)
class ExportParameters(Group):
    motion: str = choice(
        "morphs",
        "Motion",
        "Morphs follow the source closely, flutter included. A rig is far lighter",
        ("morphs", "rig", "none"),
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
        128, "Most Bones", "The most bones in each plant's rig", (2, 512), usual=(16, 256)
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
        512, "Texture Size", "Side of a bark tile or a foliage card", (32, 2048), "px"
    )
