"""Plants as a .glb with foliage, materials and motion.

Blender's own exporter loses all three: it cannot hold a modifier's motion, cannot keep shape keys
with the foliage, and bakes no procedural material. So the arrays are read here and written by
core/encode/gltf, and nothing in the user's scene is changed on the way.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.base.arrays import Singles, floats, ints, singles
from ...core.base.errors import PlantSimError
from ...core.base.files import staged, writing
from ...core.base.progress import Progress, Steps, within
from ...core.encode.game.assets import scripts
from ...core.encode.game.carding import on_anchors
from ...core.encode.game.crowns import Crown
from ...core.encode.game.pieces import pieces_of
from ...core.encode.game.rig import Rig
from ...core.encode.gltf.document import Document, Model
from ...core.encode.gltf.morphs import Morphs, fit_morphs, motion_error
from ...core.encode.gltf.parameters import ExportParameters
from ...core.encode.gltf.parts import Drawn, Part, Points, scattered
from ..blender import current, meshes
from . import assets, clips, drawn, sides
from .subjects import Plan, Report, Subject
from .textures import Swatches

SMALL_FOLIAGE = 200_000  # vertices up to which "auto" keeps the real leaves
MOST_FOLIAGE = 8_000_000  # vertices; with a rig they already make a file of 400 MB


def exporting(
    path: Path, objects: Sequence[Any], options: ExportParameters, final: Path | None = None
) -> Steps[dict[str, Any]]:
    """Write the plants, and return what was written: size, frames, and figures for each plant.

    If `path` is itself a draft, side files are named after the `final` one.
    """
    if path.suffix.lower() != ".glb":
        raise PlantSimError(f"cannot export to {path.name}: its name must end in .glb")
    plan, swatches = Plan(objects, options, for_games=False), Swatches()
    document = Document((len(plan.frames) - 1) / current.fps(), loops=plan.loops)
    folder, files = sides.folder_of(final or path), dict[str, bytes]()

    def adding(subject: Subject) -> Steps[Report]:
        if not subject.options.lods:
            return (yield from _adding_whole(document, subject, swatches))
        asset, report = yield from within(assets.making(subject, swatches), 0, 0.9)
        # A script that is there may have been adapted by the user.
        files.update((name, text) for name, text in scripts() if not (folder / name).exists())
        files.update(asset.side_files(sides.file_name(subject.placements[0].name)))
        steps = document.adding(
            asset.models(), asset.armature, subject.placements, is_stand=subject.is_stand
        )
        yield from within(steps, 0.9, 1)
        return report

    with staged(path) as draft:
        report = yield from plan.doing(adding)
        with sides.beside(folder, files), writing(path):
            document.write(draft)
    frames = len(plan.frames) - 1
    return {"megabytes": path.stat().st_size / 1e6, "frames": frames, "plants": report}


def _adding_whole(document: Document, subject: Subject, swatches: Swatches) -> Steps[Report]:
    plant, placements, frames, options, _ = subject
    has_shoots = options.foliage != "none"
    reading = drawn.reading(plant, swatches.at(options.texture_size), has_shoots=has_shoots)
    shown = yield from within(reading, 0, 0.25)
    labels = _labels(plant.data)
    parts, drawn_as = yield from within(_in_leaf(plant.name, shown, options), 0.25, 0.4)
    points = Points.of(parts)
    report: Report = {
        "vertices": len(points.source),
        "triangles": sum(len(part.triangles) for part in parts),
        "foliage": drawn_as,
    }
    motion: Morphs | Rig | None = None
    skin = None
    if options.motion == "rig":
        skeleton, place = yield from within(assets.skeleton_of(plant, shown), 0.4, 0.4)
        motion, fitted = yield from within(
            assets.rigging(subject, shown, skeleton, place), 0.4, 0.9
        )
        skin = motion and motion.bound(place[points.source], points.source)
        report |= fitted
    elif options.motion == "morphs":
        tolerance = options.morph_tolerance
        steps = clips.reading(plant, frames, tolerance / 3, own_shape_keys=True)
        if clip := (yield from within(steps, 0.4, 0.75)):
            if len(clip.rest) != len(shown.mesh.positions):
                raise assets.changed(plant)
            fitting = fit_morphs(clip, points, tolerance, options.morph_megabytes)
            motion = morphs = yield from within(fitting, 0.75, 0.9)
            report["morph_targets"] = len(morphs.targets)
            for name, group in (("error", ~points.in_shoot), ("shoot_error", points.in_shoot)):
                if group.any():
                    yield Progress("Judging the motion", 0.9)
                    among = ints(np.flatnonzero(group))
                    report[name] = motion_error(clip, points, morphs.offsets, among)
    rest = points.posed(floats(shown.mesh.positions))
    model = Model(parts, rest, {name: each[points.source] for name, each in labels.items()}, skin)
    yield from within(document.adding([model], motion, placements), 0.9, 1)
    return report


def _labels(data: Any) -> dict[str, Singles]:
    """The ids of each vertex's organ and plant. glTF has no attributes for faces."""
    start, found = meshes.face_offsets(data), {}
    corners = meshes.read(data, ".corner_vert") if len(data.loops) else ints([])
    for name, of_shoots in (("organ_id", "anchor_organ"), ("plant_id", "")):
        ids = singles(
            drawn.attribute(data, of_shoots, ("INT", "POINT"), np.zeros(len(data.vertices)))
        )
        of_faces = drawn.attribute(data, name, ("INT", "FACE"), np.zeros(len(start) - 1))
        ids[corners] = np.repeat(of_faces, np.diff(start))
        found[f"_{name.upper()}"] = ids
    return found


def _in_leaf(name: str, shown: Drawn, options: ExportParameters) -> Steps[tuple[list[Part], str]]:
    """Its own faces and its shoots, shaded by the crown, and how the shoots are drawn."""
    mesh, _, surface, shoots, anchors = shown
    if not shoots:
        return surface, "none"
    sizes = [len(np.unique(np.concatenate([part.source for part in each]))) for each in shoots]
    count, drawn_as = int(np.array(sizes, np.int64)[anchors.shape].sum()), options.foliage
    if drawn_as == "auto":
        drawn_as = "mesh" if count <= max(SMALL_FOLIAGE, 8 * len(anchors.joint)) else "cards"
    if drawn_as == "mesh" and count > MOST_FOLIAGE:
        raise PlantSimError(
            f"{name!r} has {count:,} vertices of foliage, and at most {MOST_FOLIAGE:,} "
            "can be exported as mesh; use cards"
        )
    yield Progress("Shading the crown", 0)
    positions = floats(mesh.positions)
    pieces = pieces_of(
        positions, surface, ints(np.arange(len(positions)) // 32), shoots, (anchors, mesh)
    )
    crown = Crown.of(pieces)
    shade = singles(crown.shade(positions)[:, None])
    parts = [replace(part, colour=part.colour * shade[part.source]) for part in surface]
    if drawn_as == "mesh":
        return parts + scattered(
            shoots, anchors, mesh._replace(colour=mesh.colour * shade)
        ), drawn_as
    steps = on_anchors(pieces, crown, len(anchors.joint), surface, positions, options.texture_size)
    return [*parts, (yield from steps)], drawn_as
