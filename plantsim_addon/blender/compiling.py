"""Keeps the kernel cache filled while Blender has a window, and says how far that has come."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import bpy

from ...core.base.errors import PlantSimError
from ...core.base.progress import Progress, Steps
from ...core.warmup.plan import PLAN

if TYPE_CHECKING:
    from ...core.warmup.workers import Workers

T = TypeVar("T")

_LOOK_AGAIN = 0.1  # s


class State:
    workers: Workers | None = None
    problem = ""  # why nothing can be grown, with the remedy
    shown: Progress | None = None  # the background work, while there is any


def wait_for_kernels(start: Callable[[], Steps[T]]) -> Steps[T]:
    """The job that `start` returns, which waits for a worker wherever it would have to compile."""
    workers = _workers()
    try:
        from ...core.warmup import waiting
    except (ImportError, OSError) as error:  # llvmlite raises OSError for its library
        raise _unusable(error) from error
    _watch()
    return (yield from waiting.wait_for_kernels(start, workers))


def cannot_load(error: Exception) -> str:
    library, python = getattr(error, "name", None) or "numba", "{}.{}".format(*sys.version_info)
    return (
        f"PlantSim cannot load {library} ({error}). Install the zip that was built for this "
        f"platform and for Python {python}, then restart Blender"
    )


def _unusable(error: Exception) -> PlantSimError:
    State.problem = cannot_load(error)
    return PlantSimError(State.problem)


def _workers() -> Workers:
    from ...core.warmup.workers import Workers  # not while enabling, which must be quick

    State.problem = ""
    if State.workers is None:
        importlib.invalidate_caches()  # Blender may have just unpacked the wheels.
        try:
            State.workers = Workers()
        except ImportError as error:
            raise _unusable(error) from error
    return State.workers


def _watch() -> None:
    if not (bpy.app.background or bpy.app.timers.is_registered(_poll)):
        bpy.app.timers.register(_poll, first_interval=_LOOK_AGAIN, persistent=True)


def _poll() -> float | None:
    try:
        workers = State.workers or _workers()
    except PlantSimError:
        _redraw()
        return None
    workers.poll()
    shown = None
    if workers.left:
        names = ", ".join(each.name for each in workers.running)
        shown = Progress(f"Compiling {names}", 1 - len(workers.left) / len(PLAN))
    if shown != State.shown:
        State.shown = shown
        _redraw()
    return _LOOK_AGAIN  # A job may yet find a kernel missing, and set the workers off again.


def _redraw() -> None:
    """Scripts cannot reach the status bar's area, but a property's change redraws every window."""
    manager: Any = bpy.context.window_manager
    manager.plantsim_redraw = not manager.plantsim_redraw


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.plantsim_redraw = bpy.props.BoolProperty(
        options={"HIDDEN"}, update=lambda owner, context: None
    )
    _watch()


def unregister() -> None:
    """Blender also calls this when it quits."""
    if bpy.app.timers.is_registered(_poll):
        bpy.app.timers.unregister(_poll)
    if State.workers is not None:
        State.workers.stop()
    State.workers, State.problem, State.shown = None, "", None
    manager: Any = bpy.types.WindowManager
    del manager.plantsim_redraw
