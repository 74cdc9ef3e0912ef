"""A plain outdoor set for showing plants: ground, sky, sun and a camera that frames them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...core.base.arrays import Floats, floats, ints, rotations, unit
from ...core.base.errors import PlantSimError
from ..blender import current, meshes
from ..blender.outputs import written
from ..physics import bakes
from ..plant import foliage, plots, records
from ..stand import modifier, pool
from ..wind import control
from . import ground, sky

_GROUND_REACH = 3000.0  # m. Far enough to meet the horizon from the top of any tree.
_LOWEST_EYE = 0.08  # of the subject's height
EYE_LEVEL = -12.0  # degrees. Looking up like this sets a crown against the sky.
FROM_ABOVE = 22.0  # degrees
_MARGIN = 1.08  # Room for sway.
_SHOOTS_FRAMED = 1500  # A sample of this many has nearly the outline of all.
_TURNS_FRAMED = 12  # Between them a point leaves their outline by 3.5% of its radius at most.
_SUN_MARK, _GROUND_MARK = "plantsim_sun", "plantsim_stage_ground"


def clear() -> None:
    """Empty the file. Reloading factory settings would also disable add-ons."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def save(path: Path) -> None:
    """Write a copy of the open file, which opens on the camera's view."""
    if path.suffix.lower() != ".blend":
        raise PlantSimError(f"cannot save {path.name}: it must end in .blend")
    _look_through_camera()
    with written(path) as draft:
        bpy.ops.wm.save_as_mainfile(filepath=str(draft), copy=True, relative_remap=True)


def require_subjects(plants: Sequence[Any]) -> None:
    for plant in plants:
        records.recipe_of(plant)  # raises for any other object
    if not any(len(plant.data.vertices) for plant in plants):
        raise PlantSimError("these plants have no vertices left to look at")


def set_for(plants: Sequence[Any], *, all_round: bool = False) -> Any:
    """`dress` the scene with the ground and the view that suit such plants; returns the camera."""
    kinds = {records.recipe_of(plant).kind for plant in plants}
    is_crop = kinds <= {"wheat", "field"}
    terrains = list(dict.fromkeys(filter(None, map(plots.plot_of, plants))))
    is_wide = is_crop or terrains or "forest" in kinds or kinds == {"meadow"}
    elevation = FROM_ABOVE if is_wide else EYE_LEVEL
    return dress([*plants, *terrains], soil=is_crop, elevation=elevation, all_round=all_round)


def dress(
    plants: Sequence[Any],
    *,
    soil: bool = False,
    elevation: float = EYE_LEVEL,
    all_round: bool = False,
) -> Any:
    """Add ground, daylight and a camera around the plants; returns the camera.

    The ground is bare `soil`, or else grass. The camera looks down by `elevation` degrees. With
    `all_round`, it leaves room for each plant to turn about its own vertical.
    """
    points = np.concatenate([_swept(each) for each in plants]) if all_round else points_of(plants)
    reach = max(_GROUND_REACH / current.metres(), 8 * float(np.abs(points).max()))
    # A second ground in the same plane would render black, and a second sun twice as bright.
    earlier = [o for o in current.scene().objects if o.get(_SUN_MARK) or o.get(_GROUND_MARK)]
    bpy.data.batch_remove(earlier)
    # A lawn's blades would stand up through a wood's litter.
    has_floor = any(pool.floor_in(modifier.pool_of(each)) for each in plants)
    add_ground(soil=soil, reach=reach, blades=not has_floor)[_GROUND_MARK] = True
    add_daylight()
    camera = add_camera()
    camera.data.clip_end = 2 * reach
    frame(camera, points, elevation=elevation)
    return camera


def points_of(plants: Sequence[Any]) -> Floats:
    """World positions that outline the plants: vertices, leaves and the tops of instances.

    Those of a simulated plant outline all its motion.
    """
    current.view_layer().update()
    points = [meshes.positions(plant.data, plant.matrix_world) for plant in plants]
    for index, plant in enumerate(plants):
        if (reach := bakes.reach_of(plant)) is not None:
            points[index] = reach
    for plant, feet in zip(plants, points[:], strict=True):
        if not plant.data.polygons and "height" in plant.data.attributes:
            up = control.to_world(plant)[:3, 2]
            points.append(feet + np.outer(meshes.read(plant.data, "height"), up))
        elif foliage.shapes_of(plant) is not None and not bakes.is_simulated(plant):
            points.extend(_leaves_of(plant))
    return np.concatenate(points)


