"""Add > Mesh > PlantSim, and the menus and pickers that the sidebar opens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy

from ..operators import live
from ..operators.stand import is_forest, mix_of
from ..plantsim_addon.basics import shipped_name, species_names, title_of
from ..plantsim_addon.growing import sources
from ..plantsim_addon.plant import records
from . import thumbnails

FIRST_SPECIES = (
    "oak",
    "beech",
    "birch",
    "maple",
    "lime",
    "rowan",
    "willow",
    "apple",
    "pine",
    "spruce",
    "palm",
    "hazel",
)


def draw_species(
    layout: Any,
    operator: str,
    columns: int,
    size: float,
    current: str = "",
    names: Sequence[str] = (),
) -> None:
    """A picture `size` rows high and a button for each species, and then the user's presets."""
    names = names or species_names()
    for start in range(0, len(names), columns):
        row = layout.row()
        for name in names[start : start + columns]:
            cell = row.column(align=True)
            # A button cannot hold a large icon. So the picture gets no room, and an unseen button
            # lies over it.
            picture, cover = cell.column(), cell.column()
            picture.ui_units_y, cover.scale_y = 0.01, size
            picture.template_icon(icon_value=thumbnails.icon(name), scale=size)
            cover.operator(operator, text=" ", emboss=False).species = name
            cell.operator(
                operator, text=title_of(name), depress=name == shipped_name(current)
            ).species = name
        for _ in range(start + columns - len(names)):
            row.column().label()
    _presets(layout, operator)


def _presets(layout: Any, operator: str) -> None:
    if presets := sources.user_presets():
        layout.separator()
    for path in presets:
        layout.operator(operator, text=path.stem, icon="PRESET").species = str(path)


class _Menu(bpy.types.Menu):
    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        self.fill(layout)

    def fill(self, layout: Any) -> None:
        raise NotImplementedError


class PLANTSIM_MT_add(_Menu):
    bl_label = "PlantSim"

    def fill(self, layout: Any) -> None:
        for name in species_names():
            icon = thumbnails.icon(name)
            layout.operator(
                "plantsim.add_tree", text=title_of(name), icon_value=icon
            ).species = name
        _presets(layout, "plantsim.add_tree")
        layout.separator()
        layout.menu("PLANTSIM_MT_add_grammar")
        layout.operator("plantsim.import_scan", text="Tree from Scan...")
        layout.operator("plantsim.add_wheat", text="Wheat")
        layout.separator()
        layout.operator("plantsim.add_forest", text="Forest")
        layout.operator("plantsim.add_field", text="Wheat Field")
        layout.operator("plantsim.add_meadow", text="Meadow, Lawn or Ferns")
        layout.separator()
        layout.operator("plantsim.add_hedge", text="Hedge or Topiary")
        layout.operator("plantsim.add_avenue", text="Avenue")
        layout.operator("plantsim.add_climber", text="Ivy")


class PLANTSIM_MT_add_grammar(_Menu):
    bl_label = "L-System"

    def fill(self, layout: Any) -> None:
        for path in sources.shipped_grammars():
            if path.stem not in species_names():
                entry = layout.operator("plantsim.add_grammar", text=path.stem.title())
                entry.grammar = str(path)


class PLANTSIM_MT_mix(_Menu):
    """Add a species to the forest, or take one out"""

    bl_label = "Species"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_forest(context.object)

    def fill(self, layout: Any) -> None:
        present = mix_of(bpy.context.object)
        for name in [*species_names(), *(path.stem for path in sources.user_presets())]:
            icon = "CHECKBOX_HLT" if name in present else "CHECKBOX_DEHLT"
            layout.operator(
                "plantsim.toggle_species", text=title_of(name), icon=icon
            ).species = name


class _Popover(bpy.types.Panel):
    """A menu cannot hold a grid of pictures."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_ui_units_x = 34


class PLANTSIM_PT_add_tree(_Popover):
    bl_label = "Tree"
    bl_description = "Grow a tree at the 3D cursor"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        draw_species(layout, "plantsim.add_tree", 7, 4)
        row = layout.row()
        row.menu("PLANTSIM_MT_add_grammar")
        row.operator("plantsim.import_scan", text="Tree from Scan...", icon="FILEBROWSER")


class PLANTSIM_PT_species(_Popover):
    bl_label = "Species"
    bl_description = "Change the tree's species, or save and install presets"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return records.is_readable(context.object) and live.wanted(context.object).has_species

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        recipe = live.wanted(context.object)
        current = recipe.value("species_name")
        row = layout.row()
        for name in species_names("climbers") if recipe.kind == "climber" else ():
            chosen = name == current.lower()
            row.operator("plantsim.set_species", text=title_of(name), depress=chosen).species = name
        draw_species(layout, "plantsim.set_species", 7, 4, current)
        row = layout.row()
        row.operator("plantsim.save_preset", text="Save Preset...", icon="FILE_TICK")
        row.operator("plantsim.install_preset", text="Install Preset...", icon="IMPORT")
        row.operator("plantsim.use_bark_textures", text="Bark Textures...", icon="TEXTURE")


def draw_add_entry(menu: Any, context: Any) -> None:
    menu.layout.menu("PLANTSIM_MT_add", icon="OUTLINER_OB_CURVES")


def draw_import_entry(menu: Any, context: Any) -> None:
    menu.layout.operator("plantsim.import_scan", text="PlantSim Tree Scan (.las, .ply, .xyz)")


def draw_export_entry(menu: Any, context: Any) -> None:
    menu.layout.operator("plantsim.export_gltf", text="PlantSim Plants (.glb)")
    menu.layout.operator("plantsim.export_fbx", text="PlantSim Game Assets (.fbx)")
    for ending, what in ((".ply", "Labelled Mesh"), (".obj", "Labelled Mesh"), (".can", "Canopy")):
        entry = menu.layout.operator("plantsim.export_geometry", text=f"PlantSim {what} ({ending})")
        entry.filename_ext, entry.filter_glob = ending, f"*{ending}"


CLASSES = [
    PLANTSIM_MT_add,
    PLANTSIM_MT_add_grammar,
    PLANTSIM_MT_mix,
    PLANTSIM_PT_add_tree,
    PLANTSIM_PT_species,
]
