"""The tables and the modes against beam theory and plain numerical integration."""

from dataclasses import replace

import numpy as np
import pytest

from plantsim.core.air.parameters import WindParameters
from plantsim.core.base.attachments import Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.mechanics import beams
from plantsim.core.mechanics.loads import loads_of, node_masses
from plantsim.core.mechanics.measured import measured_branches
from plantsim.core.mechanics.modes import find_modes, main_mode
from plantsim.core.motion.modal.bending import Bending
from plantsim.core.motion.modal.posing import chain_of, posed
from plantsim.core.plant.organs import Organs
from plantsim.core.plant.skeleton import Skeleton
from plantsim.core.plant.sums import SubtreeLoad

STEMS = Skeleton.of(
    np.tile(np.eye(2, 3), (3, 1)),
    np.c_[[-1] * 3, range(0, 6, 2)].ravel(),
    np.ones(6),
    range(0, 7, 2),
)

STILL = WindParameters()
TAPERS = [0.05, 0.07, 0.1, 0.2, 0.35, 0.5, 0.8, 1.0]
E, DENSITY = 9e9, 950


def modes_of(plant, parameters=STILL):
    return find_modes(plant, loads_of(plant), parameters)


def integrated(taper, count=20_000):
    """Places, and deflections under a unit uniform load with EI = 1 at the root."""
    x = (np.arange(count) + 0.5) / count
    curvature = (1 - x) ** 2 / 2 / (1 + (taper - 1) * x) ** 4
    slope = (np.cumsum(curvature) - curvature / 2) / count
    return x + 0.5 / count, np.cumsum(slope) / count


def elastica(taper, load, count=600):
    """The centre line (along + i·across) under a uniform sideways load, by damped iteration."""
    x = (np.arange(count) + 0.5) / count
    compliance = 1 / (1 + (taper - 1) * (x - 0.5 / count)) ** 4 / count
    compliance[0] /= 2
    angle, damping = np.zeros(count), min(0.5, 0.2 / (load * integrated(taper)[1][-1]))
    for _ in range(int(12 / damping)):
        moment = np.cumsum((load * (1 - x) * np.cos(angle))[::-1])[::-1] / count
        angle += damping * (np.cumsum(compliance * moment) - angle)
    return np.cumsum(np.exp(1j * angle)) / count


def bent(plant, load):
    """Posed nodes of an upright pole under `load` N/m along +X."""
    skeleton, loads, modes = plant.skeleton, loads_of(plant), modes_of(plant)
    force = np.full(len(skeleton), load * skeleton.segment_length[1])
    force[[0, -1]] /= 2
    slope = modes.slopes.under(skeleton, SubtreeLoad.of(skeleton, force)).sum(axis=1)
    bending = replace(Bending.of(plant, loads, modes, STILL, [0]), slope=slope)
    pose = posed(chain_of(bending), bending.downwind, np.zeros((1, 1, 3, 3), np.float32))[0]
    rest = skeleton.position
    return rest + np.einsum("nij,nj->ni", pose[:, :, :3], rest) + pose[:, :, 3]


@pytest.mark.parametrize(
    ("taper", "tip"),
    [(0.05, 1.0229), (0.1, 0.7322), (0.2, 0.4954), (0.5, 0.2697), (1, 0.5 / np.pi)],
)
def test_the_oracle_gives_the_known_tip_deflections(taper, tip):
    assert integrated(taper)[1][-1] * 4 / np.pi == pytest.approx(tip, rel=2e-4)


@pytest.mark.parametrize("taper", TAPERS)
def test_the_tabulated_curve_is_the_integrated_one(taper):
    x, true = integrated(taper)
    curve = beams.curves(np.full(len(x), taper), x)[0][:, 0]
    assert np.abs(curve * curve.mean() - true).max() < 0.001 * true[-1]


