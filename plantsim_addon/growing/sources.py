"""Turns what users point to (species, presets, text blocks, objects) into parameter values."""

from __future__ import annotations

from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import bpy
import numpy as np
from mathutils import Matrix

from ...core.base.attachments import Geometry, Text
from ...core.base.errors import PlantSimError
from ...core.base.files import DATA, reading, write_text
from ...core.base.parameters import Group, Kind
from ...core.grow.tree.parameters import TreeParameters
from ...core.grow.tree.species import load_species, parse_preset, shipped_name
from ...core.pipeline.recipe import Recipe, TreeRecipe
from ...core.stand import mix
from ..blender import checks, current, folders, meshes

G = TypeVar("G", bound=Group)
SURFACES = ("MESH", "CURVE", "SURFACE", "FONT", "META")  # the types of object that give a mesh

_FARTHEST = 1e38  # m, which Blender's single precision still holds
GRAMMAR_HEIGHT = 6.0  # m. A textbook grammar has the branches of a shrub or a sapling.


def user_presets() -> list[Path]:
    return sorted(folders.presets().glob("*.json"))


def shipped_grammars() -> list[Path]:
    return sorted((DATA / "grammars").glob("*.lsys"))


def install_preset(path: Path) -> Path:
    preset = Text.read(path)
    parse_preset(preset)
    target = folders.presets() / f"{path.stem}.json"
    if target.exists() and Text.read(target).body != preset.body:
        raise PlantSimError(f"another preset is already named {path.stem!r}; rename the file")
    write_text(target, preset.body)
    return target


def tree(species: str | Path | None, grammar: Any = None) -> tuple[str, TreeRecipe]:
    """A name and a recipe for a species or a preset. A grammar alone starts from the defaults."""
    if species is None and grammar is not None:
        title = Path(str(getattr(grammar, "name", grammar))).stem.title()
        return title, TreeRecipe().updated(height=GRAMMAR_HEIGHT, species_name=title)
    wanted = str(species or "oak")
    if path := _preset_named(wanted):
        preset = parse_preset(Text.read(path)).updated(species_name=path.stem)
        return path.stem, TreeRecipe(plant=preset)
    shipped = load_species(wanted)
    return shipped.species_name, TreeRecipe(plant=shipped)


def species_for(kind: str, species: str | Path) -> tuple[str, TreeParameters]:
    """A climber has species of its own, and may also take the leaves of any tree."""
    if kind == "climber" and shipped_name(str(species), "climbers"):
        return str(species).title(), load_species(str(species), "climbers")
    name, recipe = tree(species)
    return name, recipe.plant


def has_height_of_species(recipe: Recipe) -> bool:
    """Whether it is a tree that is still as tall as its species or installed preset made it."""
    if recipe.kind != "tree":
        return False
    name = recipe.value("species_name")
    # A stored name may be a stranger's choice, so it is never taken for a path.
    if not (shipped_name(name) or _preset_named(name, may_be_path=False)):
        return False
    with suppress(PlantSimError):  # The preset may have been damaged since.
        return bool(tree(name)[1].plant.height == recipe.value("height"))
    return False


def _preset_named(name: str, *, may_be_path: bool = True) -> Path | None:
    """The user's preset of this name, or the file that it is. Shipped species come first."""
    if shipped_name(name):
        return None
    installed = {each.stem.lower(): each for each in user_presets()}.get(name.lower())
    if installed or not may_be_path:
        return installed
    with reading(Path(name)):
        return Path(name) if Path(name).suffix or Path(name).is_file() else None


def _with_own_species(recipe: G, unread: Container[str]) -> G:
    """A forest's recipe with copies of the presets that it names. Those it had stay if lost."""
    kept, presets = mix.unpacked(recipe.value("species_data")), {}
    for name in mix.shares(recipe.value("species")):
        path = _preset_named(name, may_be_path=name not in unread)
        if name in kept and not (path and path.is_file()):
            presets[name] = kept[name]
        elif path:
            presets[name] = Text.read(path)
    return recipe.updated(species_data=mix.packed(presets))


def standing_at(location: Sequence[float]) -> Matrix:
    """The world matrix of a plant that is about to be added."""
    try:
        usable = np.shape(location) == (3,) and (np.abs(location) < _FARTHEST).all()
    except (TypeError, ValueError):
        usable = False
    if not usable:
        raise PlantSimError(f"location must be three numbers, not {location!r}")
    return Matrix.Translation(location) @ Matrix.Scale(1 / current.metres(), 4)


