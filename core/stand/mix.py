"""A forest's species: names between commas, each with an optional share after a colon."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from ..base.attachments import Text
from ..base.errors import PlantSimError
from ..grow.tree.parameters import TreeParameters
from ..grow.tree.species import load_species, parse_preset
from .parameters import ForestParameters


class Species(NamedTuple):
    name: str
    share: float
    tree: TreeParameters


def named(species: str) -> dict[str, float]:
    """The share of each name that has any."""
    found: dict[str, float] = {}
    for entry in filter(None, map(str.strip, species.split(","))):
        weighted = re.fullmatch(r"(.*\S)\s*:\s*(\d{1,9}\.?\d{0,20}|\.\d+)", entry)
        name, share = (weighted[1], float(weighted[2])) if weighted else (entry, 1.0)
        if share:
            found[name] = found.get(name, 0) + share
    return found


def shares(species: str) -> dict[str, float]:
    found = named(species)
    if not found:
        raise PlantSimError(f"species must name at least one, as in oak:3,birch, not {species!r}")
    return found


def packed(presets: dict[str, Text]) -> Text | None:
    """Users' presets as the value of `own_species`, so that the forest outlives their files."""
    bodies = {name: preset.body for name, preset in presets.items()}
    return Text("presets", json.dumps(bodies)) if bodies else None


def unpacked(own_species: Text | None) -> dict[str, Text]:
    try:
        bodies = json.loads(own_species.body) if own_species else {}
        return {name: Text(name, str(body)) for name, body in bodies.items()}
    except (ValueError, AttributeError, RecursionError) as error:
        raise PlantSimError(f"the forest's stored presets are damaged: {error}") from error


def kinds(forest: ForestParameters) -> list[Species]:
    own = unpacked(forest.own_species)
    return [
        Species(name, share, parse_preset(own[name]) if name in own else load_species(name))
        for name, share in shares(forest.species).items()
    ]
