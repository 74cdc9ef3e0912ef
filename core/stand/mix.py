"""A forest's species: names between commas, each with an optional share after a colon."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from ..base.attachments import Text
from ..base.errors import PlantSimError
from ..grow.tree.parameters import TreeParameters
from ..grow.tree.species import load_species, parse_preset, preset_text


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
    """Presets as the value of `species_data`, so that the forest outlives their files."""
    bodies = {name: preset.body for name, preset in presets.items()}
    return Text("presets", json.dumps(bodies)) if bodies else None


def unpacked(species_data: Text | None) -> dict[str, Text]:
    try:
        bodies = json.loads(species_data.body) if species_data else {}
        return {name: Text(name, str(body)) for name, body in bodies.items()}
    except (ValueError, AttributeError, RecursionError) as error:
        raise PlantSimError(f"the forest's stored presets are damaged: {error}") from error


def with_shipped(species: str, species_data: Text | None) -> Text | None:
    """Copies for the whole mix: those that it has, and today's of any other shipped species."""
    kept = unpacked(species_data)
    return packed(
        {n: kept.get(n) or Text(n, preset_text(load_species(n))) for n in shares(species)}
    )


def kinds(species: str, species_data: Text | None) -> list[Species]:
    presets = unpacked(with_shipped(species, species_data))
    return [Species(n, share, parse_preset(presets[n])) for n, share in shares(species).items()]
