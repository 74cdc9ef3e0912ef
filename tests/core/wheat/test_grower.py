import csv
import json

import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.parameters import Kind
from plantsim.core.grow.wheat import grower
from plantsim.core.grow.wheat.organ_table import measure, organ_table_csv
from plantsim.core.grow.wheat.parameters import STAGES, WheatParameters
from plantsim.core.grow.wheat.summary import wheat_summary
from plantsim.core.mesh.assemble import assemble
from plantsim.core.mesh.surface import Surface
from plantsim.core.plant.organs import OrganKind

SMALL = {"rows": 2, "columns": 2}
TIMES = [0.001, 60, 300, 700, 1000, 1150, 1230, 1429, 1750, 2100, 5000]
LIMITS = [
    (name, limit)
    for name, spec in WheatParameters.specs().items()
    if spec.kind in (Kind.NUMBER, Kind.INTEGER) and name not in ("rows", "columns")
    for limit in spec.limits
]


def mesh_of(plant):
    return assemble(plant, Surface.none())


def assert_sound(plant):
    surface = mesh_of(plant)
    a, b, c = surface.vertices[surface.corners.reshape(-1, 3).T].astype(float)
    assert surface.vertices[:, 2].min() >= 0
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).min() > 0
    assert ((surface["UVMap"] >= 0) & (surface["UVMap"] <= 1)).all()
    assert ((surface["colour"] > 0) & (surface["colour"] <= 1)).all()
    assert len(np.unique(surface.corners)) == len(surface.vertices)


@pytest.mark.parametrize("time", TIMES)
def test_every_age_gives_a_sound_mesh_that_follows_its_skeleton(grow, time):
    plant = grow(rows=3, columns=3, thermal_time=time)
    assert_sound(plant)
    mesh, skeleton = mesh_of(plant), plant.skeleton
    carrier = skeleton.at(mesh.place, skeleton.position)
    distance = np.linalg.norm(mesh.vertices - carrier, axis=1)
    reach = np.choose(plant.organs.kind[mesh.vertex_organ(plant)], [0.005, 0.015, 0.007, 0.045])
    assert (distance < reach).all()


@pytest.mark.parametrize(("name", "limit"), LIMITS)
def test_every_limit_gives_a_sound_mesh(grow, name, limit):
    assert_sound(grow(rows=1, columns=2, **{name: limit}))


@pytest.mark.parametrize("tillers", [1, 3, 7, 20])
def test_a_stated_number_of_shoots_all_flower(grow, tillers):
    organs = grow(**SMALL, tillers=tillers).organs
    assert np.bincount(organs.plant_id[organs.kind == OrganKind.EAR]).tolist() == [tillers] * 4
    assert len(np.unique(organs.tiller_id)) == 4 * tillers


def test_the_plot_is_centred_with_rows_along_x(grow):
    skeleton = grow(
        rows=2, columns=3, spacing=0.1, row_spacing=0.3, tillers=1, variation=0
    ).skeleton
    expected = [[x, y, 0] for y in (-0.15, 0.15) for x in (-0.1, 0, 0.1)]
    np.testing.assert_allclose(skeleton.position[skeleton.parent < 0], expected, atol=1e-12)


def test_a_blade_hangs_from_its_collar_and_turns_about_the_stem(grow):
    plant = grow(**SMALL)
    organs, skeleton = plant.organs, plant.skeleton
    blade = organs.kind == OrganKind.LEAF
    first = skeleton.branch_start[organs.branch[blade]]
    collar = skeleton.parent[first]
    np.testing.assert_allclose(skeleton.position[collar], organs.origin[blade], atol=1e-9)
    assert (organs.place[blade] == first).all()
    assert (skeleton.branch[collar] == organs.tiller_id[blade]).all()
    assert (organs.kind[organs.bearer[blade]] == OrganKind.SHEATH).all()
    assert (organs.rank[organs.bearer[blade]] == organs.rank[blade]).all()
    along_stem = (skeleton.frame[collar, :, 2] * organs.rotation[blade, :, 2]).sum(axis=1)
    assert along_stem.min() > np.cos(np.radians(4))


def test_stems_and_ears_face_outward(grow):
    plant = grow(rows=1, columns=1, tillers=1, variation=0)
    mesh = mesh_of(plant)
    a, b, c = mesh.vertices[mesh.corners.reshape(-1, 3).T].astype(float)
    flux = (np.cross(b - a, c - a) * (a + b + c))[:, :2].sum(axis=1)
    volume = np.bincount(mesh["organ_id"], flux)
    assert (volume[plant.organs.kind != OrganKind.LEAF] > 0).all()


def test_the_crop_grows_and_then_turns_to_straw(grow):
    plants = [grow(**SMALL, stage=stage) for stage in STAGES]
    surfaces = [mesh_of(plant) for plant in plants]
    heights = [surface.vertices[:, 2].max() for surface in surfaces]
    assert heights[0] < 0.2 < heights[1] < 0.45 < 0.65 < heights[2] < 0.85
    assert [(p.organs.kind == OrganKind.EAR).any() for p in plants] == [False, False, True, True]
    redder = [s["colour"][:, 0].mean() > s["colour"][:, 1].mean() for s in surfaces]
    assert redder == [False, False, False, True]


def test_thermal_time_replaces_the_stage(grow):
    by_stage, by_time = grow(**SMALL), grow(**SMALL, stage="ripe", thermal_time=1429)
    np.testing.assert_array_equal(by_stage.shapes.vertices, by_time.shapes.vertices)


