"""The PlantSim tab of the 3D viewport's sidebar. It follows the active object."""

from __future__ import annotations

import re
from typing import Any

from ..operators import live
from ..operators.collisions import LastResult
from ..operators.inputs import users_of
from ..operators.job import Status
from ..operators.scan import is_scannable
from ..plantsim_addon.basics import (
    PlantSimError,
)
from ..plantsim_addon.physics import bakes, events
from ..plantsim_addon.plant import edits, plots, records, seasons, timelapse
from ..plantsim_addon.scene import overlay
from ..plantsim_addon.wind import control
from . import thumbnails
from .arrangement import contents
from .fields import SidebarPanel, draw_fields, draw_message, draw_rest, is_prominent
from .menus import FIRST_SPECIES, draw_species
from .setup import draw_compiling, draw_trouble
from .shaping import PLANTSIM_PT_foliage, PLANTSIM_PT_shape, draw_contents

_MANY = 1000  # instances, of some 30,000 vertices each


class PLANTSIM_PT_plant(SidebarPanel):
    bl_label = "Plant"

    def draw_header_preset(self, context: Any) -> None:
        """A selected plant has an outline around every shoot, which hides it."""
        layout: Any = self.layout
        if records.is_plant(context.object) and context.object.select_get():
            layout.prop(context.space_data.overlay, "show_outline_selected", text="Outline")

    def fill(self, layout: Any, context: Any) -> None:
        plant = context.object
        draw_trouble(layout, context)
        _draw_adding(layout, context)
        if plots.is_plot(plant):
            _draw_plot(layout, plant)
        if not records.is_plant(plant):
            _draw_uses(layout, plant)
            return
        try:
            recipe = live.wanted(plant)
        except PlantSimError as error:
            draw_message(layout, context, str(error), "ERROR")
            return
        _draw_error(layout, context, plant)

        if recipe.has_species:
            name = recipe.value("species_name") or "Species"
            layout.popover(
                "PLANTSIM_PT_species", text=name, translate=False, **thumbnails.look(name)
            )
        elif recipe.kind in ("forest", "avenue"):
            layout.menu("PLANTSIM_MT_mix", icon="PRESET")
        own = [(n, spec, recipe.value(n)) for n, spec in recipe.specs().items() if spec.main]
        draw_fields(layout, live.fields(context, recipe), contents(recipe, "Plant").shown + own)
        if recipe.is_stand:
            _draw_fit(layout, context, plant)
            _draw_thinning(layout, context, recipe.value("thinning"), records.report_of(plant))
            layout.operator("plantsim.make_real", icon="PIVOT_CURSOR")
        elif recipe.table == "cylinders":
            _draw_scan(layout, context, records.report_of(plant))
            if plot := plots.plot_of(plant):
                _draw_plot(layout, plot)
        elif recipe.table == "organs":
            layout.operator("plantsim.write_organs", text="Organ Table...", icon="SPREADSHEET")


def _draw_adding(layout: Any, context: Any) -> None:
    """Some species' pictures fill the panel until the scene has a plant."""
    is_first = not any(map(records.is_plant, context.scene.objects))
    if is_first:
        draw_species(layout, "plantsim.add_tree", 3, 3.2, names=FIRST_SPECIES)
        layout.separator()
    row = layout.row(align=True)
    row.popover("PLANTSIM_PT_add_tree", text="More" if is_first else "Tree", icon="ADD")
    row.operator("plantsim.add_wheat", text="Wheat", icon="ADD")
    row = layout.row(align=True)
    row.operator("plantsim.add_forest", text="Forest", icon="ADD")
    row.operator("plantsim.add_field", text="Field", icon="ADD")
    row = layout.row(align=True)
    row.operator("plantsim.add_meadow", text="Meadow", icon="ADD")
    row.operator("plantsim.add_stage", text="Stage", icon="SCENE_DATA")
    _draw_status(layout, context.object)


