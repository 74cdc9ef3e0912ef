"""Full-grown presets against real plants. benchmarks/accuracy_wind.py compares the broadleaves."""

import numpy as np
import pytest

from plantsim.core.air.parameters import WindParameters
from plantsim.core.base.progress import finish
from plantsim.core.grow.tree.grower import grow_tree
from plantsim.core.grow.tree.species import load_species
from plantsim.core.grow.wheat.grower import grow_wheat
from plantsim.core.grow.wheat.parameters import WheatParameters
from plantsim.core.mechanics.modes import main_mode
from plantsim.core.motion.modal.sway import simulate


def measure(species):
    """Frequency (Hz), height (m) and diameter at breast height (cm)."""
    plant = finish(grow_tree(load_species(species), 1))
    skeleton = plant.skeleton
    trunk = slice(skeleton.branch_start[1])
    diameter = 200 * np.interp(1.3, skeleton.position[trunk, 2], skeleton.radius[trunk])
    return main_mode(plant, WindParameters())[0], skeleton.position[:, 2].max(), diameter


@pytest.mark.parametrize(
    ("species", "slope"), [("spruce", 3.4317), ("cypress", 3.4317), ("pine", 2.655)]
)
def test_conifers(species, slope):
    frequency, height, diameter = measure(species)
    assert frequency == pytest.approx(0.0948 + slope * diameter / height**2, rel=0.3)


def test_an_oak_sways_at_its_reported_frequency_with_a_slow_trunk_and_quick_twigs():
    plant = finish(grow_tree(load_species("oak"), 1))
    sway, skeleton = finish(simulate(plant, WindParameters(), 1)), plant.skeleton
    first, tips = skeleton.branch_start[:-1], skeleton.branch_start[1:] - 1
    times = np.arange(360) / 360 * sway.period
    ends = np.concatenate([tips, skeleton.below[first]])
    at_tips, at_bases = np.split(np.concatenate(list(sway.poses(times, ends))), 2, axis=1)

    travel = (
        np.einsum("tnj,nj->tn", at_tips[:, :, 0, :3], skeleton.position[tips]) + at_tips[:, :, 0, 3]
    )
    power = (np.abs(np.fft.rfft(travel, axis=0)[1:]) ** 2).sum(axis=1)
    power *= 1 + np.arange(len(power))  # f·S(f), as field spectra are drawn
    assert (power.argmax() + 1) / sway.period == pytest.approx(sway.modes.main_frequency, rel=0.01)

    own = (at_tips - at_bases)[..., :3]
    tempo = np.sqrt(np.diff(own, axis=0).var(axis=0).sum((1, 2)) / own.var(axis=0).sum((1, 2)))
    length = np.add.reduceat(skeleton.segment_length, first)
    limbs, twigs = np.median(tempo[length > 4]), np.median(tempo[length < 1])
    assert twigs > 1.3 * max(limbs, tempo[0])


def test_wheat():
    plot = finish(grow_wheat(WheatParameters().updated(rows=3, columns=3), 1))
    frequency, damping = main_mode(plot, WindParameters())
    assert 1 < frequency < 2.5 and damping == pytest.approx(0.08, abs=0.02)
