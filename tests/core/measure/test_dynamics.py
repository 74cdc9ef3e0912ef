import numpy as np
import pytest

from plantsim.core.base.progress import finish
from plantsim.core.measure.dynamics import dynamics_of
from plantsim.core.measure.measurement import measuring
from plantsim.core.measure.parameters import SwayParameters
from plantsim.core.measure.readers import read_recording

TIME = np.arange(0, 30, 1 / 30)


def ring(time, release, frequency, damping, hold=0, phase=0):
    """An oscillator that is let go from 1, after being drawn aside and held for `hold` seconds."""
    since, turning = time - release, 2 * np.pi * frequency
    wave = np.cos(turning * np.sqrt(1 - damping**2) * since + phase)
    held = np.clip(2 + 2 * since / hold, 0, 1) if hold else 0
    return np.where(since >= 0, np.exp(-damping * turning * np.maximum(since, 0)) * wave, held)


def noise(time, size, seed=0):
    return size * np.random.default_rng(seed).normal(size=len(time))


def assert_close(found, frequency, damping):
    assert found.frequency == pytest.approx(frequency, rel=0.02)
    assert found.damping == pytest.approx(damping, rel=0.2)


@pytest.mark.parametrize("start", [{}, {"hold": 3}, {"phase": -np.pi / 2}], ids=str)
@pytest.mark.parametrize("cycles", [8, 30])
@pytest.mark.parametrize("damping", [0.01, 0.05, 0.2])
def test_a_noisy_drifting_decay_after_a_quiet_lead_in(damping, cycles, start):
    time = np.arange(0, 5 + cycles / 0.7, 1 / 30)
    drift = 4 + 0.8 * time / time[-1] + 0.2 * np.sin(3 * time / time[-1])
    found = finish(
        dynamics_of(time, ring(time, 5, 0.7, damping, **start) + drift + noise(time, 0.04))
    )
    assert_close(found, 0.7, damping)
    (pull,) = found.pulls
    assert pull.strength == pytest.approx(1, rel=0.15)
    assert pull.report()["start_s"] == pytest.approx(5, abs=0.15)


def test_a_clean_decay_is_exact_and_its_frequency_is_the_undamped_one():
    found = finish(dynamics_of(TIME, ring(TIME, 0, 1, 0.2)))
    assert (found.frequency, found.damping) == pytest.approx((1, 0.2), rel=1e-4)
    assert found.pulls[0].report()["damped_frequency_hz"] == pytest.approx(0.96**0.5, rel=1e-4)


def test_half_power_is_right_only_when_the_decay_ends_within_the_record():
    long, short = (finish(dynamics_of(TIME, ring(TIME, 0, 1, z))).report() for z in (0.05, 0.004))
    assert long["half_power_damping_ratio"] == pytest.approx(0.05, rel=0.05)
    assert short["half_power_damping_ratio"] > 3 * 0.004
    assert short["damping_ratio"] == pytest.approx(0.004, rel=0.01)


def test_the_stated_errors_match_the_scatter():
    time = TIME[:300]
    pulls = [
        finish(dynamics_of(time, ring(time, 0, 1, 0.05) + noise(time, 0.05, seed))).pulls[0]
        for seed in range(20)
    ]
    stated = np.mean([(pull.frequency_error, pull.damping_error) for pull in pulls], axis=0)
    scatter = np.std([(pull.decay.frequency, pull.damping) for pull in pulls], axis=0)
    assert stated == pytest.approx(scatter, rel=0.5)


@pytest.mark.parametrize("hold", [0, 6])
def test_each_pull_has_its_strength_and_damping(hold):
    time = np.arange(0, 100, 0.1)
    given = [(10, 1, 0.04), (40, 4, 0.09), (70, 2, 0.06)]
    values = sum(size * ring(time, at, 0.6, damping, hold) for at, size, damping in given)
    found = finish(dynamics_of(time, values + noise(time, 0.03)))
    pulls = [(p["start_s"], p["strength"], p["damping_ratio"]) for p in found.report()["pulls"]]
    assert np.array(pulls) == pytest.approx(np.array(given), rel=0.1)
    assert [pull.decay.frequency for pull in found.pulls] == pytest.approx([0.6] * 3, rel=0.01)


