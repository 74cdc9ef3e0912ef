"""A stand's prototypes and their skeleton, as objects in no scene, which its nodes pose."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...core.base.errors import PlantSimError
from ...core.base.progress import Progress, Steps
from ...core.mesh.plant_mesh import PlantMesh
from ...core.pipeline.stands import Pool
from ...core.plant.plant import Plant
from ...core.stand.wind import PoolMotion, on_stems_of, vertex_links
from ..blender import meshes, stores, versions
from ..materials import library
from ..plant import foliage, plant_object, seasons, storage
from ..wind import keys, leaves, posing

LINKS = ("plantsim_light_link", "plantsim_link")  # on each vertex: for the viewport and for renders
_PART = "plantsim_member"  # on an object or collection: its field of a `Member`, and which that is
_FLOOR = "floor"


class Source(NamedTuple):
    """What binds a prototype to the skeleton."""

    plant: Plant
    mesh: PlantMesh
    light: PlantMesh | None


class Objects(NamedTuple):
    """A prototype as nodes read it."""

    light: Any  # for the viewport
    full: Any
    distant: Any
    flakes: Any
    leaves: Any
    torn_leaf: Any
    coarse: Any
    is_still: bool


class Written(NamedTuple):
    owner: Any  # a collection that holds everything else
    prototypes: list[Objects]
    skeletons: list[tuple[Any, Any]]  # keys and tables, for the viewport and for renders
    floor: Any

    @property
    def is_seasonal(self) -> bool:
        """A pool of evergreens, or one from an earlier release, has no other season to show."""
        return bool(self.floor) or any(each.coarse for each in self.prototypes)


class Member(NamedTuple):
    """The Blender data of one prototype."""

    data: Any  # its mesh, which stores its plant
    distant: Any  # a mesh
    flakes: Any  # collections of shapes for its anchors, or None
    leaves: Any
    coarse: Any = None  # the same for the viewport in another season than it was grown in


def making_members(pool: Pool, earlier_materials: Sequence[Any]) -> Steps[list[Member]]:
    members, stored, materials = [], None, {}
    for surface in dict.fromkeys(m for p in pool.prototypes for m in p.plant.surface_materials):
        yield Progress("Building materials", 1)
        materials[surface] = library.reused(surface, earlier_materials)
    for each, (name, _) in zip(pool.prototypes, pool.real, strict=True):
        yield Progress("Writing", 1)
        own = [materials[surface] for surface in each.plant.surface_materials]
        centred = np.array(Matrix.Translation((-each.origin).tolist()))
        data, distant = (
            plant_object.new_data(name, m, own, centred) for m in (each.mesh, each.distant)
        )
        storage.store(data, each.plant, each.mesh, with_plant=each.plant is not stored)
        flakes, stored = each.flaked and foliage.new_shapes(each.flaked, own), each.plant
        coarse = None
        if each.years:
            coarse = foliage.new_shapes(each.years[1].shapes, own)
            for shoots, year in zip((flakes, coarse), each.years, strict=True):
                seasons.add_year(
                    shoots, foliage.new_shapes(year.shapes, own), year, each.plant.season, 1
                )
        members.append(
            Member(data, distant, flakes, plant_object.all_year(each.plant, own), coarse)
        )
    return members


def members_of(owner: Any, count: int) -> list[Member]:
    """Those of a pool of `count` prototypes that is in the file."""
    held = [*owner.objects, *owner.children] if owner else []
    parts = {each[_PART]: getattr(each, "data", each) for each in held if _PART in each}
    members = [Member(*(parts.get(f"{n} {k}") for n in Member._fields)) for k in range(count)]
    if owner and not parts:
        members = _members_in_format_1(owner, count)
    if len(members) != count or not all(each.data and each.distant for each in members):
        raise PlantSimError("some of this stand's prototypes are gone; regrow it")
    return members


def _members_in_format_1(owner: Any, count: int) -> list[Member]:
    """Its variants sort as: those with flakes, the distant ones, and those with real leaves."""
    variants = [each for each in owner.all_objects if each.name.startswith("Variant")]
    variants.sort(key=lambda each: str(each.name))
    distant = [each.data for each in variants if not each.modifiers]
    dressed = [each.modifiers[0] for each in variants if each.modifiers]
    members = []
    for far, near, nearest in zip(distant, dressed, dressed[-count:], strict=False):
        source = versions.modifier_input(near, "Prototype")
        shoots = (versions.modifier_input(each, "Shoots") for each in (near, nearest))
        members += [Member(source.data, far, *shoots)] if source else []
    return members


def copied(member: Member) -> Member:
    """Another stand may share the pool."""
    shoots = (each and foliage.copied(each) for each in member[2:])
    return Member(member.data.copy(), member.distant.copy(), *shoots)


def write(
    members: Sequence[Member], sources: Sequence[Source], motion: PoolMotion, sheet: Any
) -> Written:
    """`sheet` is the mesh of a wood's floor, or None."""
    owner, prototypes = stores.new("Stand Pool"), []
    # A tile's mesh is centred on itself, and so its stems' joints must be.
    shifts = [np.zeros_like(each.bake.links.joint) for each in motion.skeletons]
    for number, (member, (plant, mesh, lighter)) in enumerate(zip(members, sources, strict=True)):
        name = member.data.name.split(".")[0]
        light = full = bpy.data.objects.new(f"{name} prototype", member.data)
        distant, torn_leaf = bpy.data.objects.new(f"{name} distant", member.distant), None
        keys.clear(full)
        if motion.skeletons:
            if lighter:
                data = plant_object.new_data(name, lighter, member.data.materials[:])
                light = bpy.data.objects.new(f"{name} light", data)
            for level, (made, shown) in enumerate(((light, lighter or mesh), (full, mesh))):
                skeleton = motion.skeletons[level]
                links = vertex_links(plant, shown.place, skeleton.members[number])
                meshes.write(made.data, LINKS[level], "INT", "POINT", links)
                shift = meshes.positions(made.data)[0] - shown.vertices[0]
                shifts[level][on_stems_of(skeleton.bake.links.parent, links)] = shift
            if member.coarse:  # Its anchors then bear the viewport's flakes.
                links = vertex_links(plant, mesh.place, motion.skeletons[0].members[number])
                meshes.write(full.data, LINKS[0], "INT", "POINT", links)
            if motion.skeletons[0].members[number].flutter.tearing:
                torn_leaf = leaves.new_leaf(member.leaves, member.data)
        for field, part in zip(Member._fields, (full, distant, *member[2:]), strict=True):
            if part:
                part[_PART] = f"{field} {number}"
        for shapes in filter(None, member[2:]):
            owner.children.link(shapes)
        for made in dict.fromkeys(filter(None, (light, full, distant, torn_leaf))):
            owner.objects.link(made)
        prototypes.append(
            Objects(
                light,
                full,
                distant,
                member.flakes,
                member.leaves,
                torn_leaf,
                member.coarse,
                plant.is_supported,
            )
        )

    skeletons = []
    for (bake, _, shown_response), moved in zip(motion.skeletons, shifts, strict=True):
        centred = replace(bake, links=replace(bake.links, joint=bake.links.joint + moved))
        tables = {"true": motion.true.reshape(-1, 3), "shown": shown_response.reshape(-1, 3)}
        skeletons.append(posing.new_skeleton(centred, **tables))
        for made in skeletons[-1]:
            owner.objects.link(made)
    floor = sheet and bpy.data.objects.new("Forest Floor", sheet)
    if floor:
        floor[_PART] = _FLOOR
        owner.objects.link(floor)
    return Written(owner, prototypes, skeletons, floor)


def floor_in(owner: Any) -> Any:
    """The mesh of its floor, or None."""
    return next((o.data for o in (owner.objects if owner else ()) if o.get(_PART) == _FLOOR), None)


def remove(owner: Any) -> None:
    """Remove a pool, but for objects that the user has also put somewhere else."""
    years = {each[seasons.YEAR] for each in owner.children if each.get(seasons.YEAR)}
    collections = {owner, *owner.children_recursive}
    objects = [o for o in owner.all_objects if collections.issuperset(o.users_collection)]
    data = {each.data for each in objects}
    bpy.data.batch_remove([*collections, *objects])
    bpy.data.batch_remove([mesh for mesh in data if mesh and mesh.users == 0])
    for year in years:
        stores.release(year)