def test_growth_has_no_jumps(grow):
    one = {"rows": 1, "columns": 1, "tillers": 1, "tolerance": 0.005}
    lengths = [
        grow(**one, thermal_time=time).skeleton.position[:, 2].max() for time in range(20, 1500, 15)
    ]
    assert np.abs(np.diff(lengths)).max() < 0.035


def test_draws_do_not_shift_each_other(grow, monkeypatch):
    def first_plant(plant):
        own = plant.organs.plant_id == 0
        return plant.organs.length[own], plant.organs.rotation[own]

    np.testing.assert_equal(first_plant(grow(**SMALL)), first_plant(grow(rows=3, columns=4)))
    reference = grow(**SMALL)
    np.testing.assert_equal(reference.organs.origin, grow(**SMALL, leaf_size=1.3).organs.origin)
    assert not np.array_equal(first_plant(reference)[0], first_plant(grow(2, **SMALL))[0])
    monkeypatch.setattr(grower, "_BATCH", 7)
    batched, whole = mesh_of(grow(**SMALL)), mesh_of(reference)
    np.testing.assert_allclose(batched.vertices, whole.vertices, atol=1e-7)
    np.testing.assert_allclose(batched.place, whole.place)


def test_mass_and_drag_do_not_depend_on_mesh_detail(grow):
    fine, coarse = grow(**SMALL, tolerance=0.0001), grow(**SMALL, tolerance=0.01)
    assert len(fine.shapes.vertices) > 5 * len(coarse.shapes.vertices)
    np.testing.assert_allclose(fine.organs.area, coarse.organs.area, rtol=0.01)
    assert fine.organs.mass.sum() == pytest.approx(coarse.organs.mass.sum(), rel=0.005)


def test_awns_are_optional(grow):
    def top(**values):
        one = {"rows": 1, "columns": 1, "tillers": 1, "variation": 0}
        return mesh_of(grow(**one, **values)).vertices[:, 2].max()

    assert top(awn_length=0.08) - top(awns=False) == pytest.approx(0.08, abs=0.005)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rows": 1000, "columns": 1000}, "1,000,000 shoots and the limit"),
        ({"rows": 100, "columns": 100}, "shoots and the limit"),
        ({"rows": 40, "columns": 40, "tolerance": 0.00005}, "raise the tolerance"),
        ({"phyllochron": 5}, "phyllochron must be"),
    ],
)
def test_impossible_plots_are_refused(grow, values, message):
    with pytest.raises(PlantSimError, match=message):
        grow(**values)


def test_the_organ_table_describes_the_mesh(grow):
    plant = grow(**SMALL)
    mesh = mesh_of(plant)
    a, b, c = mesh.vertices[mesh.corners.reshape(-1, 3).T].astype(float)
    normal = np.cross(b - a, c - a) / 2
    area = np.linalg.norm(normal, axis=1)
    rows = list(csv.DictReader(organ_table_csv(plant).splitlines()))
    assert [int(row["organ_id"]) for row in rows] == np.unique(mesh["organ_id"]).tolist()
    for row in rows:
        faces = mesh["organ_id"] == int(row["organ_id"])
        assert set(mesh["plant_id"][faces]) == {int(row["plant_id"])}
        assert set(mesh["tiller_id"][faces]) == {int(row["tiller_id"])}
        assert set(mesh["organ_kind"][faces]) == {int(row["organ_kind"])}
        assert float(row["area_m2"]) == pytest.approx(area[faces].sum(), rel=1e-3)
        if row["organ"] == "blade":
            slope = np.degrees(np.arccos(np.abs(normal[faces, 2]) / area[faces]))
            inclination = np.average(slope, weights=area[faces])
            assert float(row["inclination_deg"]) == pytest.approx(inclination, abs=0.02)


def test_azimuth_is_where_an_upright_shoots_blade_points(grow):
    plant = grow(rows=1, columns=1, tillers=1, variation=0, thermal_time=1080)
    blade = plant.organs.kind == OrganKind.LEAF
    tip = plant.skeleton.position[plant.skeleton.branch_start[plant.organs.branch[blade] + 1] - 1]
    expected = np.degrees(np.arctan2(tip[:, 1], tip[:, 0])) % 360
    np.testing.assert_allclose(measure(plant).azimuth[blade], expected, atol=1e-6)


def test_the_summary_is_plain_data(grow):
    summary = json.loads(json.dumps(wheat_summary(grow(tillers=3), WheatParameters(tillers=3))))
    counts = [summary[key] for key in ("plants", "shoots", "ears", "stage")]
    assert counts == [36, 108, 108, "flowering"]
    assert summary["lai"] == pytest.approx(summary["leaf_area_m2"] / (6 * 0.18) ** 2)


def test_awns_are_marked_and_are_all_that_a_bald_ear_lacks(grow):
    bearded, bald = (mesh_of(grow(**SMALL, cultivar="soissons", awns=on)) for on in (True, False))
    ears = [mesh["organ_kind"] == OrganKind.EAR for mesh in (bearded, bald)]
    assert not bald["awn"].any() and not bearded["awn"][~ears[0]].any()
    kept = bearded.vertices[bearded.corners.reshape(-1, 3)[ears[0] & (bearded["awn"] == 0)]]
    np.testing.assert_array_equal(kept, bald.vertices[bald.corners.reshape(-1, 3)[ears[1]]])
