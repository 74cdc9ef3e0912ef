"""The crop against the field trials that its figures come from."""

import numpy as np
import pytest

from plantsim.core.air.parameters import WindParameters
from plantsim.core.grow.wheat.cultivar import cultivar_for
from plantsim.core.grow.wheat.parameters import WheatParameters
from plantsim.core.grow.wheat.shoots import sow
from plantsim.core.grow.wheat.summary import wheat_summary
from plantsim.core.mechanics.modes import main_mode
from plantsim.core.mesh.assemble import assemble
from plantsim.core.mesh.surface import Surface
from plantsim.core.plant.organs import OrganKind

TRIAL = {"rows": 8, "columns": 8, "spacing": 217**-0.5}
MAXWELL = "wheat/Maxwell_2011_d220_N1_"


def measured_lai(shared_data, time):
    """Total and green, as the mean of four samples."""
    path = shared_data / f"{MAXWELL}LAI-PAI_mesure.csv"
    series = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(3, 4, 5))
    return series[series[:, 0] == time, 1:].mean(axis=0)


@pytest.mark.parametrize("table", [None, "dimT_user_MIN.csv"])
@pytest.mark.parametrize("time", [271, 466, 637, 922, 1125, 1428])
def test_leaf_area_index_follows_the_trial(grow, shared_data, time, table):
    values = TRIAL | {"thermal_time": time, "dimensions": table and shared_data / (MAXWELL + table)}
    plant = grow(**values)
    mesh = assemble(plant, Surface.none())
    a, b, c = mesh.vertices[mesh.corners.reshape(-1, 3).T].astype(float)
    index = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2 * 217 / 64
    index *= mesh["organ_kind"] == OrganKind.LEAF
    on_mesh = index.sum(), (index * plant.organs.green[mesh["organ_id"]]).sum()

    summary = wheat_summary(plant, WheatParameters(**values))
    assert (summary["lai"], summary["green_lai"]) == pytest.approx(on_mesh, rel=1e-4)
    assert on_mesh == pytest.approx(measured_lai(shared_data, time), rel=0.25)


def test_even_all_blades_at_flowering_are_near_the_green_index(grow, shared_data):
    summary = wheat_summary(grow(**TRIAL), WheatParameters(**TRIAL))
    assert summary["lai"] == pytest.approx(measured_lai(shared_data, 1428)[1], rel=0.25)
    assert summary["ears_per_m2"] == pytest.approx(343.6, rel=0.05)


def test_tillers_appear_and_die_as_counted(shared_data):
    path = shared_data / f"{MAXWELL}NbrAxeActif_mesure.csv"
    counts = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2), encoding="latin-1")
    for time, expected in counts:
        parameters = WheatParameters(rows=30, columns=30, spacing=217**-0.5, thermal_time=time)
        shoots = sow(parameters, cultivar_for(parameters), 1)
        assert (shoots.stop > time).sum() * 217 / 900 == pytest.approx(expected, rel=0.1), time


@pytest.mark.parametrize(
    ("name", "table"),
    [("maxwell", MAXWELL + "dimT_user_MIN.csv"), ("soissons", "wheat/dimTSoissons.csv")],
)
def test_cultivars_fit_their_tables(shared_data, name, table):
    fitted = cultivar_for(WheatParameters(cultivar=name)).sizes(0)
    measured = cultivar_for(WheatParameters(dimensions=shared_data / table)).sizes(0)
    for trait in ("blade_length", "blade_width", "sheath_length", "internode_length"):
        ours, theirs = getattr(fitted, trait), getattr(measured, trait)
        assert np.sqrt(np.mean((ours - theirs) ** 2)) < 0.05 * theirs.mean(), trait


@pytest.mark.parametrize("cultivar", ["maxwell", "soissons"])
def test_a_flowering_stem_sways_as_in_the_field(grow, cultivar):
    frequency, damping = main_mode(grow(rows=2, columns=2, cultivar=cultivar), WindParameters())
    assert 1 < frequency < 2.5
    assert damping == pytest.approx(0.08, abs=0.01)
