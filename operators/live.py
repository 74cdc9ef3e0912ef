"""The sidebar's fields, which regrow the active plant as they change.

A field's change only notes the recipe that is wanted. A timer then regrows a quick draft and, once
the field has been let go, the whole plant. Both go through an operator, because data that is
changed without an undo step can crash a later undo; the steps of one edit merge into one.
"""

from __future__ import annotations

import itertools
import math
import time
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty

from ..plantsim_addon.basics import KINDS, PlantSimError, Recipe, Steps
from ..plantsim_addon.blender import properties
from ..plantsim_addon.growing import sources
from ..plantsim_addon.plant import automatic, edits, records
from .job import Action, Job, Status, data_reload_handlers

_SETTLE = 0.4  # s without a change before the whole plant is made
_LOOK_AGAIN = 0.03  # s


@dataclass(eq=False)
class PendingChange:
    """A recipe that the user has asked for and that its plant does not have yet."""

    recipe: Recipe
    undo_group: str
    drafted: bool = False
    error: PlantSimError | None = None
    made: float = field(default_factory=time.monotonic)


_pending: dict[
    int, PendingChange
] = {}  # by the object's session_uid, which outlives undo and renaming
# Blender merges an undo step into the one before if they have the same name. Edits take two names
# in turn, to stay apart, and the finishing of a new tree's draft joins the step that added it.
_EDITS, ADDING = ("Change Plant", "Change Plant "), "Add Tree"
_UNDO_GROUPS = (*_EDITS, ADDING)
_undo_groups = itertools.cycle(_EDITS)


def pending_for(plant: Any) -> PendingChange | None:
    return _pending.get(plant.session_uid)


def is_changing(plant: Any) -> bool:
    pending = pending_for(plant)
    return bool(pending and not pending.error)


def wanted(plant: Any) -> Recipe:
    pending = pending_for(plant)
    return pending.recipe if pending else records.recipe_of(plant)


def request(plant: Any, recipe: Recipe) -> None:
    earlier = pending_for(plant)
    goes_on = earlier and earlier.undo_group in _EDITS
    _make(
        plant,
        PendingChange(recipe, earlier.undo_group if earlier and goes_on else next(_undo_groups)),
    )


def complete(plant: Any) -> None:
    """Turn the draft of a tree that has just been added into the whole tree."""
    _make(plant, PendingChange(records.recipe_of(plant), ADDING, drafted=True, made=-math.inf))


def _make(plant: Any, pending: PendingChange) -> None:
    _pending[plant.session_uid] = pending
    if not bpy.app.timers.is_registered(_poll):
        bpy.app.timers.register(_poll, first_interval=_LOOK_AGAIN)


def change(plant: Any, **changes: Any) -> None:
    request(plant, _changed(plant, changes))


def _changed(plant: Any, changes: dict[str, Any]) -> Recipe:
    recipe = wanted(plant)
    if not (recipe.as_tree() and (recipe.value("edits") or recipe.value("pruning"))):
        return sources.applied(recipe, changes, plant.matrix_world)
    from ..plantsim_addon.growing import plants  # loads numba

    return plants.changed(plant, recipe, changes)


def _object(uid: int) -> Any:
    return next((each for each in bpy.data.objects if each.session_uid == uid), None)


def _poll() -> float | None:
    uid, pending = next(((u, w) for u, w in _pending.items() if w.error is None), (0, None))
    if pending is None:
        return None
    context: Any = bpy.context
    plant = _object(uid)
    if not records.is_plant(plant):
        del _pending[uid]
    elif Status.progress is None and context.mode == "OBJECT":
        settled = time.monotonic() - pending.made > _SETTLE
        if settled or (not pending.drafted and edits.needs_regrowing(plant, pending.recipe)):
            operator = attrgetter(f"plantsim.update_{_UNDO_GROUPS.index(pending.undo_group)}")(
                bpy.ops
            )
            with context.temp_override(window=context.window_manager.windows[0]):
                operator("INVOKE_DEFAULT", True, target=uid, draft=not settled)
    return _LOOK_AGAIN


