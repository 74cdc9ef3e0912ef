"""Events as ordinary objects, which users place, keyframe and save.

The custom property `plantsim_event` names an object's kind, and others hold its parameters. Like
the Wind object's speed, they can be keyframed and driven, and survive without PlantSim.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...core.base.arrays import floats, ints
from ...core.base.errors import PlantSimError
from ...core.base.parameters import Group, Kind
from ...core.pipeline.simulation import EVENTS, FRAMES
from ..blender import current, meshes
from ..growing import sources
from ..plant import records
from . import bakes

KIND = "plantsim_event"
ROLES = ("obstacle", "ground")  # the kinds that are given to the user's own meshes
_SHAPES: dict[str, Any] = {
    "tug": "SPHERE",
    "ignition": "SPHERE",
    "rain": "CONE",
    "debris": "SINGLE_ARROW",
}
_BLADE_SIDES = 24


def kind_of(candidate: Any) -> str | None:
    kind = None if candidate is None else candidate.get(KIND)
    # A bake's copy of a thrown model is no event, whatever the model is.
    return (
        kind if isinstance(kind, str) and kind in EVENTS and not bakes.is_made(candidate) else None
    )


def in_scene() -> list[Any]:
    """Those that take part. Excluding a collection from the view layer switches its events off."""
    found, layers = set(), [current.view_layer().layer_collection]
    for layer in layers:
        layers += [child for child in layer.children if not child.exclude]
        found |= {each for each in layer.collection.objects if kind_of(each)}
    return sorted(found, key=lambda each: str(each.name))


def values_of(event: Any) -> Any:
    """An event's parameters, checked. One that the user has deleted takes its default."""
    defaults = EVENTS[event[KIND]]
    try:
        return defaults.updated(**{n: event[n] for n in defaults.specs() if n in event})
    except PlantSimError as error:
        raise PlantSimError(f"{event.name!r}: {error}") from error


def add_cut(
    location: Sequence[float], *, radius: float = 1.0, direction: float = 0.0, **parameters: Any
) -> bpy.types.Object:
    """A level blade that cuts at `frame`. A trunk falls toward `direction`, in degrees from +X."""
    if not math.isfinite(direction):
        raise PlantSimError(f"direction must be a number of degrees, not {direction!r}")
    cut = _add("cut", location, radius, parameters)
    cut.rotation_euler.z = math.radians(direction)
    return cut


def add_tug(
    location: Sequence[float],
    to: Sequence[float] | None = None,
    *,
    radius: float = 0.5,
    **parameters: Any,
) -> bpy.types.Object:
    """An empty that holds a branch from `start_frame` to `end_frame`, keyframed to go `to`."""
    sources.standing_at(location if to is None else to)
    tug = _add("tug", location, radius, parameters)
    if to is not None:
        for place, frame in ((to, tug["end_frame"]), (location, tug["start_frame"])):
            tug.location = place
            tug.keyframe_insert("location", frame=frame)
    return tug


def add_ignition(
    location: Sequence[float], *, radius: float = 0.5, **parameters: Any
) -> bpy.types.Object:
    """A sphere in which plants catch fire at `frame`."""
    return _add("ignition", location, radius, parameters)


def add_rain(location: Sequence[float] = (0, 0, 0), **parameters: Any) -> bpy.types.Object:
    """Rain of some `rate` from `start_frame` to `end_frame`. It falls everywhere."""
    rain = _add("rain", location, 0.4, parameters)
    rain.rotation_euler.x = math.pi / 2  # A cone points along Y, and a drop points up.
    return rain


def add_debris(
    location: Sequence[float], target: Sequence[float], **parameters: Any
) -> bpy.types.Object:
    """A stone that is thrown at `frame`, and aimed to pass through `target`."""
    from ...core.motion.effects.debris import aimed  # loads numba

    for point in (location, target):
        sources.standing_at(point)
    speed = EVENTS["debris"].updated(**parameters).value("speed")
    velocity = aimed(floats(location) * current.metres(), floats(target) * current.metres(), speed)
    debris = _add("debris", location, 1.0, parameters)
    debris.rotation_euler = Vector(velocity.tolist()).to_track_quat("Z", "Y").to_euler()
    return debris


def give_roles(objects: Sequence[Any], role: str | None) -> None:
    """Make objects of the user's own obstacles or the ground, or with None neither."""
    if not objects:
        raise PlantSimError(f"select the meshes that are to be the {role}")
    for mesh in objects:
        if getattr(mesh, "type", None) not in sources.SURFACES:
            raise PlantSimError(f"{getattr(mesh, 'name', mesh)!r} is not a mesh")
        if records.is_plant(mesh) or bakes.is_made(mesh) or kind_of(mesh) not in (None, *ROLES):
            raise PlantSimError(f"{mesh.name!r} is a plant or an event; choose a mesh of your own")
        if mesh.library:
            raise PlantSimError(f"{mesh.name!r} is linked from another file; make it local first")
    for mesh in objects:
        if role is None:
            mesh.pop(KIND, None)
        else:
            mesh[KIND] = role


def _add(
    kind: str, location: Sequence[float], size: float, parameters: dict[str, Any]
) -> bpy.types.Object:
    """A new event in the active collection, `size` metres in radius or length."""
    values = EVENTS[kind].updated(**_in_the_shot(kind) | parameters)
    sources.standing_at(location)
    if not 0 < size < math.inf:
        raise PlantSimError(f"the radius must be a positive number, not {size!r}")
    objects: Any = bpy.data.objects
    event: bpy.types.Object = objects.new(kind.title(), _blade() if kind == "cut" else None)
    event.location, event.scale, event.show_in_front = (
        location,
        (size / current.metres(),) * 3,
        True,
    )
    if kind == "cut":
        event.display_type, event.hide_render = "WIRE", True
    else:
        event.empty_display_type = _SHAPES[kind]
    _declare(event, kind, values)
    current.collection().objects.link(event)
    return event


def _in_the_shot(kind: str) -> dict[str, int]:
    """An event's default frames, counted from the scene's first. Rain lasts to its end."""
    scene = current.scene()
    frames = {
        name: min(value + scene.frame_start - 1, FRAMES[1])
        for name, value in EVENTS[kind].values().items()
        if name.endswith("frame")
    }
    if kind == "rain":
        frames["end_frame"] = max(frames["end_frame"], scene.frame_end)
    return frames


def _declare(event: Any, kind: str, values: Group) -> None:
    event[KIND] = kind
    for name, spec, value in values.walk():
        event[name] = value
        cast = int if spec.kind is Kind.INTEGER else float
        low, high, soft_low, soft_high = map(cast, (*spec.limits, *(spec.usual or spec.limits)))
        event.id_properties_ui(name).update(
            min=low,
            max=high,
            soft_min=soft_low,
            soft_max=soft_high,
            default=EVENTS[kind].value(name),
            description=spec.help,
        )


def _blade() -> Any:
    """A disc of radius 1, drawn out to a point along +X, where a trunk is to fall."""
    angle = np.linspace(math.pi / 4, 7 * math.pi / 4, _BLADE_SIDES)
    outline = np.r_[[[math.sqrt(2), 0, 0]], np.c_[np.cos(angle), np.sin(angle), 0 * angle]]
    return meshes.new_mesh("Cut", outline, ints([0, len(outline)]), ints(range(len(outline))))
