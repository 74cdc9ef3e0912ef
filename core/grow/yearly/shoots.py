"""One year's new shoots: which buds break, and how far and which way each shoot grows.

Vigour is inherited. A long shoot's buds make long shoots, and most side shoots stay short until
they are shaded out. So a crown gets limbs, branches and twigs, where equal buds would give a broom.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...base.kernels import helper, kernel
from ...base.randomness import draw, scatter, subkey
from ...base.vectors import (
    Vec,
    add,
    add_scaled,
    cross,
    dot,
    length,
    load,
    normalized,
    perpendicular,
    scale,
    store,
    sub,
)
from ...spatial.voxels import Voxels
from ..colonization.growth import avoid
from .light import Light
from .nodes import NEVER, Nodes
from .outline import Outline, extent, outward

MOST_SEGMENTS = 8  # of one shoot


class Year(NamedTuple):
    start: float  # the tree's age
    end: float
    top: float  # m that its highest shoot reaches
    shoot: float  # m, the length of the most vigorous shoots
    segment: float  # m, the usual length of wood between nodes
    twig: float  # m, the least length of a side shoot
    twig_radius: float  # m
    control: float  # from 1 while the leader keeps all other shoots down, to 0
    forks: float  # 1 in the year in which the leader parts into equal stems
    fork: float  # m. The leader's side shoots below this stay weak, since they will be shed.
    limb_angle: float  # radians
    twig_angle: float
    whorl: float  # side shoots at the top of the leader's yearly shoot
    kink: float  # radians by which a shoot departs from its axis
    takeover: float  # the chance that an apex dies, and a side shoot leads on
    arch: float
    light_seeking: float
    flatness: float  # how far weak shoots keep to the level
    floor: float  # m, under which nothing grows down
    splayed: float  # 1 if there are several stems, which then keep their own directions
    sprouting: float  # from 1 just after a hard pruning, when shoots are upright rods, to 0


class Around(NamedTuple):
    outline: Outline
    light: Light
    allowed: Floats  # (nodes,) the vigour that apical control leaves
    blocked: Voxels
    stream: np.uint64
    first_id: int  # less the number of nodes before this year


@kernel
def sprout(nodes: Nodes, count: int, breaking: Floats, year: Year, around: Around) -> int:
    """Add to `count` nodes, whose buds each have a chance of `breaking`. Returns the total."""
    leader, total = _highest_apex(nodes, count, 1.05 if year.control >= 0.75 else 1.0), count
    for node in range(count):
        stream = subkey(around.stream, nodes.node_id[node])
        is_tip = nodes.has_apex[node]
        forks = is_tip and nodes.order[node] == 0 and year.forks > 0
        if is_tip:
            total = _extend(nodes, node, total, node == leader, year, around, stream)
        if nodes.has_bud[node] and (draw(stream, 0) < breaking[node] or forks):
            if is_tip and nodes.has_apex[node]:
                continue
            nodes.has_bud[node] = False
            in_whorl = is_tip and nodes.order[node] == 0
            for number in range(int(year.whorl) if in_whorl else 1):
                turn = 2.4 * nodes.rank[node] + 2 * math.pi * number / year.whorl
                own = subkey(stream, 100 + number)
                total = _branch(nodes, node, total, turn, is_tip, year, around, own)
    return total


@helper
def _highest_apex(nodes: Nodes, count: int, favour: float) -> int:
    """The leader counts as `favour` times as high as it is."""
    best, highest = -1, -math.inf
    for node in range(count):
        height = nodes.position[node, 2] * (favour if nodes.order[node] == 0 else 1.0)
        if nodes.has_apex[node] and height > highest:
            best, highest = node, height
    return best


@helper
def _extend(
    nodes: Nodes, node: int, total: int, leads: bool, year: Year, around: Around, stream: np.uint64
) -> int:
    here, lit, vigour = load(nodes.position, node), around.light.share[node], nodes.vigour[node]
    # Light restores vigour, as far as the leader's control allows.
    allowed = around.allowed[node] * (
        0.85 if nodes.order[node] > 0 and year.control >= 0.75 else 1.0
    )
    vigour += 0.45 * (allowed * min(0.3 + 1.6 * lit, 1.0) - vigour)
    is_trunk = nodes.order[node] == 0 and year.control >= 0.75
    if leads or is_trunk:
        vigour = 1.0
    nodes.vigour[node] = vigour

    # A shoot that hardly grows hardly turns.
    aim = load(nodes.aim, node)
    pace = _within(here, aim, year.shoot * vigour, year, around.outline) / year.segment
    turn = _turn(nodes, node, aim, vigour, year, around, stream)
    aim = normalized(add_scaled(aim, turn, min(max(pace, 0.1), 1.0)))
    if year.control < 1 and aim[2] > 0.35 and pace * year.segment < 0.7 * year.shoot * vigour:
        # A rising limb that has no room outward climbs, and so keeps up with the top.
        aim = normalized((aim[0], aim[1], aim[2] + 0.7 * vigour**4))
    if leads or is_trunk:
        summit = (
            around.outline.centre[0],
            around.outline.centre[1],
            year.top + (1 if is_trunk else 8) * year.shoot,
        )
        toward = normalized(sub(summit, here))
        is_above = here[2] > around.outline.centre[2] and extent(around.outline, here) > 0.8
        if is_trunk and year.splayed and not (leads and is_above):
            toward = normalized(add(load(nodes.aim, node), (0.0, 0.0, 0.09)))
        aim = add_scaled(
            load(nodes.aim, node) if is_trunk else aim, toward, 1.5 if is_trunk else 0.5
        )
        aim = normalized(aim)
    reach = nodes.reserve[node] + year.shoot * vigour * (0.7 + 0.6 * draw(stream, 1))
    heading = aim
    if nodes.order[node] == 0 and year.forks > 0:
        aside = cross(aim, _around(aim, 2.4 * nodes.rank[node]))
        heading = aim = normalized(add_scaled(aim, aside, 0.5 * math.sin(year.limb_angle)))
    if draw(stream, 2) < year.takeover:
        aside = normalized(cross(aim, scatter(stream, 2)))
        bend = math.tan(0.7 * year.twig_angle) * (0.12 if is_trunk else 0.5 if leads else 1.0)
        heading = normalized(add_scaled(aim, aside, bend))
        aim = normalized(add_scaled(aim, heading, 0.22))
    if is_trunk and year.splayed and not leads:
        reach = min((0.93 * year.top - here[2]) / max(heading[2], 0.5), 3 * year.shoot)
        if here[2] > around.outline.centre[2]:
            reach = _within(here, heading, reach, year, around.outline)
    elif leads and (is_trunk or extent(around.outline, here) < 1.15):
        reach = min((year.top - here[2]) / max(heading[2], 0.5), 3 * year.shoot)
    else:
        reach = _within(here, heading, reach, year, around.outline)
    if reach < (0.2 if leads else 0.6) * year.segment:
        nodes.reserve[node] = max(reach, 0.0)
        return total
    order, rank = nodes.order[node], nodes.rank[node]
    added = _lay(nodes, node, total, heading, aim, reach, vigour, year, around, stream)
    for new in range(total, added):
        nodes.order[new], nodes.rank[new] = order, rank + 1 + new - total
    nodes.has_apex[node] = added == total
    return added


@helper
def _branch(
    nodes: Nodes,
    node: int,
    total: int,
    turn: float,
    is_uppermost: bool,
    year: Year,
    around: Around,
    stream: np.uint64,
) -> int:
    """A side shoot. The uppermost buds of a shoot make the strongest."""
    here, axis = load(nodes.position, node), load(nodes.aim, node)
    luck = draw(stream, 1)
    share = 0.45 + 0.55 * luck if is_uppermost else 0.15 + 0.6 * luck * luck
    vigour = max(nodes.vigour[node], 0.4) * share * (1 - 0.3 * year.control)
    is_limb = nodes.order[node] == 0
    if is_limb and here[2] < year.fork:
        vigour *= 0.8
    if is_limb and is_uppermost and year.forks > 0:
        share, vigour = 1.3, 0.98
    aside = _around(axis, turn + draw(stream, 2) - 0.5)
    aside = add_scaled(aside, load(around.light.toward, node), 0.0 if is_limb else 1.2)
    aside = (aside[0], aside[1], aside[2] * (1 - year.flatness))
    aside = normalized(add_scaled(aside, axis, -dot(aside, axis)))
    angle = (year.limb_angle if is_limb else year.twig_angle) * (1.35 - 0.6 * share)
    angle *= 0.85 + 0.3 * draw(stream, 3)
    aim = add_scaled(scale(axis, math.cos(angle)), aside, math.sin(angle))
    aim = normalized((aim[0], aim[1], aim[2] + year.light_seeking * (1 - vigour) * (not is_limb)))
    twig = year.twig * (0.6 + 0.8 * draw(stream, 4))
    reach = _within(here, aim, max(year.shoot * vigour, twig), year, around.outline)
    if share > 1:
        reach = max(reach, year.top - here[2])
    if reach < max(0.3 * twig, 0.1 * year.segment) or extent(around.outline, here) > 1.1:
        return total
    clear = nodes.radius[node] / max(math.sin(angle), 0.3)
    added = _lay(nodes, node, total, aim, aim, reach + clear, vigour, year, around, stream)
    for new in range(total, added):
        nodes.order[new], nodes.rank[new] = nodes.order[node] + 1, int(100 * luck) + new - total
    return added


@helper
def _around(axis: Vec, turn: float) -> Vec:
    first = perpendicular(axis)
    return add_scaled(scale(first, math.cos(turn)), cross(axis, first), math.sin(turn))


@helper
def _turn(
    nodes: Nodes, node: int, aim: Vec, vigour: float, year: Year, around: Around, stream: np.uint64
) -> Vec:
    """Toward the light and out of the crown; strong shoots rise, and weak ones may hang."""
    here, weak = load(nodes.position, node), 1 - vigour
    offset, half = outward(around.outline, here), around.outline.half
    out = normalized((offset[0] * half[0], offset[1] * half[1], (offset[2] + 0.7) * half[2]))
    young = 1 / (1 + math.hypot(offset[0], offset[1]) ** 2 * 4)
    rise = (0.1 + 0.2 * max(offset[2], 0.0) * young) * vigour + 0.5 * year.arch * (
        2 * young - 1
    ) * vigour
    rise += year.light_seeking * (1.6 * weak if year.light_seeking > 0 else 0.9 + 1.5 * weak) * weak
    rise += 0.9 * year.sprouting * vigour
    turn = add_scaled(scale(load(around.light.toward, node), 0.55), out, 0.33 * vigour)
    turn = add_scaled(turn, scatter(stream, 3), 0.42 * year.kink)
    return (turn[0], turn[1], turn[2] + rise - year.flatness * weak * aim[2] * 0.6)


@helper
def _within(here: Vec, heading: Vec, reach: float, year: Year, outline: Outline) -> float:
    """As much of `reach` as stays inside the crown's room."""
    before, after = extent(outline, here), extent(outline, add_scaled(here, heading, reach))
    if after > 1 and after > before:
        reach *= max((1 - before) / (after - before), 0.0)
    if heading[2] > 0:
        return min(reach, (year.top - here[2]) / heading[2])
    return min(reach, (here[2] - year.floor) / max(-heading[2], 1e-9))