def _leaves_of(plant: Any) -> list[Floats]:
    """Some vertices of some of the shoots, which may reach metres beyond their anchors."""
    shapes = {
        shape.name: meshes.positions(shape.data) for shape in foliage.shapes_of(plant).objects
    }
    graph: Any = bpy.context.evaluated_depsgraph_get()
    shoots = [
        (shapes[each.object.name], np.array(each.matrix_world))
        for each in graph.object_instances
        if each.is_instance and each.parent.original == plant and each.object.name in shapes
    ]
    return [
        shape[:: 1 + len(shape) // 20] @ matrix[:3, :3].T + matrix[:3, 3]
        for shape, matrix in shoots[:: 1 + len(shoots) // _SHOOTS_FRAMED]
    ]


def _swept(plant: Any) -> Floats:
    points = points_of([plant])
    foot = np.array(plant.matrix_world.translation)
    turns = rotations((0, 0, 1), np.arange(_TURNS_FRAMED) * 2 * np.pi / _TURNS_FRAMED)
    return floats(((points - foot) @ turns).reshape(-1, 3) + foot)


def add_ground(*, soil: bool = False, reach: float = _GROUND_REACH, blades: bool = True) -> Any:
    """Bare `soil`, or else grass, which has blades in a scene that is set to Cycles."""
    square = reach * np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
    data = meshes.new_mesh("Ground", square, ints([0, 4]), ints(range(4)))
    data.materials.append(ground.new_material(soil))
    made = _link("Ground", data)
    if blades and not soil and str(current.scene().render.engine) == "CYCLES":
        ground.add_blades(made)
    return made


def add_daylight() -> None:
    """A summer sky and a sun to the left of a camera that looks along +Y."""
    scene: Any = current.scene()
    scene.world = sky.new_world()
    light: Any = bpy.data.lights.new("Sun", "SUN")
    light.energy, light.color, light.angle = 5.6, (1.0, 0.95, 0.86), math.radians(0.8)
    _link("Sun", light)[_SUN_MARK] = True
    aim_sun(204, 42)
    scene.view_settings.view_transform = "Standard"


def aim_sun(azimuth: float, elevation: float) -> Any:
    """It stands `azimuth` degrees anticlockwise from +X, and `elevation` above the horizon."""
    suns = [each for each in current.scene().objects if each.get(_SUN_MARK)]
    if not suns:
        raise PlantSimError("the scene has no sun of PlantSim's; add_stage adds one")
    if not np.isfinite([azimuth, elevation]).all():
        raise PlantSimError("the sun's azimuth and elevation must be finite")
    for sun in suns:
        sun.rotation_euler = (math.radians(90 - elevation), 0, math.radians(azimuth + 90))
    return suns[-1]


def add_camera() -> Any:
    data: Any = bpy.data.cameras.new("Camera")
    data.lens, data.clip_start = 50, 0.02 / current.metres()
    data.clip_end = 2 * _GROUND_REACH / current.metres()
    camera = _link("Camera", data)
    current.scene().camera = camera
    return camera


def aim_camera(eye: Vector, target: Vector, lens: float) -> Any:
    """Place the scene's camera, which is added if there is none. It is kept level."""
    if eye == target:
        raise PlantSimError("the camera cannot look at the point where it stands")
    if not 1 <= lens <= 5000:
        raise PlantSimError(f"lens must be from 1 to 5,000 mm, not {lens!r}")
    camera: Any = current.scene().camera or add_camera()
    camera.location, camera.data.lens = eye, lens
    camera.rotation_euler = (eye - target).to_track_quat("Z", "Y").to_euler()
    return camera


def frame(
    camera: Any, points: Floats, *, azimuth: float = 0.0, elevation: float = EYE_LEVEL
) -> None:
    """Move the camera just far enough back to see all `points` at the scene's aspect ratio.

    At azimuth 0 it looks along +Y, and down by `elevation`; both are in degrees. It looks
    up less than asked where that would put it into the ground.
    """
    turn, tilt = math.radians(azimuth), math.radians(elevation)
    right = np.array([math.cos(turn), math.sin(turn), 0])
    back = unit([math.sin(turn), -math.cos(turn), math.tan(tilt)])
    axes = np.stack([right, np.cross(back, right), back])
    render = current.scene().render
    size = floats([render.resolution_x, render.resolution_y])
    slope = size / size.max() * camera.data.sensor_width / 2 / camera.data.lens / _MARGIN

    # Each pair of opposite frustum planes is pushed against the points; the farther apex decides.
    local = points @ axes.T
    reach = local[:, 2:] * slope
    high, low = (local[:, :2] + reach).max(axis=0), (local[:, :2] - reach).min(axis=0)
    eye = np.append((high + low) / 2, ((high - low) / (2 * slope)).max())
    camera.location = eye @ axes
    if elevation < 0 and camera.location.z < _LOWEST_EYE * np.ptp(points[:, 2]):
        frame(camera, points, azimuth=azimuth, elevation=elevation + 1)
        return
    camera.rotation_euler = Vector(back.tolist()).to_track_quat("Z", "Y").to_euler()


def _look_through_camera() -> None:
    for screen in bpy.data.screens:
        for area in screen.areas:
            space: Any = area.spaces.active
            if area.type == "VIEW_3D":
                space.region_3d.view_perspective = "CAMERA"


def _link(name: str, data: Any) -> Any:
    made = bpy.data.objects.new(name, data)
    current.scene().collection.objects.link(made)
    return made