@pytest.mark.parametrize("taper", TAPERS)
def test_a_posed_pole_deflects_as_integrated(pole, taper):
    x, true = integrated(taper)
    load = 0.01 / true[-1] * E * np.pi / 4 * 0.05**4 / 5**3
    deflection = bent(pole(taper), load)[:, 0]
    expected = np.interp(np.linspace(0, 1, 61), x, true, left=0) / true[-1] * 0.05
    assert np.abs(deflection - expected).max() < 0.01 * 0.05


@pytest.mark.parametrize("taper", [0.05, 0.15, 0.4, 1.0])
@pytest.mark.parametrize(("linear_tip", "bound"), [(0.3, 0.006), (1, 0.02), (3, 0.025), (20, 0.05)])
def test_chained_look_ups_keep_length_and_follow_the_elastica(pole, taper, linear_tip, bound):
    load = linear_tip / integrated(taper)[1][-1]
    nodes = bent(pole(taper, 200), load * E * np.pi / 4 * 0.05**4 / 5**3) / 5
    np.testing.assert_allclose(np.linalg.norm(np.diff(nodes, axis=0), axis=1), 1 / 200, rtol=1e-3)
    assert np.abs(nodes[1:, 2] + 1j * nodes[1:, 0] - elastica(taper, load)[2::3]).max() < bound


@pytest.mark.parametrize("segments", [4, 10, 60])
def test_a_uniform_cantilever_has_its_three_frequencies(pole, segments):
    roots = np.array([1.8751, 4.6941, 7.8548])
    expected = roots**2 / (2 * np.pi * 5**2) * np.sqrt(E * 0.05**2 / 4 / DENSITY)
    np.testing.assert_allclose(modes_of(pole(segments=segments)).frequency[0], expected, rtol=0.01)


@pytest.mark.parametrize(("taper", "tip_mass"), [(0.05, 0), (0.1, 0), (0.4, 0), (0.4, 3), (1, 50)])
def test_tapered_and_loaded_cantilevers_match_a_dense_solution(pole, taper, tip_mass):
    count, length = 400, 5
    x = (np.arange(count) + 0.5) / count * length
    radius = 0.05 * (1 + (taper - 1) * x / length)
    mass = np.append(DENSITY * np.pi * radius**2 * length / count, tip_mass)
    lever = np.maximum(np.append(x, length)[:, None] - x, 0) * np.sqrt(mass)[:, None]
    flexibility = lever * (length / count / (E * np.pi / 4 * radius**4)) @ lever.T
    expected = np.linalg.eigvalsh(flexibility)[:-4:-1] ** -0.5 / (2 * np.pi)
    found = modes_of(pole(taper, tip_mass=tip_mass)).frequency[0]
    np.testing.assert_allclose(found, expected, rtol=0.01)


def test_a_limp_hanging_strand_is_a_chain(pole):
    strand = pole(length=2, radius=1e-5, toward=(0, 0, -1))
    expected = 2.4048 / 2 * np.sqrt(9.81 / 2) / (2 * np.pi)  # the first zero of Bessel's J0
    assert main_mode(strand, STILL)[0] == pytest.approx(expected, rel=0.03)


def test_the_main_frequency_is_that_of_the_whole_branched_frame(tree):
    skeleton = tree.skeleton
    mass, position = node_masses(skeleton, loads_of(tree)), skeleton.position
    carries = np.eye(len(skeleton))
    for node in range(1, len(skeleton)):
        carries[node] += carries[skeleton.parent[node]]
    same_branch = skeleton.branch[skeleton.below] == skeleton.branch
    radius = np.where(same_branch, skeleton.radius[skeleton.below], skeleton.radius)
    give = skeleton.segment_length / (E * np.pi / 4 * ((radius + skeleton.radius) / 2) ** 4)
    hinge = (position + position[skeleton.below]) / 2

    def deflect(force):
        """With a spring at the middle of each segment."""
        moment = carries.T @ np.cross(position, force) - np.cross(hinge, carries.T @ force)
        turn = give[:, None] * moment
        return np.cross(carries @ turn, position) - carries @ np.cross(turn, hinge)

    root = np.sqrt(mass)[:, None]
    basis = np.random.default_rng(0).normal(size=(3 * len(skeleton), 16))
    for _ in range(8):  # subspace iteration
        basis, _ = np.linalg.qr(basis)
        start, basis = basis, (root * deflect(root * basis.T.reshape(16, -1, 3))).reshape(16, -1).T
    inverse_omega_squared, blend = np.linalg.eigh(start.T @ basis)
    shapes = (start @ blend).T.reshape(16, -1, 3)
    # The very lowest modes are single boughs; wind excites those that move the whole crown.
    excited = ((root * shapes).sum(axis=1)[:, :2] ** 2).sum(axis=1) * inverse_omega_squared**2
    expected = np.average(inverse_omega_squared, weights=excited) ** -0.5 / (2 * np.pi)
    assert main_mode(tree, STILL)[0] == pytest.approx(expected, rel=0.1)