class _Update(Job):
    """Regrow a plant after a change in the sidebar"""

    target: IntProperty()
    draft: BoolProperty()

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._change = _pending[self.target]
        if (event.type, event.value) != ("LEFTMOUSE", "PRESS"):
            return super().invoke(context, event)
        # A slider is being dragged. The end of a modal operator would make it jump back.
        pending = self._change
        if pending.drafted or not edits.needs_regrowing(_object(self.target), pending.recipe):
            return {"CANCELLED"}
        self.draft = pending.drafted = True
        return self.at_once(context)

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.growing import plants

        yield from plants.regrowing(_object(self.target), self._change.recipe, draft=self.draft)
        self._change.drafted = True
        if not self.draft:
            self.abandoned()

    def is_obsolete(self) -> bool:
        # A draft is always finished, or nothing would show while a slider keeps moving.
        return not self.draft and _pending.get(self.target) is not self._change

    def abandoned(self) -> None:
        if _pending.get(self.target) is self._change:
            del _pending[self.target]

    def failed(self, error: PlantSimError) -> None:
        self._change.error = error


_UPDATES = [
    type(
        f"PLANTSIM_OT_update_{number}",
        (_Update,),
        {
            "bl_idname": f"plantsim.update_{number}",
            "bl_label": "Change Plant",
            "bl_undo_group": group,
            "bl_options": {"UNDO_GROUPED", "INTERNAL"},
        },
    )
    for number, group in enumerate(_UNDO_GROUPS)
]


class PLANTSIM_OT_regrow(Job):
    """Grow the active plant again from its parameters"""

    bl_idname = "plantsim.regrow"
    bl_label = "Regrow"
    bl_options = {"UNDO"}

    discard_edits: BoolProperty(
        name="Discard Edits",
        description="Regrow even if the mesh was edited by hand",
        options={"SKIP_SAVE"},
    )
    new_individual: BoolProperty(
        name="New Individual",
        description="Regrow even if this version of PlantSim grows a different plant",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and records.is_plant(context.object)

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.growing import plants

        plant = context.object
        consent = {"discard_edits": self.discard_edits, "new_individual": self.new_individual}
        yield from plants.regrowing(plant, wanted(plant), **consent)
        _pending.pop(plant.session_uid, None)


class PLANTSIM_OT_revert(Action):
    """Forget the changes that could not be applied, and keep the plant as it is"""

    bl_idname = "plantsim.revert"
    bl_label = "Keep Plant"
    bl_options = {"INTERNAL"}

    def act(self, context: Any) -> None:
        _pending.pop(context.object.session_uid, None)


def _read(kind: str, name: str) -> Any:
    plant = bpy.context.object
    recipe = wanted(plant) if records.is_readable(plant) else None
    if not recipe or recipe.kind != kind:
        return None
    is_automatic = name in automatic.SOURCES and not recipe.value(name)
    return (
        automatic.shown(recipe, records.report_of(plant), name)
        if is_automatic
        else recipe.value(name)
    )


def _write(name: str, value: Any) -> None:
    plant: Any = bpy.context.object
    changes, recipe = {name: value}, wanted(plant)
    # A height that nobody chose would hold the tree at one size whatever its age.
    if (
        name == "age"
        and value
        and not recipe.value("age")
        and sources.has_height_of_species(recipe)
    ):
        changes["height"] = 0
    try:
        change(plant, **changes)
    except PlantSimError as error:
        request(plant, wanted(plant))
        _pending[plant.session_uid].error = error


_FIELDS = {
    kind: type(
        f"PLANTSIM_PG_{kind}",
        (bpy.types.PropertyGroup,),
        {
            "__annotations__": properties.forwarding_properties(
                recipe(), partial(_read, kind), _write
            )
        },
    )
    for kind, recipe in KINDS.items()
}

CLASSES = [*_FIELDS.values(), *_UPDATES, PLANTSIM_OT_regrow, PLANTSIM_OT_revert]


def fields(context: Any, recipe: Recipe) -> Any:
    """The properties that stand for the active plant's parameters."""
    return getattr(context.window_manager, f"plantsim_{recipe.kind}")


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _forget(*_: Any) -> None:
    """A change that is still on its way must not be applied on top of an undo."""
    _pending.clear()


def register() -> None:
    for handlers in data_reload_handlers():
        handlers.append(_forget)
    # On the window manager, a field's own change makes no undo step and is not saved.
    for kind, group in _FIELDS.items():
        setattr(bpy.types.WindowManager, f"plantsim_{kind}", bpy.props.PointerProperty(type=group))


def unregister() -> None:
    _forget()
    for handlers in data_reload_handlers():
        handlers.remove(_forget)
    if bpy.app.timers.is_registered(_poll):
        bpy.app.timers.unregister(_poll)
    for kind in _FIELDS:
        delattr(bpy.types.WindowManager, f"plantsim_{kind}")
