"""Levels of detail: the thickest wood as bark from the skeleton, and everything else on cards."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints, singles, unit
from ...base.progress import Progress, Steps, within
from ...mesh.bark.meshing import STEM_BUDGET, mesh_bark
from ...mesh.surface import Surface, fans
from ...plant.skeleton import Skeleton
from ...plant.subtrees import subtree_sum
from ...spatial.neighbours import nearest
from ..gltf.parts import Drawn, Look, Part, Triangles, part_of
from .carding import CORNERS, Draft, atlas_side, finishing
from .cards import Clusters, billboard, crossed
from .clusters import clumps
from .crowns import Crown
from .pieces import Pieces, pieces_of

_BARK_SHARE = (0.36, 0.7)  # of the triangles, in leaf and bare
_BRANCH_TRIANGLES = 26  # on average, so that limbs keep their bends
_RUN = 24
_BILLBOARD_CORNERS = 7
_SCREEN, _FIELD = 1080, math.radians(50)  # px and angle from bottom to top, for which levels switch
_PIXELS_PER_ROOT = 7.5  # A level starts where the plant spans this times the root of its triangles.
_NEAREST_PIXELS, _BILLBOARD_PIXELS = 2500, 110
_SMALL_SCREEN = 3  # times fewer pixels, on which coverage must still hold
_PACKING = 0.8  # of the atlas that pictures can fill


class Level(NamedTuple):
    parts: list[Part]  # any bark, and then any cards
    positions: Floats  # (vertices, 3) m, of the parts end to end
    place: Floats  # (vertices,) on the skeleton
    card: Ints  # (vertices,) the number of each one's card; -1 for bark and a billboard
    distance: float  # m from which it is shown

    @property
    def triangles(self) -> int:
        return sum(len(part.triangles) for part in self.parts)


class _Wood(NamedTuple):
    parts: list[Part]
    positions: Floats
    place: Floats
    is_meshed: Flags  # (nodes,)


def levels_of(
    skeleton: Skeleton, place: Floats, drawn: Drawn, budgets: Sequence[int], texture_size: int
) -> Steps[list[Level]]:
    """One for each budget of triangles, and a billboard. `place` is that of the drawn vertices."""
    yield Progress("Gathering leaves", 0)
    node = ints(np.ceil(place))
    mesh, borne = floats(drawn.mesh.positions), (drawn.anchors, drawn.mesh)
    pieces = pieces_of(mesh, drawn.surface, _groups(node, drawn.is_bark), drawn.shoots, borne)
    crown, is_bark = Crown.of(pieces), drawn.is_bark[pieces.source]
    size = float(np.ptp(pieces.hull, axis=(0, 1)).max())
    seen = [_NEAREST_PIXELS, *(_PIXELS_PER_ROOT * math.sqrt(each) for each in budgets[1:])]
    seen = np.minimum.accumulate(seen).tolist()
    seen += [last := min(_BILLBOARD_PIXELS, seen[-1] / 2), last / 2]
    pixels = [size / floats([seen[k], seen[k + 1] / _SMALL_SCREEN]) for k in range(len(seen) - 1)]

    side, none = atlas_side(texture_size), _no_wood(skeleton)
    stems = np.unique(node[drawn.is_bark]) if is_bark.any() else node
    feet = skeleton.position[
        np.intersect1d(skeleton.below[stems], np.flatnonzero(skeleton.parent < 0))
    ]
    axis = feet.mean(axis=0) if len(feet) else pieces.centre.mean(axis=0)
    sheet = billboard(pieces, crown, axis, pixels[-1][0] / 2, _BILLBOARD_CORNERS)
    sheet = sheet._replace(texel=sheet.texel * max(math.sqrt(8 * sheet.texels) / side, 1))
    drafts = {len(budgets): Draft(sheet, [], none.positions, pixels[-1])}
    woods, room = {len(budgets): none}, _PACKING * side**2 - sheet.texels
    leafy = pieces.area[~is_bark].sum() / pieces.area.sum()
    share = np.interp(leafy, (0, 0.3), _BARK_SHARE[::-1])
    for level in reversed(range(len(budgets))):
        yield Progress("Gathering leaves", 0.3 * (1 - level / len(budgets)))
        wood = woods[level] = _wood(skeleton, drawn, node, crown, int(share * budgets[level]))
        rows = ints(np.flatnonzero(~(is_bark & wood.is_meshed[node[pieces.source]])))
        if len(rows):
            left = budgets[level] - sum(len(part.triangles) for part in wood.parts)
            label = clumps(pieces.centre[rows], pieces.area[rows], left // (2 * (CORNERS - 2)))
            clusters, texels = Clusters.of(pieces, rows, label), room / (level + 1)
            likeness = clusters.likenesses(texels, pixels[level][0])
            sheet = crossed(pieces, crown, clusters, likeness, pixels[level][0], CORNERS)
            sheet = sheet._replace(texel=sheet.texel * max(math.sqrt(sheet.texels / texels), 1))
            drafts[level] = Draft(sheet, wood.parts, wood.positions, pixels[level])
            room -= sheet.texels

    finished = yield from within(finishing(pieces, crown, list(drafts.values()), side), 0.3, 1)
    cards, levels = dict(zip(drafts, finished, strict=True)), []
    for level, (parts, positions, places, _) in sorted(woods.items()):
        distance = size * _SCREEN / seen[level] / (2 * math.tan(_FIELD / 2)) if level else 0.0
        card = np.full(len(places), -1)
        if level in cards:
            part, corners = cards[level]
            number = np.arange(len(corners)) // CORNERS
            card = np.r_[card, number if level < len(budgets) else np.full(len(corners), -1)]
            parts, positions = [*parts, part], np.r_[positions, corners]
            places = np.r_[places, _places(pieces, place, corners)]
        levels.append(Level(parts, positions, places, ints(card), distance))
    return levels


def _groups(node: Ints, is_bark: Flags) -> Ints:
    """Bark by its node. One node may bear a whole tuft, so organs also go by runs of vertices."""
    run = np.where(is_bark, 0, 1 + np.arange(len(node), dtype=np.int64) // _RUN)
    return ints(np.unique(run * (node.max() + 1) + node, return_inverse=True)[1])


def _places(pieces: Pieces, place: Floats, corners: Floats) -> Floats:
    """Each corner of a card moves with the piece that is nearest to it."""
    return floats(place[pieces.source[nearest(pieces.centre, corners, 1).point[:, 0]]])


def _no_wood(skeleton: Skeleton) -> _Wood:
    return _Wood([], np.zeros((0, 3)), np.zeros(0), np.zeros(len(skeleton), bool))


def _wood(skeleton: Skeleton, drawn: Drawn, node: Ints, crown: Crown, most: int) -> _Wood:
    """At most so many triangles, on the branches that show most."""
    first = skeleton.branch_start[:-1]
    barked = [part for part in drawn.surface if drawn.is_bark[part.source].all()]
    is_there = np.bincount(skeleton.branch[node[drawn.is_bark]], minlength=skeleton.branches) > 0
    # A branch never outranks the one that bears it.
    worth = subtree_sum(skeleton.parent, skeleton.radius**1.5 * skeleton.segment_length)[first]
    ranked = np.argsort(-worth * is_there, kind="stable")[: is_there.sum()]
    vertices = most * 0.6
    while barked and len(kept := ranked[: int(vertices / 0.6 / _BRANCH_TRIANGLES)]):
        has_bark = np.isin(np.arange(skeleton.branches), kept)
        thinned, budget = replace(skeleton, has_bark=has_bark), int(vertices)
        budget = max(budget, STEM_BUDGET * int((has_bark & skeleton.is_stem).sum()))
        bark = mesh_bark(thinned, budget, welded=False)
        count = len(bark.corners) - 2 * len(bark.face_organ)
        if 0 < count <= most:
            part = _bark_part(bark, barked, drawn, crown)
            meshed = np.isin(skeleton.branch_id, bark.face_organ)[skeleton.branch]
            positions, place = floats(bark.vertices[part.source]), bark.place[part.source]
            whole = replace(part, source=ints(np.arange(len(place))))
            return _Wood([whole], positions, place, meshed)
        vertices *= 0.97 * min(most / max(count, 1), 0.98)
    return _no_wood(skeleton)


def _bark_part(bark: Surface, barked: Sequence[Part], drawn: Drawn, crown: Crown) -> Part:
    """In the look of the oldest bark, with the tone of the plant's own at each vertex."""
    look: Look = max(barked, key=lambda part: part.look.colour.size).look
    tones = [part.colour * part.look.tone / look.tone.clip(1e-4) for part in barked]
    known = floats(drawn.mesh.positions[np.concatenate([part.source for part in barked])])
    points = floats(bark.vertices)
    colour = np.concatenate(tones)[nearest(known, points, 1).point[:, 0]].clip(0, 1)
    loops, _ = fans(bark.face_start, ints(np.arange(len(bark.corners))))
    corners, normals = bark.corners[loops], np.zeros_like(points)
    a, b, c = points[corners.T]
    np.add.at(normals, corners, unit(np.cross(b - a, c - a))[:, None])
    mesh = Triangles(
        bark.vertices,
        singles(unit(normals)),
        singles(colour * crown.shade(points)[:, None]),
        corners,
        singles(bark.uv[loops] / look.metres),
        ints([]),
    )
    return part_of(mesh, np.ones(len(corners), bool), look)