def test_masses_add_up(tree, pole):
    cone = pole(0.2, segments=3, tip_mass=2)
    volume = np.pi * 5 / 3 * (0.05**2 + 0.05 * 0.01 + 0.01**2)
    assert node_masses(cone.skeleton, loads_of(cone)).sum() == pytest.approx(DENSITY * volume + 2)
    assert loads_of(tree).leaf_area.sum() == pytest.approx(tree.organs.area.sum())


def test_a_bare_tree_sways_faster_and_rings_longer(tree):
    frequency, damping = main_mode(tree, STILL)
    bare_frequency, bare_damping = main_mode(replace(tree, organs=Organs.of(0)), STILL)
    assert bare_frequency > 1.05 * frequency
    assert bare_damping == pytest.approx(0.039) and 0.07 < damping < 0.086


def test_measured_values_replace_the_computed_ones(tree):
    table = Text("pulls.csv", "branch, frequency_hz, damping_ratio\n3, 2.5, 0\n5,,0.2\n")
    computed = modes_of(tree)
    modes = modes_of(tree, STILL.updated(sway_frequency=0.4, sway_damping=0.03, branch_sway=table))
    assert (modes.main_frequency, modes.main_damping) == pytest.approx((0.4, 0.03))
    assert (modes.frequency[3, 0], modes.damping[3], modes.damping[5]) == pytest.approx(
        (2.5, 0.03, 0.2)
    )
    np.testing.assert_allclose(
        modes.frequency[5] / computed.frequency[5], 0.4 / computed.main_frequency
    )


@pytest.mark.parametrize(
    "body",
    [
        "branch,frequency_hz,damping_ratio\n0,0.5,0.08\n2,1.5,0\n",
        "branch, frequency_hz, damping_ratio\n2, 1.5\n0, 0.5, 0.08\n",
        "branch,frequency_hz,damping_ratio\n0,0.5,0.08\n  \n2,1.5,NA\n,,\n",
        "Pulls, May;;\r\nBranch;Frequency (Hz);Damping ratio\r\n0;0,5;0,08\r\n2;1,5;\r\n",
    ],
)
def test_a_table_of_measurements_reads_alike_however_it_was_saved(body):
    frequency, damping = measured_branches(Text("pulls.csv", body), STEMS)
    assert (frequency.tolist(), damping.tolist()) == ([0.5, 0, 1.5], [0.08, 0, 0])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "no rows of numbers"),
        ("branch,frequency_hz\n1,1", "needs a column damping_ratio"),
        ("branch,frequency_hz,damping (%)\n1,1,0.5", "damping as a plain ratio"),
        ("branch,frequency_hz,damping_ratio\n1,1,0\n,2,0", "line 3: branch is ''"),
        ("branch,frequency_hz,damping_ratio\n9999,1,0", "line 2: .*the plant has branches 0 to"),
        ("branch,frequency_hz,damping_ratio\n1,fast,0", "line 2: .*fast"),
        ("branch,frequency_hz,damping_ratio\n1,1,0\n1,13,0", "line 3: .*must be from 0 to 12"),
    ],
)
def test_a_bad_table_of_measurements_names_its_fault(tree, body, cause):
    with pytest.raises(PlantSimError, match=cause):
        modes_of(tree, STILL.updated(branch_sway=Text("pulls.csv", body)))
