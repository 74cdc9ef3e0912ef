"""The angle by which each branch bends away from its parent.

A marker on a twig mostly shows the trunk's sway. Rotating the parent back to its rest direction
takes that out, and leaves the branch's own motion.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from ..base.arrays import Floats, floats, unit
from ..base.errors import PlantSimError
from .recording import Track, along_main_axis, index_of

_MOST_JOINED = 64  # the most points that are joined when no parents are given


def deflections(points: Sequence[Track], parents: str) -> list[Track]:
    """A track in degrees for each point that has a parent. See `SwayParameters.parents`.

    The line from the parent to the point is compared with the line that leads to the parent, or
    with the camera where there is none.
    """
    points = [point.seen() for point in points]
    parent = _parse_parents(points, parents) if parents.strip() else _spanning_tree(points)
    angles = []
    for child, joint in sorted(parent.items()):
        chain = [points[each] for each in (child, joint, parent.get(joint)) if each is not None]
        ticks = [np.round(point.time, 6) for point in chain]
        time = reduce(np.intersect1d, ticks)
        if not len(time):
            continue
        tip, *others = (
            np.pad(
                point.values[np.searchsorted(own, time)], ((0, 0), (0, 3 - point.values.shape[1]))
            )
            for point, own in zip(chain, ticks, strict=True)
        )
        bearer = others[0] - others[1] if others[1:] else None
        name = f"{points[child].name} on {points[joint].name}"
        angles.append(Track(name, "°", time, deflection(tip - others[0], bearer)[:, None]))
    return angles


def deflection(branch: Floats, bearer: Floats | None) -> Floats:
    """(samples,) degrees of `branch` (samples, 3) from its median, in the frame of `bearer`."""
    branch = unit(branch)
    if bearer is not None:
        now = unit(bearer)
        rest = unit(np.median(now, axis=0))
        axis, cosine = np.cross(now, rest), np.maximum(now @ rest, -0.999)[:, None]
        aside = np.cross(axis, branch)
        branch = branch + aside + np.cross(axis, aside) / (1 + cosine)
    usual = unit(np.median(branch, axis=0))
    turn = np.cross(usual, branch)
    angle = np.arctan2(np.linalg.norm(turn, axis=1), branch @ usual)
    return floats(np.degrees(along_main_axis(unit(turn) * angle[:, None])))


def _parse_parents(points: Sequence[Track], text: str) -> dict[int, int]:
    names, parent = [point.name for point in points], {}
    for pair in filter(str.strip, text.split(",")):
        if pair.count(":") != 1:
            raise PlantSimError(f"parents must be pairs such as 2:1,3:2, not {pair!r:.40}")
        child, joint = (index_of(name, names, "point") for name in pair.split(":"))
        parent[child] = above = joint
        while above in parent and above != child:
            above = parent[above]
        if above == child:
            raise PlantSimError(f"parents makes {names[child]!r} hang on itself")
    return parent


def _spanning_tree(points: Sequence[Track]) -> dict[int, int]:
    """The minimum spanning tree of the points (Prim's), rooted at the one that moves least."""
    usable = [index for index, point in enumerate(points) if len(point.time)]
    if not 1 < len(usable) <= _MOST_JOINED:
        return {}
    place = {i: np.resize([*np.median(points[i].values, axis=0), 0], 3) for i in usable}
    root = min(usable, key=lambda index: float(points[index].values.var(axis=0).sum()))
    waiting, parent = dict.fromkeys(set(usable) - {root}, root), {}

    def gap(one: int, other: int) -> float:
        return float(np.linalg.norm(place[one] - place[other]))

    while waiting:
        joined = min(waiting, key=lambda index: gap(index, waiting[index]))
        parent[joined] = waiting.pop(joined)
        for index, joint in waiting.items():
            waiting[index] = joined if gap(index, joined) < gap(index, joint) else joint
    return parent
