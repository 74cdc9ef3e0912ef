"""PlantSim for scripts: `from bl_ext.user_default.plantsim import api`.

Keywords are the parameters of docs/parameters.md. Bad input raises `PlantSimError` and changes
nothing. Every long call takes `progress`, which is given a `Progress` now and then, and cancels
the call by raising.
"""

from ..core.base.errors import PlantSimError
from ..core.base.progress import Progress
from ..core.grow.tree.species import species_names
from ..core.io.coco import gather_coco, write_coco
from ..core.io.labels import Box, Labels
from ..core.motion.physics.world import Effect, World
from .export.export_calls import (
    convert_to_keyframes,
    export_fbx,
    export_geometry,
    export_gltf,
    make_game_asset,
    write_cylinders,
    write_inventory,
    write_organ_table,
)
from .growing.adding_calls import (
    add_avenue,
    add_climber,
    add_field,
    add_forest,
    add_hedge,
    add_meadow,
    add_scan,
    add_tree,
    add_wheat,
)
from .growing.editing_calls import add_timelapse, grow, prune, regrow, use_bark_textures
from .growing.limb_calls import (
    bend_limb,
    draw_limb,
    lengthen_limb,
    limb_at,
    limb_line,
    remove_limb,
    thicken_limb,
)
from .growing.member_calls import in_view, make_real, shelter, trees_of
from .growing.wind_calls import add_wind, clear_wind
from .physics.events import add_cut, add_debris, add_ignition, add_rain, add_tug
from .physics.simulation_calls import add_ground, add_obstacle, clear_simulation, simulate
from .recordings.sway_calls import apply_sway, measure_sway
from .scene.collision_calls import check_collisions, untangle
from .scene.field_calls import add_soil, render_photo
from .scene.light_calls import canopy_light, clear_light
from .scene.report_calls import parameters, report, save_preset
from .scene.stage_calls import (
    add_stage,
    aim_camera,
    aim_sun,
    clear_scene,
    render,
    render_labels,
    save,
)

__all__ = [
    "Box",
    "Effect",
    "Labels",
    "PlantSimError",
    "Progress",
    "World",
    "add_avenue",
    "add_climber",
    "add_cut",
    "add_debris",
    "add_field",
    "add_forest",
    "add_ground",
    "add_hedge",
    "add_ignition",
    "add_meadow",
    "add_obstacle",
    "add_rain",
    "add_scan",
    "add_soil",
    "add_stage",
    "add_timelapse",
    "add_tree",
    "add_tug",
    "add_wheat",
    "add_wind",
    "aim_camera",
    "aim_sun",
    "apply_sway",
    "bend_limb",
    "canopy_light",
    "check_collisions",
    "clear_light",
    "clear_scene",
    "clear_simulation",
    "clear_wind",
    "convert_to_keyframes",
    "draw_limb",
    "export_fbx",
    "export_geometry",
    "export_gltf",
    "gather_coco",
    "grow",
    "in_view",
    "lengthen_limb",
    "limb_at",
    "limb_line",
    "make_game_asset",
    "make_real",
    "measure_sway",
    "parameters",
    "prune",
    "regrow",
    "remove_limb",
    "render",
    "render_labels",
    "render_photo",
    "report",
    "save",
    "save_preset",
    "shelter",
    "simulate",
    "species_names",
    "thicken_limb",
    "trees_of",
    "untangle",
    "use_bark_textures",
    "write_coco",
    "write_cylinders",
    "write_inventory",
    "write_organ_table",
]
