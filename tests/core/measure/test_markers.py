import numpy as np
import pytest
from scipy import ndimage

from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.measure.blobs import _patches
from plantsim.core.measure.deflection import deflections
from plantsim.core.measure.markers import Film, tracking
from plantsim.core.measure.measurement import measuring
from plantsim.core.measure.parameters import SwayParameters
from plantsim.core.measure.recording import Track

WIDTH, HEIGHT = 128, 106
TIME = np.arange(150) / 15
ROW, COLUMN = np.mgrid[:HEIGHT, :WIDTH] + 0.5
LEAVES = np.random.default_rng(0).uniform(0.4, 1, (HEIGHT, WIDTH, 1)) * (0.25, 0.5, 0.1)
BACKDROP = np.where(ROW[..., None] < 30, (0.45, 0.65, 0.95), LEAVES)


def ring(frequency, damping):
    return np.exp(-damping * 2 * np.pi * frequency * TIME) * np.cos(2 * np.pi * frequency * TIME)


def chain():
    """(3, times, 2) a foot, a stem that sways at 0.7 Hz, and on it a twig at 1.9 Hz."""
    stem = 0.25 * ring(0.7, 0.04)
    twig = stem + 0.7 + 0.2 * ring(1.9, 0.02)
    steps = [np.tile((50, 95), (len(TIME), 1))]
    steps += [length * np.c_[np.sin(a), -np.cos(a)] for length, a in ((45, stem), (32, twig))]
    return np.cumsum(steps, axis=0)


def disc(centre):
    return np.clip(4 - np.hypot(COLUMN - centre[0], ROW - centre[1]), 0, 1)


def film(paths, paint=(0.9, 0.15, 0.1), hidden=(), depth=None):
    def colour(index):
        frame = BACKDROP
        for number, path in enumerate(paths):
            if (number, index) not in hidden:
                frame = frame + disc(path[index])[..., None] * (paint - frame)
        return (frame * (0.9 + 0.1 * np.sin(index))).astype(np.float32)

    return Film("tree.mp4", np.arange(len(TIME)), 15, (WIDTH, HEIGHT), colour, depth)


def tracked(source, **given):
    return finish(tracking(source, SwayParameters(**given)))


def test_patches_are_those_that_scipy_labels():
    mask = np.random.default_rng(1).random((60, 80)) < 0.4
    row, column = np.nonzero(mask)
    theirs, count = ndimage.label(mask, np.ones((3, 3)))
    ours = _patches(row * 82 + column, 82)
    assert len(set(ours)) == len(set(zip(ours, theirs[mask], strict=True))) == count


def test_markers_are_followed_through_occlusions_and_branches_told_apart():
    paths = chain()
    hidden = {(2, i) for i in range(20, 29)} | {(1, i) for i in (0, 1, *range(25, 33))}
    recording = tracked(film(paths, hidden=hidden))
    for track, number in zip(recording.tracks, (1, 2, 0), strict=True):  # the still one is last
        gaps = np.isnan(track.values[:, 0])
        assert set(np.flatnonzero(gaps)) == {index for n, index in hidden if n == number}
        assert np.abs(track.values - paths[number])[~gaps].max() < 0.25
    signals = {s.name: s.dynamics for s in finish(measuring(recording, SwayParameters())).signals}
    for name, truth in {
        "marker 1": (0.7, 0.04),
        "marker 1 on marker 3": (0.7, 0.04),
        "marker 2 on marker 1": (1.9, 0.02),
    }.items():
        assert signals[name].frequency == pytest.approx(truth[0], rel=0.01)
        assert signals[name].damping == pytest.approx(truth[1], rel=0.1)
    assert signals["marker 3"].frequency is None  # though the light flickers
    twig = signals["marker 2 on marker 1"].pulls[0]
    assert twig.strength == pytest.approx(np.degrees(0.2), rel=0.1)


@pytest.mark.parametrize(
    ("paint", "name"),
    [
        ((1, 0.9, 0.1), "auto"),
        ((0.1, 0.1, 0.9), "auto"),
        ((1, 1, 1), "white"),
        ((0.8, 0.3, 0.7), "#FF00FF"),
    ],
)
def test_other_colours(paint, name):
    path = chain()[1]
    (track,) = tracked(film([path], paint), marker_colour=name).tracks
    assert np.abs(track.values - path).max() < 0.4


def test_depth_lifts_a_sway_that_the_picture_hardly_shows():
    truth = np.c_[np.full(len(TIME), 0.3), np.full(len(TIME), 0.2), 3 + 0.2 * ring(0.8, 0.05)]
    path = truth[:, :2] / truth[:, 2:] * (90, 95) + (60.5, 50.5)

    def depth(index):
        frame = np.where(disc(path[index]) > 0.5, np.rint(1000 * truth[index, 2]), 8000)
        return np.where(np.random.default_rng(index).random(frame.shape) < 0.2, 0, frame)

    camera = {"focal_x": 90, "focal_y": 95, "centre_x": 60, "centre_y": 50}
    (track,) = tracked(film([path], depth=depth), **camera).tracks
    assert track.unit == "m" and np.abs(track.values - truth).max() < 0.008
    with pytest.raises(PlantSimError, match="--focal-x"):
        tracked(film([path], depth=depth))
    with pytest.raises(PlantSimError, match="register them"):
        tracked(film([path], depth=lambda index: np.ones((50, 90))))


@pytest.mark.parametrize(
    ("name", "complaint"), [("magenta", "shows no magenta markers"), ("reddish", "must be auto")]
)
def test_a_wrong_colour_is_refused(name, complaint):
    with pytest.raises(PlantSimError, match=complaint):
        tracked(film(chain()), marker_colour=name)


def test_deflection_in_space_leaves_out_the_parents_turn():
    lean, bend = 0.3 * ring(0.5, 0.03), 0.1 * ring(2, 0.01)
    stem = np.c_[np.sin(lean), 0 * lean, np.cos(lean)]
    twig = np.cos(0.8 + bend)[:, None] * stem + np.sin(0.8 + bend)[:, None] * (0, 1, 0)
    places = {"foot": 0 * stem, "fork": 2 * stem, "tip": 2 * stem + twig}
    points = [Track(name, "m", TIME, values) for name, values in places.items()]
    for parents in ("", "tip:fork, 2:1"):
        angles = deflections(points, parents)
        assert [angle.name for angle in angles] == ["fork on foot", "tip on fork"]
        for angle, truth in zip(angles, (lean, bend), strict=True):
            swing = np.abs(np.diff(angle.values[:, 0]))
            assert swing == pytest.approx(np.degrees(np.abs(np.diff(truth))), abs=1e-6)
    for parents, complaint in (("2:3,3:2", "itself"), ("4:1", "no point '4'"), ("2", "pairs")):
        with pytest.raises(PlantSimError, match=complaint):
            deflections(points, parents)
