"""Measured trees, and which of them stand for each species. docs/trees.md credits the tables."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "trees"
NURSERY = 4  # years that a street tree has grown before it is planted and its age begins to count
SIZES = {"dbh_m": "dbh_cm", "crown_width_m": "crown_diameter_m", "leaf_area_m2": "leaf_area_m2"}


class Names(NamedTuple):
    """In each table; empty where it has nothing near."""

    sizes: tuple[str, ...]
    leaf_angles: str
    twigs: str
    density: str


SPECIES = {
    "apple": Names(
        ("Malus sp.", "Malus angustifolia"), "Malus domestica", "Malus spp.", "Malus spp."
    ),
    "beech": Names(("Fagus sylvatica",), "Fagus sylvatica", "Fagus sylvatica", "Fagus grandifolia"),
    "birch": Names(("Betula pendula",), "Betula pendula", "Betula spp.", "Betula spp."),
    "cypress": Names((), "", "", "Cupressus spp."),
    "maple": Names(("Acer platanoides",), *["Acer platanoides"] * 3),
    "oak": Names(
        ("Quercus alba", "Quercus macrocarpa", "Quercus rubra", "Quercus lobata"),
        "Quercus robur",
        "Quercus robur",
        "Quercus spp.",
    ),
    "palm": Names(("Cocos nucifera",), "", "", ""),
    "pine": Names(("Pinus sylvestris",), "", "", "Pinus sylvestris"),
    "poplar": Names((), "Populus nigra", "Populus spp.", "Populus nigra"),
    "spruce": Names(("Picea pungens",), "", "Picea abies", "Picea abies"),
    "willow": Names((), "", "", "Salix x sepulcralis"),
    "ash": Names(
        ("Fraxinus americana", "Fraxinus excelsior 'Hessei'"),
        "Fraxinus angustifolia",
        "Fraxinus spp.",
        "Fraxinus spp.",
    ),
    "aspen": Names((), "Populus tremula", "Populus spp.", "Populus tremuloides"),
    "box": Names((), "Buxus sempervirens", "", ""),
    "douglas_fir": Names(("Pseudotsuga menziesii",), "", "", "Pseudotsuga menziesii"),
    "elder": Names((), "Sambucus nigra", "", ""),
    "elm": Names(("Ulmus americana",), "Ulmus minor", "Ulmus spp.", "Ulmus spp."),
    "hazel": Names((), "Corylus avellana", "", ""),
    "horse_chestnut": Names(
        ("Aesculus hippocastanum",), "Aesculus hippocastanum", "Aesculus spp.", "Aesculus spp."
    ),
    "juniper": Names((), "", "", "Juniperus spp."),
    "larch": Names((), "", "Larix spp.", "Larix spp."),
    "lime": Names(("Tilia cordata",), "", "Tilia spp.", "Tilia spp."),
    "plane": Names(
        ("Platanus x acerifolia",), "Platanus acerifolia", "Platanus acerifolia", "Platanus spp."
    ),
    "privet": Names((), "Ligustrum vulgare", "", ""),
    "rowan": Names((), "Sorbus domestica", "", "Sorbus aucuparia"),
    "sweet_chestnut": Names((), "Castanea sativa", "Castanea spp.", "Castanea spp."),
    "thuja": Names((), "", "Thuja spp.", "Thuja occidentalis"),
}


def rows(table: str, names: tuple[str, ...]) -> list[dict[str, str]]:
    with (FOLDER / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        found = list(csv.DictReader(file))
    return [row for row in found if set(names) & set(row.values())]


def figure(table: str, name: str, column: str) -> float:
    return float(rows(table, (name,))[0][column])


def leaf_mass(species: str) -> float | None:
    """kg/m² of fresh leaf: the median of the samples of its genus."""
    genus = SPECIES[species].leaf_angles.partition(" ")[0]
    with (FOLDER / "urban_leaf_mass_per_area.csv").open(encoding="utf-8", newline="") as file:
        found = [row for row in csv.DictReader(file) if row["Tree Type"].startswith("BD")]
    own = [row for row in found if row["Scientific Name"].split()[0] == genus]
    fresh = [float(row["Avg dw g/m2"]) / float(row["Avg dw/fw (g)"]) / 1000 for row in own]
    return round(float(np.median(fresh)), 2) if fresh else None


def trees_of(species: str) -> dict[str, Any]:
    """Columns of open-grown trees in the report's names and units; NaN where not measured."""
    found = rows("urban_trees", SPECIES[species].sizes)
    trees = {}
    for name, column in (SIZES | {"height_m": "height_m", "age": "age_y"}).items():
        values = np.array([float(row[column] or "nan") for row in found])
        trees[name] = np.where(values > 0, values, np.nan)
    return trees | {"dbh_m": trees["dbh_m"] / 100, "age": trees["age"] + NURSERY}


def heights_of(trees: dict[str, Any]) -> Any:
    """A small, a middle and a large one."""
    return np.nanquantile(trees["height_m"], [0.15, 0.5, 0.85])


def spread_at(trees: dict[str, Any], name: str, height: float, shares: Any, count: int = 0) -> Any:
    """Quantiles of the trees nearest to a height: by default a quarter of all, or 12.

    Each is first brought to that height along the power law of the whole species.
    """
    known = np.flatnonzero(np.isfinite(trees[name] + trees["height_m"]))
    apart, size = np.log(trees["height_m"][known] / height), np.log(trees[name][known])
    near = np.argsort(np.abs(apart), kind="stable")[: count or max(len(known) // 4, 12)]
    return np.exp(np.quantile((size - np.polyfit(apart, size, 1)[0] * apart)[near], shares))
