"""Other materials and colours for a tree as it stands. No vertex moves, and no edit is lost."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.base.arrays import floats, singles
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.foliage.parameters import Foliage
from ...core.foliage.recolouring import shoot_recoloured, tints_recoloured
from ...core.foliage.shoot import LEAF, TWIG
from ...core.pipeline.plants import Built, in_wind
from ...core.pipeline.recipe import Recipe
from ..blender import current, meshes
from ..materials import library
from ..plant import edits, foliage, plant_object, records, seasons, storage, timelapse
from . import winds

_PURE_SEASONS = (0.0, 0.4, 0.77, 1.0)  # in which leaves have one of their four colours


def restyling(target: Any, recipe: Recipe) -> Steps[None]:
    edits.require_editable(target)
    old: Any = records.recipe_of(target).plant
    new: Any = recipe.plant
    size = len(target.data.vertices)
    plant, mesh, _ = yield from within(storage.reading(target), 0, 0.1)
    organs = plant.organs
    tint = tints_recoloured(floats(organs.tint), 1 - organs.green, old.foliage, new.foliage)
    plant = replace(plant, material=new.material, organs=replace(organs, tint=singles(tint)))
    built = Built(recipe, plant, mesh, records.report_of(target))
    built = yield from within(in_wind(built, current.fps()), 0.1, 1)
    plant_object.prepare()
    edits.require_editable(target)  # the user may have gone on
    if len(target.data.vertices) != size:
        raise PlantSimError(f"{target.name!r} was edited meanwhile; change it again")

    shoots = [each.data for each in foliage.own_shoots(target) if each.type == "MESH"]
    year = shoots and foliage.shapes_of(target).get(seasons.YEAR)
    all_year = [each.data for each in (year.objects if year else ()) if each.type == "MESH"]
    previous = target.data.materials[:]
    swaps = (
        (old.bark, new.bark),
        (old.foliage.leaf_material, new.foliage.leaf_material),
        (old.foliage.leaf_look, new.foliage.leaf_look),
    )
    for data in (target.data, *shoots, *all_year, *timelapse.meshes_of(target)):
        for slot, material in enumerate(data.materials):
            for was, now in swaps:
                if library.is_made_for(material, was):
                    data.materials[slot] = library.material_for(now, material)
    for data in shoots:
        _recolour(data, "colour", old.foliage, new.foliage)
    for data in all_year:
        for name, season in zip(seasons.COLOURS, _PURE_SEASONS, strict=True):
            _recolour(data, name, *(replace(each.foliage, season=season) for each in (old, new)))
    anchors, row = mesh.anchors(), mesh.vertex_organ(plant)
    with _colours(target.data, "colour") as colour:
        own, dryness = floats(colour[anchors[:, 0]]), 1 - organs.green[row[anchors[:, 0]]]
        colour[anchors] = tints_recoloured(own, dryness, old.foliage, new.foliage)[:, None]
    _show_in_solid_mode(target, shoots, new)
    storage.store(target.data, plant, mesh)
    winds.write(target, built)
    library.release(previous)


@contextmanager
def _colours(data: Any, name: str) -> Iterator[Any]:
    """A mesh's (vertices, 3) colours, to change in place. That does not count as an edit."""
    layer, as_grown = data.attributes.get(name), edits.is_as_grown(data)
    is_ours = layer and layer.domain == "POINT" and layer.data_type.endswith(("COLOR", "VECTOR"))
    colour = meshes.read(data, name) if is_ours else np.ones((len(data.vertices), 4))
    yield colour[:, :3]
    if is_ours:
        meshes.write(data, name, layer.data_type, "POINT", colour)
        data.update_tag()
    if as_grown:
        edits.mark_as_grown(data)


def _recolour(data: Any, name: str, old: Foliage, new: Foliage) -> None:
    shoot = storage.mesh_of(data)
    slot = np.full(len(shoot.vertices), TWIG)
    slot[shoot.corners] = np.repeat(shoot.get("material_index", "FACE"), np.diff(shoot.face_start))
    is_leaf = (shoot.get("leaf", "POINT") > 0) | bool(old.twig_object)
    with _colours(data, name) as colour:
        colour[:] = shoot_recoloured(floats(colour), is_leaf, ~is_leaf & (slot == LEAF), old, new)


def _show_in_solid_mode(target: Any, shoots: list[Any], parameters: Any) -> None:
    for material in target.data.materials:
        if library.is_made_for(material, parameters.bark):
            library.show_as(material, parameters.bark.bark_colour)
        elif shoots and any(
            library.is_made_for(material, each)
            for each in (parameters.foliage.leaf_material, parameters.foliage.leaf_look)
        ):
            shoot = storage.mesh_of(shoots[0])
            is_leaf = shoot.get("leaf", "POINT") > 0
            if is_leaf.any() and "colour" in shoot.layers:
                library.show_as(material, shoot["colour"][is_leaf, :3].mean(axis=0))