def applied(recipe: G, changes: dict[str, Any], plant_matrix: Matrix, *, reread: bool = False) -> G:
    """The recipe with `changes`, in which text blocks and objects stand for their contents.

    The presets that a forest already names may be a stranger's choice of files, left standing in
    the sidebar's field. They are read again only if the caller has named them too: `reread`.
    """
    values = dict(changes)
    for name, spec, _ in recipe.walk():
        value = values.get(name)
        if spec.kind is Kind.TEXT and isinstance(value, bpy.types.Text):
            values[name] = Text(value.name, value.as_string())
        elif spec.is_curve and isinstance(value, bpy.types.Object):
            values[name] = lines_of(value, plant_matrix)
        elif spec.kind is Kind.GEOMETRY and isinstance(value, bpy.types.Object):
            values[name] = geometry_of(value, plant_matrix if spec.in_place else None)
    changed = recipe.updated(**values)
    if "species" not in changes:
        return changed
    return _with_own_species(changed, () if reread else mix.named(recipe.value("species")))


def lines_of(source: Any, plant_matrix: Matrix) -> Geometry:
    """A curve's splines in the plant's frame, without any bevel or filling."""
    if checks.type_of(source) != "CURVE":
        raise PlantSimError(f"{getattr(source, 'name', source)!r:.60} is not a curve")
    source.update_from_editmode()
    graph = bpy.context.evaluated_depsgraph_get()
    matrix = plant_matrix.inverted_safe() @ source.evaluated_get(graph).matrix_world
    data = source.to_curve(graph, apply_modifiers=True).copy()
    source.to_curve_clear()
    data.dimensions, data.bevel_mode = "3D", "ROUND"
    data.bevel_depth = data.extrude = data.offset = 0
    bare: Any = bpy.data.objects.new("Lines", data)
    try:
        mesh = bare.to_mesh()
        if mesh is None or not mesh.edges:
            raise PlantSimError(f"curve {source.name!r} has no length")
        points, ends = meshes.positions(mesh, matrix), np.empty(2 * len(mesh.edges), np.int32)
        mesh.edges.foreach_get("vertices", ends)
    finally:
        bpy.data.batch_remove([bare, data])
    # Each spline's vertices are consecutive, and a closed one has an edge back to its first.
    low, high = np.sort(ends.reshape(-1, 2), axis=1).T
    firsts = np.setdiff1d(np.arange(len(points)), high[high == low + 1])
    runs = np.split(np.arange(len(points)), firsts[1:])
    runs = [np.r_[run, run[0]] if run[0] in low[high > low + 1] else run for run in runs]
    return Geometry.of_lines(source.name, [points[run] for run in runs if len(run) > 1])


def geometry_of(source: Any, plant_matrix: Matrix | None) -> Geometry:
    """An object with its modifiers: in the plant's frame, or else in its own at its own scale."""
    if checks.type_of(source) not in SURFACES:
        raise PlantSimError(f"{source.name!r} is not a mesh")
    evaluated = source.evaluated_get(bpy.context.evaluated_depsgraph_get())
    world = evaluated.matrix_world
    if plant_matrix is None:
        matrix = Matrix.Diagonal((*world.to_scale() * current.metres(), 1))
    else:
        matrix = plant_matrix.inverted_safe() @ world
    mesh = evaluated.to_mesh()
    try:
        if mesh is None or not mesh.polygons:
            raise PlantSimError(f"mesh {source.name!r} has no faces")
        triangles, face = meshes.triangles(mesh)
        uv: Any = 0
        if mesh.uv_layers.active:
            corners = np.empty(triangles.size, np.int32)
            mesh.loop_triangles.foreach_get("loops", corners)
            uv = meshes.read(mesh, mesh.uv_layers.active.name)[corners].reshape(-1, 3, 2)
        slot = (
            meshes.read(mesh, "material_index")[face] if "material_index" in mesh.attributes else 0
        )
        materials = tuple(each.name for each in source.material_slots)
        vertices = meshes.positions(mesh, matrix)
        materials = materials if any(materials) else ()
        weights = _density(source, mesh)
        return Geometry.of(source.name, vertices, triangles, uv, slot, materials, weights)
    finally:
        evaluated.to_mesh_clear()


def _density(source: Any, mesh: Any) -> Any:
    """Each vertex's weight in the group named density, or 1 if there is none."""
    named = [group.index for group in source.vertex_groups if group.name.lower() == "density"]
    if not named:
        return 1
    return [sum(g.weight for g in vertex.groups if g.group == named[0]) for vertex in mesh.vertices]
