"""A bake in the file: one collection, and the plants that it stands in for, which are hidden.

All of it carries the bake's token rather than pointers to each other, so the user may rename or
delete any part, and clearing still finds the rest.
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy

from ...core.base.arrays import Floats, floats
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps
from ..blender import current
from ..materials import library
from ..plant import foliage, records
from . import transparency

_MADE = "plantsim_bake"  # on each datablock that a bake added: its token
_NUMBER = "plantsim_part"  # on each object of its collection
_HIDDEN = "plantsim_simulated"  # on a source plant: the token, and how visible it was
_REPORT = "plantsim_report"  # on the collection
_REACH = "plantsim_reach"  # on the same: points that bound all its motion
_VISIBILITY = ("hide_viewport", "hide_render")
_UNSHARED = ("collections", "objects", "meshes", "lights", "actions")
_KINDS = (*_UNSHARED, "materials", "node_groups")  # A later bake may use these again.


def token_of(candidate: Any) -> str | None:
    """That of the bake which an object is part of, or which stands in for it."""
    if candidate is not None and _HIDDEN in candidate:
        return str(candidate[_HIDDEN]["bake"])
    return None if candidate is None else candidate.get(_MADE)


def is_simulated(plant: Any) -> bool:
    return _HIDDEN in plant


def is_made(candidate: Any) -> bool:
    return _MADE in candidate


def plants_of(targets: Iterable[Any]) -> list[Any]:
    """The targets, with the plants of a bake in place of any object of it."""
    found = []
    for target in targets:
        hidden = simulated_plants(token_of(target)) if is_made(target) else []
        found += hidden or [target]
    return list(dict.fromkeys(found))


def simulated_plants(token: str | None = None) -> list[Any]:
    """The scene's hidden plants of one bake, or of all."""
    hidden = [
        each for each in current.scene().objects if is_simulated(each) and records.is_plant(each)
    ]
    return [each for each in hidden if token in (None, token_of(each))]


def collections(scene: Any) -> list[Any]:
    return [
        each for each in scene.collection.children_recursive if _MADE in each and _REPORT in each
    ]


def tokens_in(scene: Any) -> set[str | None]:
    """Those of the bakes that have a collection or a hidden plant in the scene."""
    hidden = [each for each in scene.objects if _HIDDEN in each]
    return {token_of(each) for each in (*hidden, *collections(scene))}


def describe(collection: Any) -> str:
    report = report_of(collection)
    bodies = f"{report['bodies']:,} bod{'y' if report['bodies'] == 1 else 'ies'}"
    return f"Baked {report['frames']:,} frames, {bodies}"


def report_of(collection: Any) -> dict[str, Any]:
    if _REPORT not in collection:
        raise PlantSimError(f"{collection.name!r} is not the bake of a simulation")
    report: dict[str, Any] = json.loads(collection[_REPORT])
    return report


def writing(
    plants: Sequence[Any],
    thrown: Sequence[Any],
    report: dict[str, Any],
    fill: Callable[[Any], Steps[None]],
) -> Steps[Any]:
    """Make the collection that `fill(collection)` fills in steps, and let it replace the plants.

    Earlier bakes of these plants go. Until the last step nothing is in the scene, and a job that
    fails or is dropped leaves nothing in the file. The `thrown` models are hidden too, unless a
    bake of other plants hides them already.
    """
    token, earlier = uuid.uuid4().hex, {token_of(plant) for plant in plants}
    with _names_lent(earlier):
        try:
            with _marking(token):
                collection: Any = bpy.data.collections.new("Simulation")
            steps = fill(collection)
            while True:
                with _marking(token):
                    progress = next(steps, None)
                if progress is None:
                    break
                yield progress
        except BaseException:
            _sweep()
            raise
        collection[_REPORT] = json.dumps(report)
        for number, each in enumerate(collection.objects):
            each[_NUMBER] = number
        current.scene().collection.children.link(collection)
        clear(earlier)
    for plant in [*plants, *(model for model in thrown if not is_simulated(model))]:
        plant[_HIDDEN] = {"bake": token, **{name: getattr(plant, name) for name in _VISIBILITY}}
        plant.hide_viewport = plant.hide_render = True
    return collection


