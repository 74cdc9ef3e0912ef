"""Simulating, clearing a simulation, and adding its events."""

from __future__ import annotations

from typing import Any

from bpy.props import EnumProperty, IntProperty

from ..plantsim_addon.basics import Steps
from ..plantsim_addon.physics import bakes, events, placing, settings
from ..plantsim_addon.plant import records
from .job import Action, Job

_LEAD_IN = 11  # frames, so that a shot opens on the plant at rest
# The label, tooltip and icon of each kind of event.
EVENT_KINDS = {
    "cut": (
        "Cut",
        "A blade that cuts at one frame. A trunk falls toward its point",
        "SCULPTMODE_HLT",
    ),
    "tug": ("Tug", "An empty that takes hold of a branch and draws it along", "HOOK"),
    "ignition": ("Ignition", "A sphere in which plants catch fire", "LIGHT_SUN"),
    "rain": ("Rain", "Rain on all plants, from one frame to another", "MOD_FLUIDSIM"),
    "debris": (
        "Debris",
        "A stone, or the mesh that you parent to it, thrown along an arrow",
        "RIGID_BODY",
    ),
    "obstacle": ("Obstacle", "Wood collides with the selected meshes as they move", "MOD_PHYSICS"),
    "ground": (
        "Ground",
        "Pieces fall onto the selected meshes instead of a level floor",
        "VIEW_PERSPECTIVE",
    ),
}


def subjects(context: Any) -> list[Any]:
    """The plants that are meant: those selected, else those simulated before, else all."""
    selected = [
        each for each in context.selected_objects if records.is_plant(each) or bakes.is_made(each)
    ]
    chosen = [each for each in bakes.plants_of(selected) if records.is_plant(each)]
    # Reading every recipe would slow each redraw. Stands are the plants that have no faces.
    real = (
        each for each in context.visible_objects if records.is_plant(each) and each.data.polygons
    )
    return chosen or bakes.simulated_plants() or list(real)


def select_only(context: Any, chosen: list[Any]) -> None:
    context.view_layer.update()
    for each in context.selected_objects:
        each.select_set(False)
    for each in chosen:
        if each.visible_get():
            each.select_set(True)
            context.view_layer.objects.active = each


def present(operator: Any, context: Any, baked: Any) -> None:
    """Leave the user at the start of a new bake, and with no hidden plant in the sidebar."""
    select_only(context, [each for each in context.selected_objects if events.kind_of(each)])
    if context.object and bakes.is_simulated(context.object):
        context.view_layer.objects.active = baked.objects[0]
    context.scene.frame_set(context.scene.frame_start)
    operator.report({"INFO"}, bakes.describe(baked))


class PLANTSIM_OT_simulate(Job):
    """Bake the selected plants under the scene's events and wind; with none, the last or all"""

    bl_idname = "plantsim.simulate"
    bl_label = "Simulate"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(subjects(context))

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.physics import simulation

        baked = yield from simulation.simulating(subjects(context), settings.of(context.scene))
        present(self, context, baked)


class PLANTSIM_OT_clear_simulation(Action):
    """Remove the bake of the selected pieces, or else every bake, and bring back its plants"""

    bl_idname = "plantsim.clear_simulation"
    bl_label = "Clear Simulation"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return Job.poll(context) and bool(bakes.tokens_in(context.scene))

    def act(self, context: Any) -> None:
        present = bakes.tokens_in(context.scene)
        selected = {bakes.token_of(each) for each in context.selected_objects}
        select_only(context, bakes.clear(present & selected or present))


class PLANTSIM_OT_add_event(Action):
    """Add an event to the simulation, at the selected plant and the current frame"""

    bl_idname = "plantsim.add_event"
    bl_label = "Add Event"
    bl_options = {"UNDO"}

    kind: EnumProperty(
        name="Event",
        items=[(kind, *shown, number) for number, (kind, shown) in enumerate(EVENT_KINDS.items())],
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return EVENT_KINDS[properties.kind][1]

    @classmethod
    def poll(cls, context: Any) -> bool:
        return Job.poll(context)

    def act(self, context: Any) -> None:
        if self.kind in events.ROLES:
            events.give_roles(context.selected_objects, self.kind)
            return
        figure = placing.Figure.of(next(iter(subjects(context)), None))
        frame = max(context.scene.frame_current, context.scene.frame_start + _LEAD_IN)
        select_only(context, [placing.add_near(self.kind, figure, frame)])


class PLANTSIM_OT_drop_role(Action):
    """Take the active mesh out of the simulation. The mesh itself stays"""

    bl_idname = "plantsim.drop_role"
    bl_label = "Leave Out"
    bl_options = {"UNDO", "INTERNAL"}

    def act(self, context: Any) -> None:
        events.give_roles([context.object], None)


class PLANTSIM_OT_select_event(Action):
    """Select this event, to move it or change it"""

    bl_idname = "plantsim.select_event"
    bl_label = "Select Event"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(min=0)

    def act(self, context: Any) -> None:
        select_only(context, events.in_scene()[self.index : self.index + 1])


CLASSES = [
    PLANTSIM_OT_simulate,
    PLANTSIM_OT_clear_simulation,
    PLANTSIM_OT_add_event,
    PLANTSIM_OT_drop_role,
    PLANTSIM_OT_select_event,
]
