"""Which panel shows each parameter, in the order in which artists work: shape, and then foliage."""

from __future__ import annotations

from typing import NamedTuple

from ..plantsim_addon.basics import Recipe
from .fields import Parameter, is_prominent, sections_of

# Always in view, for a plant that has a species.
_OPEN = {
    "Shape": (
        *("height", "crown_width", "age", "width", "shagginess", "reach", "cover", "climbing"),
        *("stems", "lean", "lean_direction", "crown_shape", "crown_base", "clearance"),
        *("clearance_over", "guides"),
    ),
    "Foliage": ("leaves", "season", "leaf_area_index", "leaf_size", "leaf_colour"),
}
# Where each group's other parameters are. Any group that is not here is under Details.
_CLOSED = {
    "Own": ("Shape", "More"),
    "Crown": ("Shape", "More"),
    "Branches": ("Shape", "Branches"),
    "Form": ("Shape", "Branches"),
    "L-System": ("Shape", "L-System"),
    "Foliage": ("Foliage", "Leaves"),
    "Bark": ("Foliage", "Bark"),
}
_UNUSED_BY_GRAMMARS = ("crown_shape", "crown_base")


class Contents(NamedTuple):
    shown: list[Parameter]
    sections: dict[str, list[Parameter]]


def contents(recipe: Recipe, panel: str) -> Contents:
    """Of "Plant", "Shape", "Foliage" or "Details"."""
    found, order = Contents([], {}), _OPEN.get(panel, ())
    is_drawn = recipe.values().get("grammar")
    for label, parameters in sections_of(recipe.plant, "Own").items():
        home, section = _CLOSED.get(label, ("Details", label))
        if not recipe.has_species:
            home, section = "Details", "Growth" if label == "Own" else label
        for parameter in parameters:
            name = parameter[0]
            opens = [each for each, names in _OPEN.items() if name in names and recipe.has_species]
            if is_drawn and name in _UNUSED_BY_GRAMMARS:
                opens = []
            if opens or is_prominent(*parameter):
                where = opens[0] if opens else home if recipe.has_species else "Plant"
                found.shown.extend([parameter] * (where == panel))
            elif home == panel:
                found.sections.setdefault(section, []).append(parameter)
    found.shown.sort(key=lambda each: (*order, each[0]).index(each[0]))
    return found
