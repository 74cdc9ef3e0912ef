"""Gathering rows that are alike."""

from __future__ import annotations

import heapq

import numpy as np

from ...base.arrays import Floats, Ints, ints
from ...base.indices import means
from ...spatial.neighbours import nearest

_ROUNDS = 3


def halved(features: Floats, weight: Floats, count: int) -> Ints:
    """Labels of at most `count` clusters, from halving whichever is most scattered."""
    label, waiting = np.zeros(len(features), np.int32), list[tuple[float, int, Ints]]()
    halves = [ints(np.arange(len(features)))]
    for used in range(1, count):
        for rows in halves:
            offsets = features[rows] - weight[rows] @ features[rows] / weight[rows].sum()
            scatter = weight[rows] @ offsets**2
            upper = offsets[:, scatter.argmax()] > 0
            if upper.any() and not upper.all():
                heapq.heappush(waiting, (-scatter.sum(), rows[0], ints([rows, upper])))
        if not waiting:
            break
        rows, upper = heapq.heappop(waiting)[2]
        halves = [rows[upper == 0], rows[upper == 1]]
        label[halves[1]] = used
    return label


def clumps(points: Floats, weight: Floats, count: int) -> Ints:
    """The same for points in space, rounded by k-means so that no flat cuts show."""
    label = halved(points, weight, count)
    for _ in range(_ROUNDS):
        closest = nearest(means(label, points, weight), points, 1).point[:, 0]
        label = ints(np.unique(closest, return_inverse=True)[1])
    return label


def least_of_each(label: Ints, cost: Floats) -> Ints:
    """For each label that occurs, in order, the row of least cost."""
    order = np.lexsort((cost, label))
    return ints(order[np.unique(label[order], return_index=True)[1]])


def typical(label: Ints, features: Floats) -> Ints:
    """The row nearest to each cluster's mean."""
    return least_of_each(label, ((features - means(label, features)[label]) ** 2).sum(axis=1))
