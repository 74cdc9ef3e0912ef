"""From sheets of cards to finished parts, each level as dense as the plant that it stands for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, floats, ints, singles, unit
from ...base.progress import Steps, within
from ..gltf.parts import Look, Part
from .atlas import Cells, filling
from .cards import Clusters, Sheet, compass, crossed, laid
from .crowns import Crown
from .drawing import View, covering
from .pieces import Pieces, pieces_of
from .thresholds import CUTOFF, mipmaps, opacities

CORNERS = 5  # of a card
ATLAS = 4  # times the texture size
_LARGEST_ATLAS = 4096  # px, which every engine takes
_DENSITIES = (0.45, 2.0)  # of a picture, as shares of its pieces' own coverage
_HALVINGS, _VIEWS, _SIDE = 5, 3, 160
_FLATNESS = (0.35, 0.7)  # of a card's own normal and of a billboard's, beside 1 of the crown's
_MATT = 0.95
_AMBIENT = (0.55, 0.82)  # of the sky's light on cards, and on a billboard
# Of a leaf's colour, which also holds the light that it lets through. No leaf shades a billboard.
_GLOW = (0.73, 0.57)
_SMALLEST_SEEN = 60  # px of the whole plant, down to which a shoot's cards keep their coverage


class Draft(NamedTuple):
    sheet: Sheet
    solid: Sequence[Part]  # that is drawn beside the cards
    positions: Floats  # that those refer to
    pixels: Floats  # m, the width of one at the nearest and the farthest distance


class Cards(NamedTuple):
    part: Part
    positions: Floats


def atlas_side(texture_size: int) -> int:
    return min(2 ** int(np.ceil(np.log2(ATLAS * texture_size))), _LARGEST_ATLAS)


def finishing(
    pieces: Pieces, crown: Crown, drafts: Sequence[Draft], side: int
) -> Steps[list[Cards]]:
    """All share one atlas."""
    atlas, cells = yield from within(filling(pieces, [each.sheet for each in drafts], side), 0, 0.6)
    look = Look(
        "Foliage Cards", atlas, None, _MATT, repeats=False, cutoff=CUTOFF, ambient=_AMBIENT[0]
    )
    made = [_cards(each.sheet, own, look, crown) for each, own in zip(drafts, cells, strict=True)]

    everything = ints(np.arange(len(pieces.area)))
    views = [View.of(pieces, everything, axes) for axes in compass(pieces, _VIEWS, 0.25)]
    wanted = yield from within(_covered(pieces, views, 0.5), 0.6, 0.6)
    for draft, own, cards in zip(drafts, cells, made, strict=True):
        cutoff = yield from within(_matching(draft, cards, views, wanted), 0.8, 0.8)
        for (x, y), (width, height) in zip(own.corner, own.size, strict=True):
            alpha = atlas[y : y + height, x : x + width, 3]
            alpha[:] = alpha >= cutoff

    far = replace(look, name="Billboard", two_sided=False, ambient=_AMBIENT[1])
    levels = mipmaps(singles(atlas[..., 3]))
    for index, (draft, own) in enumerate(zip(drafts, cells, strict=True)):
        sheet, part = draft.sheet, made[index].part
        opacity = np.repeat(opacities(levels, own, sheet.view, draft.pixels), sheet.corners)
        own_look = far if sheet.is_billboard else look
        made[index] = made[index]._replace(
            part=replace(part, opacity=singles(opacity), look=own_look)
        )
    return made


def on_anchors(
    pieces: Pieces, crown: Crown, count: int, solid: Sequence[Part], mesh: Floats, texture_size: int
) -> Steps[Part]:
    """Two cards for each of the first `count` pieces, which are shoots. They move as those do."""
    rows = ints(np.arange(count))
    linear, joints = pieces.matrix[rows, :, :3], pieces.matrix[rows, :, 3]
    clusters = Clusters.of(pieces, rows, rows, joints)
    likeness = ints(np.unique(pieces.shape[rows], return_inverse=True)[1])
    texel = float(np.median(np.ptp(pieces.hull[rows], axis=1).max(axis=1))) / texture_size
    sheet = crossed(pieces, crown, clusters, likeness, texel, CORNERS)
    pixels = floats([texel, np.ptp(pieces.hull, axis=(0, 1)).max() / _SMALLEST_SEEN])
    draft = Draft(sheet, solid, mesh, pixels)
    ((part, positions),) = yield from finishing(pieces, crown, [draft], atlas_side(texture_size))

    # An anchor's vertices are kept together, so that its frame is found once.
    order = np.arange(len(positions)).reshape(2, count, CORNERS).swapaxes(0, 1).ravel()
    row, size = np.repeat(rows, 2 * CORNERS), np.linalg.norm(linear[:, 0], axis=1)
    frames = linear / size[:, None, None].clip(1e-12)
    local = np.einsum("vji,vj->vi", frames[row], positions[order] - joints[row])
    return replace(part.reordered(order), source=pieces.source[row], local=singles(local))


def _cards(sheet: Sheet, cells: Cells, look: Look, crown: Crown) -> Cards:
    low, span = (floats([getattr(view, name) for view in sheet.views]) for name in ("low", "span"))
    positions, triangles, flat = laid(sheet, low[:, None] + cells.outline * span[:, None])
    uv = (cells.corner[:, None] + cells.outline * cells.size[:, None]) / look.colour.shape[1::-1]
    flatness = _FLATNESS[sheet.is_billboard]
    normals = unit(crown.normals(positions) + flatness * np.repeat(flat, sheet.corners, axis=0))
    part = Part(
        look=look,
        source=ints(np.arange(len(positions))),
        local=np.zeros((len(positions), 3), np.float32),
        normals=singles(normals),
        uv=singles(uv[sheet.view]).reshape(-1, 2),
        colour=singles(np.repeat(_GLOW[sheet.is_billboard] * sheet.colour, sheet.corners, axis=0)),
        triangles=triangles,
    )
    return Cards(part, positions)


def _covered(pieces: Pieces, views: Sequence[View], cutoff: float) -> Steps[float]:
    total, rows = 0.0, ints(np.arange(len(pieces.area)))
    for view in views:
        total += yield from covering(pieces, view._replace(rows=rows), _SIDE, cutoff)
    return total


def _matching(draft: Draft, cards: Cards, views: Sequence[View], wanted: float) -> Steps[float]:
    """The rank of alpha at which the level's silhouette has the `wanted` area."""
    positions = np.r_[draft.positions, cards.positions]
    moved = replace(cards.part, source=cards.part.source + len(draft.positions))
    level = pieces_of(positions, [*draft.solid, moved], np.zeros(len(positions), np.int32))
    thin, dense = _DENSITIES
    for _ in range(_HALVINGS):
        density = np.sqrt(thin * dense)
        is_over = (yield from _covered(level, views, 1 / (1 + density))) > wanted
        thin, dense = (thin, density) if is_over else (density, dense)
    return float(1 / (1 + np.sqrt(thin * dense)))
