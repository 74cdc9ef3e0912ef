"""Drawing a derived word: allocate buffers, run the turtle, and build a valid skeleton."""

from __future__ import annotations

import numpy as np

from ...base.arrays import Floats, floats, ints
from ...base.errors import PlantSimError
from ...plant.skeleton import SHORTEST_SEGMENT, Skeleton
from .alphabet import Command
from .axes import order_by_axis
from .drawing import Drawing
from .grammar import POP, PUSH, Grammar
from .rewriting import Word
from .turtle import STATE, LeafSites, Style, TurtleGraph, walk

MOST_SEGMENTS = 1_000_000
MOST_LEAVES = 1_000_000
DEEPEST_NESTING = 1000

FINEST_DETAIL = 1e-4  # of the plant's size. Less is invisible, and float32 vertices would merge.
LARGEST = 1e9  # A larger plant, or one too small for a valid skeleton, is scaled to a size of 100.
# The book gives widths in pixels: its trees have trunks ten times as wide as they are long.
MOST_WIDTH_RATIO, USUAL_WIDTH_RATIO = 0.2, 0.035  # width of the trunk over the plant's size
THINNEST = 1e-5  # radius over the plant's size
LEAF_SCALES = (0.25, 3.0)


def trace(grammar: Grammar, word: Word, style: Style) -> Drawing:
    used = np.bincount(word.symbol, minlength=len(grammar.command))
    count = np.bincount(grammar.command, used, len(Command))
    strokes = int(count[Command.DRAW])
    leaves = int(count[Command.LEAF] + count[Command.OPEN_POLYGON])
    brackets = word.symbol.compress(word.symbol <= POP)
    nesting = int(np.cumsum(np.where(brackets == PUSH, 1, -1)).max(initial=0))
    for amount, limit, what in (
        (strokes, MOST_SEGMENTS, "segments"),
        (leaves, MOST_LEAVES, "leaves"),
        (nesting, DEEPEST_NESTING, "nested brackets"),
    ):
        if amount > limit:
            raise PlantSimError(
                f"{grammar.name} gives {amount:,} {what}, over the limit of {limit:,}; "
                "use fewer iterations"
            )
    spatial = count[[Command.PITCH, Command.ROLL, Command.WANDER]].any()
    style = style._replace(unflatten=style.unflatten and not spatial)

    room = 2 * strokes  # each may add a root or a bridge
    graph = TurtleGraph(np.empty((room, 3)), np.empty(room), *np.empty((4, room), np.int32))
    sites = LeafSites(np.empty(leaves, np.int32), np.empty((leaves, 3, 3)), *np.empty((2, leaves)))
    # The shortest stroke depends on the plant's size, known only after a walk. Few need a second.
    for _ in range(2):
        nodes, leaves = walk(
            word, grammar.command, grammar.factor, style, _stack(style, nesting), graph, sites
        )
        if nodes < 2:
            raise PlantSimError(f"{grammar.name} draws nothing: it needs an F with a length")
        position, parent = graph.position[:nodes], graph.parent[:nodes]
        if not (np.abs(position) < 1e100).all():
            raise PlantSimError(f"{grammar.name} draws a plant too large to measure")
        size = float(np.ptp(position.T.copy(), axis=1).max())
        step = (position - position.take(parent, axis=0)).compress(parent >= 0, axis=0)
        finest = FINEST_DETAIL * size / max(1, nodes / 1000)
        if np.einsum("ij,ij->i", step, step).min(initial=np.inf) >= finest**2:
            break
        style = style._replace(shortest=finest)

    order, branch_start = np.empty(nodes, np.int32), np.empty(nodes + 1, np.int32)
    branches = order_by_axis(graph, order, branch_start, np.ones(nodes, np.int32))
    renumbered = np.full(nodes + 1, -1, np.int32)
    renumbered[order] = np.arange(nodes)
    position = position.take(order, axis=0) - (0, 0, position[parent < 0, 2].min())
    units = 1.0 if finest > SHORTEST_SEGMENT and size < LARGEST else 100 / size
    width = graph.width[order]
    has_widths = bool((width > 0).any())
    skeleton = Skeleton.of(
        position * units,
        renumbered[parent[order]],
        _radii(width, size) * units,
        branch_start[: branches + 1],
    )
    sizes = np.clip(sites.size[:leaves], 1 / LARGEST, LARGEST)
    return Drawing(
        skeleton=skeleton,
        has_widths=has_widths,
        leaf_place=floats(renumbered[ints(sites.node[:leaves])]),
        leaf_rotation=sites.rotation[:leaves],
        leaf_scale=np.clip(sizes / np.median(sizes), *LEAF_SCALES) if leaves else sizes,
        leaf_dryness=np.clip(sites.dryness[:leaves], 0, 1),
    )


def _stack(style: Style, nesting: int) -> np.ndarray[tuple[int], np.dtype[np.void]]:
    """The turtle starts upright, and seen from Blender's front its left is the viewer's."""
    stack = np.zeros(nesting + 1, STATE)
    pose = [(0, 0, 0), (0, 0, 1), (-1, 0, 0)]
    stack[0] = (pose, -1, style.step, style.angle, style.elasticity, -np.inf, -1, True, False)
    return stack


def _radii(width: Floats, size: float) -> Floats:
    """Wood drawn before any width was given is as thick as the thickest."""
    width = np.nan_to_num(width, nan=0, posinf=1e100)
    widest = width.max() if width.max() > 0 else USUAL_WIDTH_RATIO * size
    radius = np.where(width < 0, widest, width) / 2
    if widest > MOST_WIDTH_RATIO * size:
        radius *= USUAL_WIDTH_RATIO * size / widest
    return floats(np.maximum(radius, THINNEST * size))
