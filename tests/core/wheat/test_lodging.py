"""Lodging, judged on the skeleton and by the detector, which knows nothing of capsules."""

from dataclasses import replace

import numpy as np
import pytest

from plantsim.core.base.arrays import rotations
from plantsim.core.base.progress import finish
from plantsim.core.collide.untangle import untangle
from plantsim.core.grow.wheat.grower import grow_wheat
from plantsim.core.grow.wheat.parameters import WheatParameters
from plantsim.core.mesh.assemble import assemble
from plantsim.core.mesh.surface import Surface
from plantsim.core.plant.organs import OrganKind, Organs
from plantsim.core.stand.borders import untangled_as_endless
from plantsim.core.stand.drilling import TILES, Tiling, drill
from plantsim.core.stand.parameters import FieldParameters
from plantsim.core.stand.swaths import FLAT, with_lodging

CROP = {"rows": 4, "columns": 16, "spacing": 0.035, "row_spacing": 0.125, "tolerance": 0.004}
ALONE = {"rows": 1, "columns": 1, "tillers": 1, "variation": 0, "lodging": 1}


def grow(endless=False, **values):
    return finish(grow_wheat(WheatParameters(endless=endless).updated(**values), 1))


def stems(plant):
    start = plant.skeleton.branch_start
    return [
        plant.skeleton.position[start[k] : start[k + 1]] for k in np.unique(plant.organs.tiller_id)
    ]


def tilts(stem):
    """Degrees from the vertical, of each segment."""
    step = np.diff(stem, axis=0)
    return np.degrees(np.arctan2(np.hypot(step[:, 0], step[:, 1]), step[:, 2]))


def crossing_stems(plant):
    _, found = finish(untangle(plant, Surface.none(), resolve=False))
    return found.remaining[plant.organs.nested[found.remaining].all(axis=1)]


def test_a_lone_stem_falls_as_far_and_whither_it_is_told_and_keeps_its_length():
    told = {"lodging_angle": 60, "lodging_direction": 120, "lodging_recovery": 0}
    (stem,), (upright,) = (
        stems(grow(**ALONE, **told, lodging_at="root")),
        stems(grow(**ALONE | {"lodging": 0})),
    )
    assert np.median(tilts(stem)) == pytest.approx(60, abs=2)
    assert np.degrees(np.arctan2(*(stem[-1] - stem[0])[1::-1])) == pytest.approx(120, abs=2)
    length, before = (np.linalg.norm(np.diff(s, axis=0), axis=1).sum() for s in (stem, upright))
    assert length == pytest.approx(before, rel=0.01)


def test_a_buckled_stem_stands_below_its_kink_and_a_recovered_one_turns_its_ear_up():
    (stem,) = stems(grow(**ALONE, lodging_at="internode", lodging_recovery=1))
    tilt = tilts(stem)
    assert tilt[stem[1:, 2].cumsum() < 0.05].max() < 1
    assert tilt.max() > 70
    assert tilt[-1] < 3


@pytest.mark.parametrize("values", [{}, {"lodging_angle": 90, "lodging_recovery": 0}], ids=str)
def test_fallen_stems_pile_up_without_crossing_or_entering_the_soil(values):
    plant = grow(**CROP, lodging=1, lodging_at="root", **values)
    assert not len(crossing_stems(plant))
    assert assemble(plant, Surface.none()).vertices[:, 2].min() >= 0
    ears = plant.organs.origin[plant.organs.kind == OrganKind.EAR, 2]
    assert 0.05 < np.median(ears) < 0.3
    assert finish(untangle(plant, Surface.none(), resolve=True))[1].after == 0


def test_the_wildest_stems_stay_out_of_the_soil():
    wild = {"variation": 2, "stem_length": 2.5, "raggedness": 1, "stage": "ripe", "tolerance": 0.01}
    plant = grow(rows=1, columns=2, tillers=12, lodging=1, lodging_angle=90, **wild)
    assert plant.skeleton.position[:, 2].min() >= 0


def test_stems_are_held_up_by_each_other():
    flat = {"lodging": 1, "lodging_angle": 90, "lodging_recovery": 0, "lodging_at": "root"}
    dense, sparse = (
        np.median([stem[-1, 2] for stem in stems(grow(**CROP | sown, **flat, tillers=2))])
        for sown in ({}, {"spacing": 1, "row_spacing": 1})
    )
    assert dense > sparse + 0.02


def test_an_endless_plot_lies_on_its_copies():
    def across(plant):
        """Crossing pairs with the next copy along the rows: of stems, and of any organs."""
        own, count = plant.organs, len(plant.organs)
        copy = replace(
            own,
            origin=np.add(own.origin, (16 * 0.035, 0, 0)),
            tiller_id=own.tiller_id + count,
            plant_id=own.plant_id + count,
        )
        both = replace(plant, organs=Organs.joined([own, copy]))
        pairs = finish(untangle(both, Surface.none(), resolve=False))[1].remaining
        pairs = pairs[(pairs < count).sum(axis=1) == 1]
        return both.organs.nested[pairs].all(axis=1).sum(), len(pairs)

    alone, endless = (grow(each, **CROP, lodging=1, lodging_at="root") for each in (False, True))
    assert across(alone)[0] > 5
    stems, organs = across(endless)
    assert stems == 0 and organs > 100
    cleared = finish(untangled_as_endless(endless, np.array([16 * 0.035, 4 * 0.125])))
    assert across(cleared)[1] < 0.1 * organs


def test_the_share_that_is_asked_for_falls_in_patches():
    sown = {"rows": 12, "columns": 12, "spacing": 0.3, "tillers": 1, "tolerance": 0.01}
    plant = grow(**sown, lodging=0.3, lodging_patch=2, lodging_at="root")
    fallen = np.array([tilts(stem).max() > 39 for stem in stems(plant)]).reshape(12, 12)
    assert fallen.mean() == pytest.approx(0.3, abs=0.03)
    assert (fallen[1:] != fallen[:-1]).mean() < 0.2  # At random it would be 0.42.


def test_a_crop_without_stems_does_not_fall():
    young = {"rows": 2, "columns": 2, "stage": "tillering"}
    np.testing.assert_array_equal(
        grow(**young, lodging=1).organs.origin, grow(**young).organs.origin
    )


@pytest.mark.parametrize("row_spacing", [0.125, 0.6])
def test_a_field_keeps_its_density_and_its_swaths_interlock(row_spacing):
    field = FieldParameters().updated(
        lodging=0.4, row_direction=25, row_spacing=row_spacing, plant_density=100
    )
    tiling = Tiling.of(field)
    upright = drill(field, tiling, 1)
    layout = with_lodging(upright, field, tiling, 1).layout
    flat = layout.prototype >= FLAT
    assert len(flat) == pytest.approx(len(upright.cell), rel=0.01)
    assert flat.mean() == pytest.approx(0.4, abs=0.01)
    assert 0 < layout.lean[~flat].any(axis=1).mean() < 0.7

    # All tiles of a swath put the plot's origin on one lattice of whole plots.
    turns, counts = np.unique(layout.turn[flat], return_counts=True)
    own = flat & (layout.turn == turns[counts.argmax()])
    place = layout.position[own] @ rotations((0, 0, 1), turns[counts.argmax()])
    origin = (place - tiling.centre(layout.prototype[own] - FLAT))[:, :2] / (TILES * tiling.size)
    assert own.sum() > 30
    np.testing.assert_allclose(origin - origin[0], np.round(origin - origin[0]), atol=1e-9)
