"""Operators that run a job: whole when a script calls them, in slices when a user does."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import bpy

from ..plantsim_addon.basics import COMPILING, PlantSimError, Progress, Steps, finish
from ..plantsim_addon.blender import compiling

_SLICE = 0.08  # s of work between checks for user input
_LONGEST_SLICE = 0.5  # s
_BUSY = "PlantSim is still working; wait, or press Esc"
_SELECTION = ("object", "active_object", "selected_objects")


class Status:
    """The job that is running in slices, if any. There is one at a time."""

    progress: Progress | None = None
    job: Job | None = None


@contextmanager
def explained() -> Iterator[None]:
    """Turn the failures that are not bugs in PlantSim into messages for the user."""
    try:
        yield
    except ImportError as error:
        raise PlantSimError(compiling.cannot_load(error)) from error
    except ReferenceError as error:
        raise PlantSimError("the object was removed while PlantSim was working on it") from error
    except MemoryError as error:
        raise PlantSimError("there is not enough memory; ask for less, or less detail") from error
    except OSError as error:
        raise PlantSimError(str(error)) from error


class Action(bpy.types.Operator):
    """Does its work in `act`; bad input becomes an error report."""

    def act(self, context: Any) -> None:
        raise NotImplementedError

    def failed(self, error: PlantSimError) -> None:
        message = str(error)
        self.report({"ERROR"}, message[:1].upper() + message[1:])

    def execute(self, context: Any) -> set[Any]:
        try:
            with explained():
                self.act(context)
        except PlantSimError as error:
            self.failed(error)
            return {"CANCELLED"}
        return {"FINISHED"}


class Job(Action):
    """Does its work in `steps`. From the interface it shows progress, and Esc cancels it."""

    def steps(self, context: Any) -> Steps[None]:
        raise NotImplementedError

    @property
    def is_sliced(self) -> bool:
        """Whether a user started it, and not a script or the redo panel."""
        return Status.job is self

    def is_obsolete(self) -> bool:
        return False

    def abandoned(self) -> None:
        """Called when the job stops unfinished without an error."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return cls.is_free() and context.mode == "OBJECT"

    @classmethod
    def is_free(cls) -> bool:
        """Its own button stays lit, since Blender never relights one that is under the mouse."""
        return Status.progress is None or type(Status.job) is cls

    def act(self, context: Any) -> None:
        if Status.job:
            raise PlantSimError(_BUSY)
        finish(self.steps(context))

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return self.start(context, time.monotonic())

    def start(self, context: Any, idle_since: float) -> set[Any]:
        """The first slice is as long as the interface has been idle."""
        if Status.job:
            self.report({"WARNING"}, _BUSY)
            return {"CANCELLED"}
        self._begin(context)
        self._paused = idle_since
        outcome = self._advance(context)
        if outcome == {"RUNNING_MODAL"}:
            context.window_manager.modal_handler_add(self)
        return outcome

    def at_once(self, context: Any) -> set[Any]:
        """Run it in one long slice, or drop it if that is too short."""
        self._begin(context)
        self._paused = -math.inf
        outcome = self._advance(context)
        if outcome != {"RUNNING_MODAL"}:
            return outcome
        self._end(context)
        return {"CANCELLED"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if not self.is_sliced:
            # Ending would release the pointer, and a slider that is being dragged would jump back.
            # During a drag only timers reach this far.
            waits = event.type.startswith("TIMER")
            return {"PASS_THROUGH"} if waits else {"CANCELLED", "PASS_THROUGH"}
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        if self.is_obsolete():
            self.cancel(context)
            return {"PASS_THROUGH"}
        return self._advance(context)

    def cancel(self, context: Any) -> None:
        if self.is_sliced:
            self._end(context)
            self.abandoned()

    def _begin(self, context: Any) -> None:
        selection = {name: getattr(context, name) for name in _SELECTION}
        self._job = compiling.wait_for_kernels(partial(self._start_steps, context, selection))
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        Status.job, self._paused = self, time.monotonic()

    def _start_steps(self, context: Any, selection: dict[str, Any]) -> Steps[None]:
        """A job that waited for the compiler starts again, and the user may have clicked since."""
        changed = any(getattr(context, name) != was for name, was in selection.items())
        with context.temp_override(**selection) if changed else nullcontext():
            steps = self.steps(context)
            first = next(steps, None)
        if first is not None:
            yield first
            yield from steps

    def _advance(self, context: Any) -> set[Any]:
        # A heavy scene that is playing may take long to draw. The slice is then as long.
        now = time.monotonic()
        deadline = now + min(max(now - self._paused, _SLICE), _LONGEST_SLICE)
        try:
            with explained():
                for progress in self._job:
                    if time.monotonic() > deadline or progress.stage == COMPILING:
                        _show(context, progress)
                        self._paused = time.monotonic()
                        return {"RUNNING_MODAL"}
        except PlantSimError as error:
            self._end(context)
            self.failed(error)
            return {"CANCELLED"}
        except BaseException:
            self.cancel(context)
            raise
        self._end(context)
        return {"FINISHED"}

    def _end(self, context: Any) -> None:
        Status.job = None
        self._job.close()
        context.window_manager.event_timer_remove(self._timer)
        _show(context, None)


class DialogJob(Job):
    """A job whose `ask` opens a dialog or the file browser first. Those end in `execute`."""

    _asked = False

    def ask(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self)

    def invoke(self, context: Any, event: Any) -> Any:
        self._asked = True
        return self.ask(context, event)

    def execute(self, context: Any) -> set[Any]:
        return Job.invoke(self, context, None) if self._asked else super().execute(context)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def interrupt(*_: Any) -> None:
    """Stop the running job, since the data that it holds is about to be replaced."""
    if Status.job is not None:
        Status.job.cancel(bpy.context)


def _show(context: Any, progress: Progress | None) -> None:
    if progress == Status.progress:
        return
    Status.progress = progress
    if context.workspace is not None:
        context.workspace.status_text_set(
            progress and f"PlantSim: {progress.stage}, {progress.fraction:.0%}. Esc cancels"
        )
    redraw(context, "UI")  # Drawing a large scene again would slow the job.


def redraw(context: Any, region_type: str | None = None) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else ():
                if region_type in (None, region.type):
                    region.tag_redraw()


def data_reload_handlers() -> tuple[list[Any], ...]:
    """The handlers that run before Blender replaces the file's data."""
    return bpy.app.handlers.undo_pre, bpy.app.handlers.redo_pre, bpy.app.handlers.load_pre


def register() -> None:
    for handlers in data_reload_handlers():
        handlers.append(interrupt)


def unregister() -> None:
    interrupt()
    for handlers in data_reload_handlers():
        handlers.remove(interrupt)