@helper
def _lay(
    nodes: Nodes,
    parent: int,
    total: int,
    heading: Vec,
    aim: Vec,
    reach: float,
    vigour: float,
    year: Year,
    around: Around,
    stream: np.uint64,
) -> int:
    """The nodes of one shoot. Returns the new number of nodes."""
    pieces = min(max(round(reach / year.segment), 1), MOST_SEGMENTS)
    step, first = reach / pieces, total
    kink = year.kink * (0.25 if vigour == 1.0 else 1.0)
    for piece in range(min(pieces, len(nodes.parent) - total)):
        here = load(nodes.position, parent)
        wanted = normalized(add_scaled(heading, scatter(stream, 10 + piece), kink))
        ahead = avoid(here, wanted, step, around.blocked, stream, 30 * piece + 40)
        if length(ahead) == 0.0:
            break
        if dot(ahead, wanted) < 0.999:
            heading = aim = ahead
        store(nodes.position, total, add(here, scale(ahead, step)))
        store(nodes.aim, total, aim)
        nodes.parent[total], nodes.node_id[total] = parent, around.first_id + total
        nodes.born[total] = year.start + (year.end - year.start) * (piece + 1) / pieces
        nodes.died[total], nodes.radius[total] = NEVER, year.twig_radius
        nodes.ring[total] = 0.0
        nodes.moment[total], nodes.vigour[total], nodes.reserve[total] = 0.0, vigour, 0.0
        nodes.has_apex[total], nodes.has_bud[total] = False, True
        parent, total = total, total + 1
    if total > first:
        nodes.has_apex[total - 1] = True
    return total