@pytest.mark.parametrize("frequency", [0.25, 1.3])
def test_a_field_logger_at_4_hz(frequency):
    time = np.arange(0, 50, 0.25)
    values = np.round(1000 + 40 * ring(time, 12, frequency, 0.06, hold=8) + noise(time, 1))
    assert_close(finish(dynamics_of(time, values)), frequency, 0.06)


@pytest.mark.parametrize("other", [(3.4, 0.5), (1.7, 1.4), (5, 5), (1.12, 0.6)], ids=str)
def test_the_first_mode_is_found_beside_another(other):
    frequency, size = other
    values = ring(TIME, 3, 1, 0.03) + size * ring(TIME, 3, frequency, 0.02) + noise(TIME, 0.02)
    found = finish(dynamics_of(TIME, values))
    assert_close(found, 1, 0.03)
    assert len(found.pulls) == 1


@pytest.mark.parametrize("damping", [0.002, 0.01])
def test_the_beats_of_two_near_modes_are_one_pull(damping):
    values = ring(TIME, 0, 1, damping) + 0.7 * ring(TIME, 0, 1.15, damping) + noise(TIME, 0.01)
    found = finish(dynamics_of(TIME, values))
    assert len(found.pulls) == 1
    assert_close(found, 1, damping)


def test_a_higher_mode_can_be_asked_for():
    values = ring(TIME, 3, 0.5, 0.05) + ring(TIME, 3, 2, 0.02) + noise(TIME, 0.02)
    assert_close(finish(dynamics_of(TIME, values, lowest=1)), 2, 0.02)


def test_gaps_glitches_and_an_uneven_clock_do_no_harm():
    time = np.sort(TIME + noise(TIME, 0.006, 1))
    values = ring(time, 3, 1, 0.03) + noise(time, 0.02)
    values[[40, 300, 301, 302, 700]] = 25
    seen = ((time < 6) | (time > 8)) & (noise(time, 1, 2) < 0.7)
    found = finish(dynamics_of(time[seen], values[seen]))
    assert_close(found, 1, 0.03)
    assert len(found.pulls) == 1


def test_sway_in_gusts_is_measured_by_its_bandwidth():
    time = np.arange(0, 1200, 0.2)
    ratio = np.fft.rfftfreq(len(time), 0.2) / 0.4
    gusts = np.fft.rfft(noise(time, 1)) / (1 + 64 * ratio**2) ** (5 / 12)
    found = finish(dynamics_of(time, np.fft.irfft(gusts / (1 - ratio**2 + 2j * 0.06 * ratio))))
    assert found.method == "bandwidth"
    assert_close(found, 0.4, 0.06)


def test_a_steady_wave_has_a_frequency_but_no_damping():
    found = finish(dynamics_of(TIME, np.sin(5 * TIME) + noise(TIME, 0.1)))
    assert (found.frequency, found.damping) == (pytest.approx(5 / (2 * np.pi), rel=1e-3), None)


PEAKLESS = {
    "white noise": noise(TIME, 1),
    "a random walk": noise(TIME, 1).cumsum(),
    "a step": (TIME > 10) + noise(TIME, 0.02),
    "creep": np.exp(-TIME) + noise(TIME, 0.01),
    "a ramp": TIME,
    "zeros": 0 * TIME,
    "two cycles": np.sin(0.4 * TIME),
    "few samples": np.sin(np.arange(12.0)),
    "nothing": TIME[:0],
}


@pytest.mark.parametrize("name", PEAKLESS)
def test_a_record_without_a_peak_says_so(name):
    found = finish(dynamics_of(TIME[: len(PEAKLESS[name])], PEAKLESS[name]))
    assert (found.frequency, found.damping) == (None, None)
    assert found.note.startswith("no usable peak")


def test_the_pendulum(shared_data):
    path, parameters = shared_data / "motion" / "pendulum_opencv_lab1_data.txt", SwayParameters()
    report = finish(measuring(finish(read_recording(path, parameters)), parameters)).report()
    assert report["period_s"] == pytest.approx(1.65, rel=0.02)
    assert report["damping_ratio"] == pytest.approx(0.0033, rel=0.2)
    assert report["half_power_damping_ratio"] == pytest.approx(0.0068, rel=0.05)
    assert [signal["name"] for signal in report["signals"]] == ["column 2", "column 3"]
