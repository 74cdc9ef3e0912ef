"""The format of stored recipes and presets, and the migrations from each earlier one.

A migration takes the parameters of one format, by name, and gives those of the next. It reads
nothing but them and data frozen with that format, so that it never changes once it is released.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from ..base.errors import PlantSimError
from ..base.files import DATA, read_text

FORMAT = 2

Values = dict[str, Any]


class Migration(NamedTuple):
    renamed: Mapping[str, str] = {}
    retired: tuple[str, ...] = ()
    convert: Callable[[str, Values], Values] | None = None  # given the kind; gives new values


def migrated(version: int, kind: str, values: Values) -> Values:
    """The parameters of a recipe of this `kind`, from format `version` to the present one."""
    if not 1 <= version <= FORMAT:
        raise PlantSimError(f"there is no format {version}")
    for step in MIGRATIONS[version - 1 :]:
        values = {step.renamed.get(k, k): v for k, v in values.items() if k not in step.retired}
        values |= step.convert(kind, values) if step.convert else {}
    return values


def _from_format_1(kind: str, values: Values) -> Values:
    """It had no roots, its forests' trees faced any way, and its tolerance suited other keys."""
    changed: Values = {"turn_variation": 1.0} if kind == "forest" else {}
    if kind == "tree":
        changed["roots"] = 0.0
    if values.get("wind_tolerance") == 0.12:
        changed["wind_tolerance"] = 0.05
    return changed | _with_data_of_format_1(kind, values)


def _with_data_of_format_1(kind: str, values: Values) -> Values:
    """Format 1 named its shipped species and cultivars. These are copies of them as they were."""
    frozen = _frozen("format-1.json")
    if kind in ("wheat", "field"):
        name = str(values.get("cultivar", "maxwell")).lower()
        if name in frozen["cultivars"]:
            return {"cultivar_data": {"name": name, "body": json.dumps(frozen["cultivars"][name])}}
    if kind == "forest":
        entries = str(values.get("species", "oak,birch,pine")).split(",")
        names = (entry.partition(":")[0].strip() for entry in entries)
        shipped = {n: frozen["species"][n.lower()] for n in names if n.lower() in frozen["species"]}
        try:
            own = json.loads((values.get("species_data") or {"body": "{}"})["body"])
            bodies = {name: json.dumps(preset) for name, preset in shipped.items()} | own
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise PlantSimError(f"the forest's stored presets are damaged: {error}") from error
        return {"species_data": {"name": "presets", "body": json.dumps(bodies)}}
    return {}


@cache
def _frozen(name: str) -> Any:
    return json.loads(read_text(DATA / name))


MIGRATIONS = [Migration({"own_species": "species_data"}, ("gust_speed",), _from_format_1)]
