"""The last resort for a leafy shoot that has no room where it grew: a seat on a twig nearby.

Where shoots are crowded, no turn of one frees it. So each round looks among more of the nearest
twigs, and prefers those that bear few. A shrub can be full throughout, and its last shoots stay
small, as real ones do in the shade.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..base.arrays import Flags, Floats, Ints, floats, ints
from ..base.indices import rows_of
from ..base.randomness import uniform
from ..spatial.neighbours import nearest
from . import moves
from .response import Response

ROUNDS, TRIALS = 60, 128
_FULL_ROUNDS, _STUNTING, _SMALLEST = 10, 0.9, 0.2  # After those, it loses size in each round.
_STRICT_ROUNDS = 3  # after which a shoot may point any way, and slide along its whole segment
_FEWEST_SEATS, _WIDENING, _MOST_SEATS = 6, 1.4, 300  # nearest segments that a seat is drawn from
_CROWD = 4  # The distance to so many shoots measures a segment's room.
_STOUTEST = 4  # times the radius of a usual twig, beyond which wood bears no shoot


def reseating(response: Response, lifted: Ints) -> Iterator[None]:
    """Put each of the shoots, which are out of the crowding, down where it is free."""
    scene, rest, organs = response.scene, response.rest, response.plant.organs
    skeleton, bodies = response.plant.skeleton, scene.bodies
    as_grown, as_found = rest.copy(), bodies.copy()
    radius = skeleton.at(organs.place, skeleton.radius)
    is_twig = skeleton.radius <= _STOUTEST * np.median(radius)
    is_twig[ints(np.ceil(organs.place))] = True
    twigs = ints(np.flatnonzero(is_twig & (skeleton.parent >= 0)))
    middles = skeleton.at(floats(twigs) - 0.5, skeleton.position)
    room = nearest(organs.origin, middles, min(_CROWD, len(organs))).distance[:, -1]
    bearer = rows_of(scene.organ_id, np.where(skeleton.has_bark, skeleton.branch_id, -1))
    near = nearest(middles, organs.origin[lifted], min(_MOST_SEATS, len(twigs))).point
    limits = response.plant.joint_limits
    for attempt in range(ROUNDS):
        yield
        if attempt == _STRICT_ROUNDS and not limits.plumb:
            limits = replace(limits, pitch=np.pi / 2, slide=np.inf)
        count = int(min(_FEWEST_SEATS * _WIDENING**attempt, _MOST_SEATS, len(twigs)))
        draws = uniform(attempt, "twig", lifted[:, None], np.arange(3))
        drawn = np.take_along_axis(near, ints(draws * count), axis=1)
        node = twigs[drawn[np.arange(len(lifted)), room[drawn].argmax(axis=1)]]
        place = node - 0.95 * uniform(attempt, "seat", lifted)
        rest["origin"][lifted] = skeleton.at(place, skeleton.position)
        rest["bearer"][lifted] = bearer[skeleton.branch[node]]
        stouter = skeleton.at(place, skeleton.radius) / radius[lifted]
        rest["joint_reach"][lifted] = as_grown["joint_reach"][lifted] * stouter
        stunting = max(_STUNTING ** max(attempt - _FULL_ROUNDS, 0), _SMALLEST)
        rest["scale"][lifted] = stunting * as_grown["scale"][lifted]
        bodies[lifted] = rest[lifted]
        _set_places(response, lifted, place)
        search = response.organ_search(rows=lifted, limits=limits)
        search.states["removed"][lifted] = True
        trials = np.vstack([moves.STAY, moves.scattered(TRIALS, attempt, 0.2)])
        yield from search.run(ints(np.arange(len(lifted))), trials, 0)
        is_left = search.states["removed"][lifted]
        lifted, near = lifted[is_left], near[is_left]
        if not len(lifted):
            return
    rest[lifted], bodies[lifted] = as_grown[lifted], as_found[lifted]
    _set_places(response, lifted, organs.place[lifted])


def to_lift(pairs: Ints, may_lift: Flags) -> Ints:
    """One of each pair, and first those that are in the most."""
    worth = np.bincount(pairs.ravel(), minlength=len(may_lift)) * may_lift
    lifted = np.zeros(len(may_lift), bool)
    for one, other in pairs[np.argsort(-worth[pairs].max(axis=1), kind="stable")]:
        if not (lifted[one] or lifted[other]):
            lifted[one if worth[one] > worth[other] else other] = True
    return ints(np.flatnonzero(lifted & may_lift))


def _set_places(response: Response, rows: Ints, place: Floats) -> None:
    plant, places = response.plant, response.plant.organs.place.copy()
    places[rows] = place
    response.plant = replace(plant, organs=replace(plant.organs, place=places))
