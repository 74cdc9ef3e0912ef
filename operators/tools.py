"""The viewport tools: pulling and cutting a live simulation.

Each is three operators in turn. A job prepares the session, a modal operator feeds it mouse events,
and another job keeps the result. Only the last one changes the file, and makes an undo step.
"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty

from ..plantsim_addon.basics import PlantSimError, Steps
from ..plantsim_addon.physics import marks, settings
from .job import Action, Job, data_reload_handlers, explained
from .physics import present, subjects
from .viewport import STROKE_STEP, is_inside, region_at

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "MOUSEROTATE", "MOUSESMARTZOOM", "HOME")
_VIEW_KEYS = {f"NUMPAD_{key}" for key in (*"0123456789", "PLUS", "MINUS", "PERIOD")}
_FORCES = (1.0, 1e7)  # N
_KEYS = {
    "PULL": "Drag: pull   C: cut   Up, Down: force   Space: pause   R: restart   Enter: bake",
    "CUT": "Drag: cut   P: pull   Space: pause   R: restart   Enter: bake",
}
_MODES = EnumProperty(
    name="Tool",
    items=[
        ("PULL", "Pull", "Drag a branch or its leaves, let go, and watch it ring down"),
        ("CUT", "Cut", "Draw a stroke to cut what is under it. A trunk falls the way you draw"),
    ],
)

# What one operator hands to the next.
_pending: list[Any] = []
_running: list[PLANTSIM_OT_use_tool] = []


class PLANTSIM_OT_start_tool(Job):
    """Handle the selected plants with the mouse"""

    bl_idname = "plantsim.start_tool"
    bl_label = "Pull or Cut"

    mode: _MODES

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return str(properties.bl_rna.properties["mode"].enum_items[properties.mode].description)

    @classmethod
    def poll(cls, context: Any) -> bool:
        in_viewport = context.area is not None and context.area.type == "VIEW_3D"
        return super().poll(context) and in_viewport and bool(subjects(context))

    def steps(self, context: Any) -> Steps[None]:
        from ..plantsim_addon.physics import sessions

        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        chosen = settings.of(context.scene)
        _pending[:] = [(yield from sessions.Handling.starting(subjects(context), chosen))]
        operators: Any = bpy.ops
        operators.plantsim.use_tool("INVOKE_DEFAULT", mode=self.mode)


class PLANTSIM_OT_use_tool(Action):
    """Lend the mouse to a prepared session"""

    bl_idname = "plantsim.use_tool"
    bl_label = "Handle Plants"
    bl_options = {"INTERNAL"}

    mode: _MODES

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(_pending)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._session, self._area = _pending.pop(), context.area
        self._region = region_at(self._area, event)
        self._marks = marks.Marks()
        _running[:] = [self]
        self._paused, self._note = False, ""
        self._header, self._shown_mode = ("", ""), ""
        self._hover: Any = None
        self._timer = context.window_manager.event_timer_add(
            context.scene.render.fps_base / context.scene.render.fps, window=context.window
        )
        outcome = self._guarded(context, lambda: self._session.open() or {"RUNNING_MODAL"})
        if outcome == {"RUNNING_MODAL"}:
            context.window_manager.modal_handler_add(self)
        return outcome

    def modal(self, context: Any, event: Any) -> set[Any]:
        if self not in _running:  # interrupted
            return {"CANCELLED", "PASS_THROUGH"}
        return self._guarded(context, lambda: self._handle(context, event))

    def cancel(self, context: Any) -> None:
        if self not in _running:
            return
        _running.clear()
        context.window_manager.event_timer_remove(self._timer)
        self._marks.remove()
        if context.window:
            context.workspace.status_text_set(None)
            context.window.cursor_modal_restore()
        self._area.header_text_set(None)
        self._session.close()

    def _guarded(self, context: Any, work: Any) -> set[Any]:
        """Run `work`. On any error, cancel the tool, which restores the plants."""
        try:
            with explained():
                outcome: set[Any] = work()
        except PlantSimError as error:
            self.cancel(context)
            self.failed(error)
            return {"CANCELLED"}
        except BaseException:
            self.cancel(context)
            raise
        return outcome

    def _handle(self, context: Any, event: Any) -> set[Any]:
        pressed = event.value == "PRESS"
        if event.type == "TIMER":
            self._tick(context)
            return {"PASS_THROUGH"}
        if event.type in ("ESC", "RET", "NUMPAD_ENTER") and pressed:
            self.cancel(context)
            if event.type != "ESC" and self._session.has_changes:
                _pending[:] = [self._session]
                operators: Any = bpy.ops
                operators.plantsim.keep_tool("INVOKE_DEFAULT", True)
            return {"CANCELLED"}
        navigates = event.alt and event.type in ("LEFTMOUSE", "RIGHTMOUSE") and pressed
        if navigates or event.type in _VIEW_KEYS or event.type.startswith(_NAVIGATION):
            # Over the sidebar the wheel could change a plant, and a stroke needs one view.
            free = is_inside(self._area, event) and not self._marks.stroke
            return {"PASS_THROUGH"} if free else {"RUNNING_MODAL"}
        if event.type in ("LEFTMOUSE", "MOUSEMOVE"):
            self._on_mouse(event)
        elif pressed and not event.is_repeat:
            self._on_key(event.type)
        # Anything else could undo, delete or save the session's temporary objects.
        return {"RUNNING_MODAL"}

    def _on_mouse(self, event: Any) -> None:
        session, stroke = self._session, self._marks.stroke
        holding = self.mode == "PULL" and session.held is not None
        if not (holding or stroke):
            self._region = region_at(self._area, event)
        view, spot = marks.view_of(self._region), marks.spot_of(self._region, event)
        self._hover = spot
        if event.type == "MOUSEMOVE":
            if holding:
                session.drag(view, spot)
            elif stroke and abs(spot - stroke[-1]).max() >= STROKE_STEP:
                stroke.append(spot)
        elif event.value != "RELEASE":
            self._note = ""
            if not is_inside(self._area, event):
                self._note = "Press Enter or Esc to leave the tool first"
            elif self.mode != "PULL":
                stroke[:] = [spot]
            elif session.grab(view, spot):
                self._paused = False
        elif holding:
            session.release()
        elif stroke:
            if not session.stroke(view, [*stroke, spot]):
                self._note = "The stroke crossed no wood"
            stroke.clear()
        self._marks.region = self._region
        self._region.tag_redraw()

    def _on_key(self, key: str) -> None:
        session = self._session
        if key in ("P", "C"):
            session.release()
            self._marks.stroke.clear()
            self.mode = "PULL" if key == "P" else "CUT"
        elif key in ("UP_ARROW", "DOWN_ARROW"):
            wanted = session.force * (2 if key == "UP_ARROW" else 0.5)
            session.force = min(max(wanted, _FORCES[0]), _FORCES[1])
        elif key == "SPACE":
            self._paused = not self._paused
        elif key == "R":
            session.restart()

    def _tick(self, context: Any) -> None:
        session, shown = self._session, self._marks
        if not self._paused and session.step():
            shown.point = None
        if self.mode == "PULL" and self._hover is not None and session.held is None:
            node = session.under(marks.view_of(self._region), self._hover)
            shown.point = None if node is None else session.world.position[node].copy()
            self._region.tag_redraw()
        self._hover, shown.target = None, None
        if session.held is not None:
            shown.point, shown.target = session.world.position[session.held], session.target
        tool = f"Pull with up to {session.force:,.0f} N" if self.mode == "PULL" else "Cut"
        state = f"{tool}   |   {session.seconds:.1f} s recorded"
        state += ", the most that fits" * session.is_full + "   |   Paused" * self._paused
        # Each of these redraws the window, so a tool at rest must leave them alone.
        if (state, self._note) != self._header:
            self._header = state, self._note
            self._area.header_text_set("   |   ".join(filter(None, self._header)))
        if self.mode != self._shown_mode:
            self._shown_mode = self.mode
            context.workspace.status_text_set(f"{_KEYS[self.mode]}   Esc: restore")
            context.window.cursor_modal_set("HAND" if self.mode == "PULL" else "KNIFE")


class PLANTSIM_OT_keep_tool(Job):
    """Bake a take"""

    bl_idname = "plantsim.keep_tool"
    bl_label = "Pull or Cut"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(_pending)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._session = _pending.pop()  # not in `steps`, which starts again if a kernel is missing
        return super().invoke(context, event)

    def steps(self, context: Any) -> Steps[None]:
        if baked := (yield from self._session.keeping()):
            present(self, context, baked)


CLASSES = [PLANTSIM_OT_start_tool, PLANTSIM_OT_use_tool, PLANTSIM_OT_keep_tool]


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _interrupt(*_: Any) -> None:
    for tool in _running[:]:
        tool.cancel(bpy.context)


def register() -> None:
    for handlers in data_reload_handlers():
        handlers.append(_interrupt)


def unregister() -> None:
    _interrupt()
    for handlers in data_reload_handlers():
        handlers.remove(_interrupt)