def clear(tokens: Iterable[str | None]) -> list[Any]:
    """Remove these bakes, and return their plants, visible again.

    What the user has put into a bake's collection stays, and so does what they have taken out.
    """
    wanted = set(filter(None, tokens))
    parts = [b for b in _not_elsewhere() if token_of(b) in wanted]
    plants = [each for each in parts if is_simulated(each)]
    for plant in plants:
        restore(plant)
    home: Any = current.scene().collection
    for collection in [each for each in parts if _REPORT in each]:
        made = _originals(each for each in collection.objects if each.get(_MADE) in wanted)
        for own, homes in (
            (collection.objects, home.objects),
            (collection.children, home.children),
        ):
            for member in own:
                if member not in made and member.name not in homes:
                    homes.link(member)
        for body in made:
            foliage.show(body, None)  # The plant may have been regrown, and left it these shoots.
        bpy.data.batch_remove([collection, *made])
    _sweep()
    transparency.fit(current.scene())
    return plants


def _originals(parts: Iterable[Any]) -> list[Any]:
    """Without the user's copies, which share their original's number and get a longer name."""
    longest_first = sorted(parts, key=lambda each: (len(each.name), each.name), reverse=True)
    return list({each[_NUMBER]: each for each in longest_first}.values())


def set_reach(collection: Any, points: Floats) -> None:
    collection[_REACH] = points.ravel()


def reach_of(plant: Any) -> Floats | None:
    """(n, 3) around everywhere that a plant's bake goes, or None if it has none."""
    own = [c for c in collections(current.scene()) if token_of(c) == token_of(plant)]
    return floats(own[0][_REACH]).reshape(-1, 3) if own else None


def restore(plant: Any) -> None:
    """Make a plant, or a copy of it, as visible as it was before its bake."""
    if _HIDDEN in plant:
        for name in _VISIBILITY:
            setattr(plant, name, bool(plant[_HIDDEN][name]))
        del plant[_HIDDEN]


def _not_elsewhere() -> list[Any]:
    """Objects and collections but those of other scenes alone. A scene's copy has its tokens."""

    def members(scene: Any) -> set[Any]:
        return {*scene.objects, *scene.collection.children_recursive}

    data: Any = bpy.data
    elsewhere = set().union(*map(members, data.scenes)) - members(current.scene())
    return [each for each in (*data.objects, *data.collections) if each not in elsewhere]


def _datablocks() -> Iterator[Any]:
    return (block for kind in _KINDS for block in getattr(bpy.data, kind))


@contextmanager
def _marking(token: str) -> Iterator[None]:
    # A new datablock's number is higher than that of any before it.
    newest = max((block.session_uid for block in _datablocks()), default=0)
    try:
        yield
    finally:
        for block in _datablocks():
            if block.session_uid > newest:
                block[_MADE] = token


def _sweep() -> None:
    while unused := [b for b in _datablocks() if b.users == 0 and is_made(b)]:
        materials = [each for each in unused if isinstance(each, bpy.types.Material)]
        generated = list(filter(library.is_generated, materials))
        bpy.data.batch_remove([each for each in unused if each not in generated])
        library.release(generated)  # It keeps one that the user has edited.


@contextmanager
def _names_lent(tokens: set[str | None]) -> Iterator[None]:
    """Free the names of earlier bakes for a new one. What outlasts that gets its own back."""
    unshared = (block for kind in _UNSHARED for block in getattr(bpy.data, kind))
    lenders = [b for b in unshared if is_made(b) and b[_MADE] in tokens and not b.library]
    names = {block.session_uid: block.name for block in lenders}
    for block in lenders:
        block.name = f"Earlier {block.name}"
    try:
        yield
    finally:
        for block in [each for each in _datablocks() if each.session_uid in names]:
            block.name = names[block.session_uid]
