"""Presets as JSON. The shipped species and those that users save and share have the same format."""

from __future__ import annotations

import json
import re

from ...base.attachments import Text
from ...base.errors import PlantSimError
from ...base.files import DATA
from ...io.formats import FORMAT, migrated
from .parameters import TreeParameters


def species_names(folder: str = "species") -> list[str]:
    """Those of trees, or of "climbers"."""
    return sorted(path.stem for path in (DATA / folder).glob("*.json"))


def shipped_name(name: str, folder: str = "species") -> str | None:
    """The species that is meant, in any case and however its words are parted."""
    wanted = re.sub("[ _-]", "", name.lower())
    return next((each for each in species_names(folder) if each.replace("_", "") == wanted), None)


def title_of(name: str) -> str:
    return name.replace("_", " ").title()


def load_species(name: str, folder: str = "species") -> TreeParameters:
    if not (shipped := shipped_name(name, folder)):
        names = ", ".join(species_names(folder))
        raise PlantSimError(f"unknown species {name!r}; choose from {names}")
    species = parse_preset(Text.read(DATA / folder / f"{shipped}.json"))
    return species.updated(species_name=title_of(shipped))


def preset_text(parameters: TreeParameters) -> str:
    """Every value, so that the preset means the same if a default changes."""
    return json.dumps({"format": FORMAT, "parameters": parameters.stored()}, indent=2) + "\n"


def parse_preset(preset: Text) -> TreeParameters:
    """Values that the preset leaves out take their defaults."""
    try:
        return _parameters(json.loads(preset.body))
    except PlantSimError as error:
        raise PlantSimError(f"{preset.name}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise PlantSimError(f"{preset.name} is not valid JSON: {error}") from error


def _parameters(data: object) -> TreeParameters:
    match data:
        case {"format": int(version)} if version > FORMAT:
            raise PlantSimError(
                f"its format is {version} and this PlantSim reads up to {FORMAT}; update PlantSim"
            )
        case {"format": int(version), "parameters": dict(values)}:
            values = migrated(version, "tree", values)
            if isinstance(values.get("grammar"), str):
                grammar = _shipped_grammar(values.pop("grammar"))
                return TreeParameters().restored(values).updated(grammar=grammar)
            return TreeParameters().restored(values)
    raise PlantSimError(f'a tree preset must hold "format": {FORMAT} and its "parameters"')


def _shipped_grammar(name: str) -> Text:
    """Presets travel between people, so one may name a shipped grammar but never a path."""
    shipped = {path.name: path for path in (DATA / "grammars").glob("*.lsys")}
    if name not in shipped:
        raise PlantSimError(
            f"no grammar {name!r} is shipped; there are {', '.join(sorted(shipped))}"
        )
    return Text.read(shipped[name])