def _draw_uses(layout: Any, active: Any) -> None:
    """What can be done with a curve, mesh or point cloud of the user's."""
    is_curve = getattr(active, "type", None) == "CURVE"
    if (
        not (is_curve or is_scannable(active))
        or bakes.is_made(active)
        or events.kind_of(active) == "cut"
    ):
        return
    column = layout.column(align=True)
    column.label(text=f"With {active.name}:", translate=False)
    if names := list(dict.fromkeys(plant.name for plant, _ in users_of(active))):
        text = f"Update {', '.join(names)}"
        column.operator("plantsim.update_users", text=text, icon="FILE_REFRESH", translate=False)
    if is_curve:
        row = column.row(align=True)
        row.operator("plantsim.add_hedge", text="Hedge on It")
        row.operator("plantsim.add_avenue", text="Avenue on It")
        return
    if active.type == "MESH" and active.data.polygons:
        row = column.row(align=True)
        row.operator("plantsim.add_forest", text="Forest on It").on_active = True
        row.operator("plantsim.add_field", text="Field on It").on_active = True
        column.operator("plantsim.add_meadow", text="Meadow on It").on_active = True
        row = column.row(align=True)
        row.operator("plantsim.add_climber", text="Ivy on It")
        row.operator("plantsim.add_hedge", text="Topiary in It")
    column.operator("plantsim.scan_object", text="Tree from Its Points...")


def _draw_fit(layout: Any, context: Any, stand: Any) -> None:
    recipe, planted = records.recipe_of(stand), records.report_of(stand).get("plants")
    if recipe.kind == "forest" and planted and planted < recipe.value("trees"):
        draw_message(layout, context, f"only {planted:,} trees fit; lower Spacing or Age for more")


def _draw_thinning(layout: Any, context: Any, thinning: str, report: dict[str, Any]) -> None:
    if thinning != "never" and context.scene.camera:
        draw_message(layout, context, "thinning hides what the camera cannot see")
    elif report.get("instances", 0) > _MANY:
        draw_message(layout, context, "if the viewport is slow, use Thinning and a camera")


def _draw_scan(layout: Any, context: Any, report: dict[str, Any]) -> None:
    if "fit" in report:
        column = layout.column(align=True)
        column.label(text=f"DBH {report['dbh_m']:.3g} m, {report['volume_m3']:.3g} m³ of wood")
        column.label(text=f"90% of points within {report['fit']['p90_m']:.2g} m")
    for warning in report.get("warnings", []):
        draw_message(layout, context, warning)
    layout.operator("plantsim.write_cylinders", text="Cylinder Table...", icon="SPREADSHEET")


def _draw_plot(layout: Any, plot: Any) -> None:
    layout.operator(
        "plantsim.write_inventory",
        text=f"Inventory of {plot.name}...",
        icon="SPREADSHEET",
        translate=False,
    )


def _draw_status(layout: Any, plant: Any) -> None:
    """Always one row, so that the fields below do not jump while they are being dragged."""
    if Status.progress is not None:
        layout.progress(text=Status.progress.stage, factor=Status.progress.fraction)
    elif not records.is_plant(plant):
        if not draw_compiling(layout):
            layout.label(text="Add a plant, or select one")
    elif records.is_draft(plant) and live.pending_for(plant) is None:
        layout.operator("plantsim.regrow", text="Finish Draft", icon="FILE_REFRESH")
    else:
        layout.label(text=_measures(records.report_of(plant)))


def _measures(report: dict[str, Any]) -> str:
    if "instances" in report and "cover" in report:
        return f"{report['area_m2']:,.0f} m² of {report['cover']}"
    if "instances" in report:
        return f"{report['plants']:,} plants, {report['prototypes']} prototypes"
    shown = {"height_m": "{:.3g} m tall", "lai": "LAI {:.1f}", "vertices": "{:,} vertices"}
    return ", ".join(form.format(report[key]) for key, form in shown.items() if key in report)


def _draw_error(layout: Any, context: Any, plant: Any) -> None:
    pending = live.pending_for(plant)
    if pending is None or pending.error is None:
        return
    box = layout.box()
    draw_message(box, context, re.sub(r" \(\w+=True .*\)$", "", str(pending.error)), "ERROR")
    row = box.row()
    if isinstance(pending.error, edits.WouldLoseError):
        anew = pending.error.is_new_individual
        regrow = row.operator("plantsim.regrow", text="Grow Anew" if anew else "Discard Edits")
        regrow.discard_edits, regrow.new_individual = True, anew
    row.operator("plantsim.revert")


