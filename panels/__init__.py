"""Menus and the sidebar. Layout only."""

import bpy

from . import light, menus, physics, setup, sidebar, sway, thumbnails

CLASSES = [*menus.CLASSES, *setup.CLASSES, *sidebar.CLASSES, *physics.CLASSES, *sway.CLASSES]
CLASSES += light.CLASSES


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    bpy.types.VIEW3D_MT_mesh_add.append(menus.draw_add_entry)
    bpy.types.TOPBAR_MT_file_import.append(menus.draw_import_entry)
    bpy.types.TOPBAR_MT_file_export.append(menus.draw_export_entry)
    bpy.types.STATUSBAR_HT_header.append(setup.draw_status_entry)


def unregister() -> None:
    thumbnails.release()
    bpy.types.STATUSBAR_HT_header.remove(setup.draw_status_entry)
    bpy.types.TOPBAR_MT_file_export.remove(menus.draw_export_entry)
    bpy.types.TOPBAR_MT_file_import.remove(menus.draw_import_entry)
    bpy.types.VIEW3D_MT_mesh_add.remove(menus.draw_add_entry)
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
