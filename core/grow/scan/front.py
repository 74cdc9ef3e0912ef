"""A shortest-path front that spreads from the foot through the cloud, and its level sets.

Colonization with free steps sends several branches up the sides of one thick trunk. A front that
moves from point to point passes round a limb as one ring, and splits only where the limb forks.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints
from ...base.progress import Progress, Steps
from ...spatial.components import components
from ...spatial.neighbours import links, nearest
from ...spatial.paths import Seeds, cheapest_paths

STAGE = "Following the wood"
NEIGHBOURS = 10
GAP = 0.015  # of the height. A link this long costs twice its length, and longer ones ever more.
SHORTEST_STEP = 1 / 200  # of the height
STEP_SPACINGS = 1.2  # A step spans this many typical links, so that rings stay in one piece.
WINDOW = 3  # steps


class Front(NamedTuple):
    """Points are in the order in which the front reached them."""

    points: Floats  # (points, 3) m
    source: Ints  # the point from which each was reached; -1 at the foot
    path: Floats  # m from the foot
    tail: Ints  # (links,) the two ends of each link that spans no gap
    head: Ints
    step: float  # m of path in one section


def advance(points: Floats, trunk_radius: float) -> Steps[Front]:
    """The front through a tree's points. Its foot is at the origin."""
    height = float(points[:, 2].max())
    tail, head, length = links(points, NEIGHBOURS)
    step = max(SHORTEST_STEP * height, STEP_SPACINGS * float(np.median(length)))

    yield Progress(STAGE, 0)
    # A link from each point to the nearest that is closer to the foot bridges every gap.
    away = np.linalg.norm(points, axis=1)
    inward, bridge = (column[:, 0] for column in nearest(points, points, 1, away, away - step / 4))
    bridged = np.flatnonzero(inward >= 0)
    graph = (
        ints(np.append(tail, bridged)),
        ints(np.append(head, inward[bridged])),
        floats(np.append(length, bridge[bridged])),
    )

    z = points[:, 2]
    # A very wide foot is a skirt of branches, which must be reached by way of the trunk.
    reach = 3 * trunk_radius if trunk_radius < height / 12 else height / 30
    on_stem = (np.hypot(points[:, 0], points[:, 1]) < reach + step) | (inward < 0)
    seeds = np.flatnonzero((on_stem & (z < z[on_stem].min() + step)) | (inward < 0))
    seeds = seeds[np.argsort(z[seeds], kind="stable")]
    start = Seeds(ints(seeds), z[seeds] - z[seeds[0]], np.ones(len(seeds)))
    search = yield from cheapest_paths(len(points), graph, start, GAP * height, STAGE)

    order = np.argsort(search.length, kind="stable")
    number = ints(np.append(np.argsort(order), -1))
    close = length < 3 * step
    source, path = number[search.source[order]], search.length[order]
    return Front(points[order], source, path, number[tail[close]], number[head[close]], step)


def sections(front: Front, patch: Ints, thick: Flags) -> tuple[Ints, Ints]:
    """Each point's section, and each section's parent, which comes before it.

    A section is the points of one step of the front that are connected, within one `patch`. On
    `thick` wood they may connect through the next steps, or any hole would break a ring of bark.
    """
    band = (front.path / front.step).astype(np.int32)
    alike = patch[front.tail] == patch[front.head]
    alike &= (band[front.tail] == band[front.head]) | (thick[front.tail] | thick[front.head])
    foot = np.flatnonzero(front.source < 0)
    tail, head = np.append(front.tail[alike], foot), np.append(front.head[alike], 0 * foot)
    label = np.empty(len(band), np.int64)
    for phase in range(WINDOW):
        window, within = np.divmod(band + phase, WINDOW)
        joined = window[tail] == window[head]
        piece = components(len(band), tail[joined], head[joined])
        label[within == 0] = piece[within == 0].astype(np.int64) * WINDOW + phase
    label[foot] = label[0]
    _, first, unordered = np.unique(label, return_index=True, return_inverse=True)
    section = ints(np.argsort(np.argsort(first))[unordered])
    # The parent is the section from which most points were reached.
    origin = section[front.source].astype(np.int64)
    entering = (front.source >= 0) & (origin < section)
    pairs, votes = np.unique(
        section[entering].astype(np.int64) << 32 | origin[entering], return_counts=True
    )
    pairs = pairs[np.lexsort((votes, pairs >> 32))]
    winners = pairs[np.diff(pairs >> 32, append=-1) != 0]
    return section, ints(np.append(-1, winners & 0xFFFFFFFF))