class PLANTSIM_PT_time(SidebarPanel):
    bl_label = "Time"

    @classmethod
    def poll(cls, context: Any) -> bool:
        plant = context.object
        is_plant = records.is_readable(plant)
        return is_plant and (records.recipe_of(plant).has_species or seasons.SEASON in plant)

    def fill(self, layout: Any, context: Any) -> None:
        tree, recipe = context.object, records.recipe_of(context.object)
        if recipe.kind == "tree":
            age = records.report_of(tree).get("age_years")
            layout.label(text=f"{age:.3g} years old. Grow on by:" if age else "Grow on by:")
            row = layout.row(align=True)
            for years, label in ((1, "1 Year"), (5, "5"), (20, "20")):
                row.operator("plantsim.grow", text=label).years = years
            if recipe.value("growth") == "yearly" and not timelapse.of(tree):
                layout.operator("plantsim.add_timelapse", icon="TIME")
        column = layout.column()
        column.use_property_split = True
        if timelapse.of(tree) and timelapse.AGE in tree:
            column.prop(tree, f'["{timelapse.AGE}"]', text="Shown Age", slider=True)
        if seasons.SEASON in tree:
            row = column.row()
            row.active = recipe.values().get("leaves", True)  # Bare wood is alike all year.
            row.prop(tree, f'["{seasons.SEASON}"]', text="Shown Season", slider=True)


class PLANTSIM_PT_wind(SidebarPanel):
    bl_label = "Wind"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return records.is_readable(context.object) or bool(control.find_wind(context.scene))

    def fill(self, layout: Any, context: Any) -> None:
        if wind := control.find_wind(context.scene):
            column = layout.column()
            column.use_property_split = True
            column.prop(wind, '["speed"]', text="Speed (m/s)")
            column.prop(wind, "rotation_euler", index=2, text="Direction")
            layout.operator_menu_enum("plantsim.wind_preset", "preset", text="Presets")
        if not records.is_readable(context.object):
            return
        recipe = live.wanted(context.object)
        if recipe.motion.wind == 0:
            layout.operator("plantsim.add_wind", icon="FORCE_WIND")
            return
        row = layout.row(align=True)
        row.operator("plantsim.add_wind", text="Rebake", icon="FILE_REFRESH")
        row.operator("plantsim.clear_wind", icon="X")
        baked = records.report_of(context.object).get("wind")
        if baked and not recipe.is_stand:
            column = layout.column(align=True)
            column.label(text=f"Baked at {recipe.motion.wind:.3g} m/s, {baked['keys']} keys")
            column.label(text=f"{baked['frequency_hz']:.2f} Hz, motion within {baked['error']:.0%}")
        steered = ("wind", "wind_direction")
        main = [e for e in recipe.motion.walk() if is_prominent(*e) and e[0] not in steered]
        draw_fields(layout, live.fields(context, recipe), main)
        draw_rest(layout, live.fields(context, recipe), recipe.motion, "More")


class PLANTSIM_PT_details(SidebarPanel):
    bl_label = "Details"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return records.is_readable(context.object)

    def fill(self, layout: Any, context: Any) -> None:
        draw_contents(layout, context, "Details")


class PLANTSIM_PT_collisions(SidebarPanel):
    bl_label = "Collisions"
    bl_order = 1
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any) -> None:
        plant = context.object
        if result := LastResult.shown(context):
            layout.label(text=result)
        elif records.is_plant(plant) and (counts := records.report_of(plant).get("collisions")):
            layout.label(text=f"Grown alone: {counts['after']:,} left of {counts['before']:,}")
        layout.operator("plantsim.untangle", icon="MOD_EXPLODE")
        layout.operator("plantsim.check_collisions", icon="VIEWZOOM")
        shown = overlay.is_shown()
        layout.operator("plantsim.show_boxes", icon="MESH_CUBE", depress=shown)
        if shown:
            settings = context.window_manager.plantsim_boxes
            layout.prop(settings, "tier", expand=True)
            layout.prop(settings, "level")


class PLANTSIM_PT_export(SidebarPanel):
    bl_label = "Export"
    bl_order = 2
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any) -> None:
        layout.operator("plantsim.export_gltf", text="Export glTF...", icon="EXPORT")
        layout.operator("plantsim.export_fbx", text="Export FBX...", icon="EXPORT")
        layout.operator("plantsim.make_game_asset", text="Make Game Asset...", icon="MOD_DECIM")
        layout.operator("plantsim.convert_to_keyframes", icon="KEYFRAME")


CLASSES = [
    PLANTSIM_PT_plant,
    PLANTSIM_PT_shape,
    PLANTSIM_PT_foliage,
    PLANTSIM_PT_wind,
    PLANTSIM_PT_time,
    PLANTSIM_PT_details,
    PLANTSIM_PT_collisions,
    PLANTSIM_PT_export,
]
