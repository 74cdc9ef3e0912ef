"""All colliding organs of a scene: tiller and population boxes propose pairs, triangles decide."""

from __future__ import annotations

from typing import cast

import numpy as np

from ..base.arrays import Floats, Ints, Singles, ints, starts
from ..base.errors import PlantSimError
from ..base.indices import grouped
from ..base.kernels import helper, kernel, parallel_kernel, prange
from .boxes import BOX, BoxedShapes, Record, Records, disjoint
from .hierarchy import box_population
from .scene import Scene
from .simd import read
from .traversal import STACK, box_in_world, contacts
from .triangles import TOUCH

CHUNKS = 16  # Equal chunks of the work, whatever the number of threads.
USUAL_NEIGHBOURS = 16  # Initial buffer size, in pairs per body.
# Pairs grow as the square of the crowding. In a crop or a crown each organ makes 10 to 25.
MOST_NEIGHBOURS, MOST_PAIRS = 50, 8_000_000  # A scene is refused only if it passes both.
# As `limit`: one pair of triangles, or a count that is never reached. numba would compile
# `contacts` once more for a plain int, which it takes as a literal.
FIRST, ALL = cast(int, np.int64(1)), cast(int, np.int64(-1))


def colliding(scene: Scene, clearance: float = 0.0, involving: Ints | None = None) -> Ints:
    """(pairs, 2) bodies that cross or come within `clearance` m, each pair once.

    Given `involving`, only pairs with one of those bodies are tested.
    """
    nodes, _ = population_tree(scene, world_boxes(scene.geometry, scene.bodies, clearance))
    pairs = np.empty((USUAL_NEIGHBOURS * len(scene.bodies), 2), np.int32)
    most = max(MOST_NEIGHBOURS * len(scene.bodies), MOST_PAIRS)
    count = _neighbours(nodes, scene.bodies, pairs, most)
    if count > most:
        raise PlantSimError(
            f"the organs are too crowded: over the limit of {most:,} pairs may touch; "
            "space the plants more widely, or use fewer"
        )
    if count > len(pairs):
        pairs = np.empty((count, 2), np.int32)
        _neighbours(nodes, scene.bodies, pairs, most)
    pairs = pairs[:count]
    if involving is not None:
        pairs = pairs[np.isin(pairs, involving).any(axis=1)]
    counts, _ = _test_pairs(scene, pairs, clearance, np.zeros(len(pairs) + 1, np.int32), FIRST)
    return ints(pairs[counts > 0])


def colliding_triangles(scene: Scene, pairs: Ints) -> tuple[Ints, Ints]:
    """For pairs of bodies: (n, 2) all their triangles that cross, and where each pair's start."""
    counts, _ = _test_pairs(scene, pairs, 0.0, np.zeros(len(pairs) + 1, np.int32), ALL)
    start = starts(counts)
    return _test_pairs(scene, pairs, 0.0, start, ALL)[1], start


def by_organ_id(scene: Scene, pairs: Ints) -> Ints:
    """The same pairs of bodies with the lower `organ_id` first, and sorted by those ids."""
    ids = scene.organ_id[pairs]
    pairs = np.where(ids[:, :1] < ids[:, 1:], pairs, pairs[:, ::-1])
    return ints(pairs[np.lexsort(scene.organ_id[pairs].T[::-1])])


def world_boxes(geometry: BoxedShapes, bodies: Records, clearance: float) -> Records:
    """An upright BOX for each body. Those of bodies within `clearance` m of each other overlap."""
    boxes = np.empty(len(bodies), BOX)
    _box_bodies(bodies, geometry.nodes, clearance / 2 + TOUCH, boxes)
    return boxes


def population_tree(scene: Scene, boxes: Records) -> tuple[Records, Ints]:
    """The hierarchy over the bodies' boxes, and the node at which each tiller's begins."""
    _, order, tiller_start = grouped(scene.tiller)
    return box_population(boxes.take(order), tiller_start)


def _test_pairs(
    scene: Scene, pairs: Ints, clearance: float, start: Ints, limit: int
) -> tuple[Ints, Ints]:
    counts, found = np.empty(len(pairs), np.int32), np.empty((start[-1], 2), np.int32)
    stacks = np.empty((CHUNKS, STACK, 2), np.int32)
    _test(*scene.geometry, scene.bodies, pairs, clearance, limit, stacks, start, found, counts)
    return counts, found


@helper
def nested(a: Record, b: Record) -> bool:
    return bool(a.nest >= 0 and a.nest == b.nest)


@helper
def attachment(a: Record, i: int, b: Record, j: int) -> int:
    """For bodies number i and j: 1 if b bears a, -1 if a bears b, and otherwise 0."""
    return 1 if a.bearer == j else -1 if b.bearer == i else 0


@kernel
def _box_bodies(bodies: Records, nodes: Records, margin: float, boxes: Records) -> None:
    for i in range(len(bodies)):
        box_in_world(boxes[i], bodies[i], nodes[bodies[i].shape.root], margin)
        boxes[i].after, boxes[i].item = 1, i


@kernel
def _neighbours(nodes: Records, bodies: Records, pairs: Ints, most: int) -> int:
    """Count the pairs of bodies whose boxes overlap, until past `most`, and write as many as fit.

    The traversal from a leaf visits only later nodes, so each pair is found once.
    """
    count = 0
    for leaf in range(len(nodes)):
        body = nodes[leaf].item
        if body < 0 or count > most:
            continue
        centre, half = read(nodes[leaf].centre), read(nodes[leaf].half)
        node = leaf + 1
        while node < len(nodes):
            box = nodes[node]
            if disjoint(box, centre, half):
                node = box.after
                continue
            if box.item >= 0 and not nested(bodies[body], bodies[box.item]):
                if count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = body, box.item
                count += 1
            node += 1
    return count


@parallel_kernel
def _test(
    vertices: Floats,
    triangles: Ints,
    nodes: Records,
    frames: Singles,
    bodies: Records,
    pairs: Ints,
    clearance: float,
    limit: int,
    stacks: Ints,
    start: Ints,
    found: Ints,
    counts: Ints,
) -> None:
    for chunk in prange(CHUNKS):
        geometry = BoxedShapes(vertices, triangles, nodes, frames)
        for pair in range(len(pairs) * chunk // CHUNKS, len(pairs) * (chunk + 1) // CHUNKS):
            i, j = pairs[pair, 0], pairs[pair, 1]
            a, b, out = bodies[i], bodies[j], found[start[pair] : start[pair + 1]]
            counts[pair] = contacts(
                geometry, a, b, attachment(a, i, b, j), clearance, stacks[chunk], out, limit
            )
