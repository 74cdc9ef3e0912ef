"""The light of each organ, as CSV."""

from __future__ import annotations

from collections.abc import Sequence

from ..io.tables import quoted
from .measurement import Light


def light_table_csv(names: Sequence[str], light: Light) -> str:
    """A row for each organ of the named members."""
    organs, structure = light.organs, light.structure
    columns = (
        organs.member,
        organs.organ_id,
        organs.kind,
        structure.organ_area,
        structure.organ_height,
    )
    rows = [
        f"{quoted(names[member])},{organ_id},{kind},{area:.6g},{height:.5g},{cells}"
        for member, organ_id, kind, area, height, cells in zip(
            *(column.tolist() for column in columns), _cells(light), strict=True
        )
    ]
    header = ",".join(["object,organ_id,organ_kind,area_m2,height_m", *light.columns()])
    return "\n".join([header, *rows, ""])


def with_light(table: str, light: Light) -> str:
    """One plant's organ table with more columns. They are blank for an organ that has no faces."""
    header, *rows = table.splitlines()
    names, column = list(light.columns()), header.split(",").index("organ_id")
    cells = dict(zip(map(str, light.organs.organ_id.tolist()), _cells(light), strict=True))
    blank = "," * (len(names) - 1)
    rows = [f"{row},{cells.get(row.split(',')[column], blank)}" for row in rows]
    return "\n".join([",".join([header, *names]), *rows, ""])


def _cells(light: Light) -> list[str]:
    rows = zip(*(column.tolist() for column in light.columns().values()), strict=True)
    return [",".join(f"{value:.6g}" for value in row) for row in rows]
