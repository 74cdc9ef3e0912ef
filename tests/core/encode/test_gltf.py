import json
import struct
import zlib

import numpy as np
import pytest

from plantsim.core.base.arrays import floats, ints, rotations, singles
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.encode.gltf.glb import Glb
from plantsim.core.encode.gltf.morphs import Clip, fit_morphs, motion_error
from plantsim.core.encode.gltf.parts import (
    Anchors,
    Look,
    Points,
    Triangles,
    eight_bits,
    scattered,
    shoot_part,
)
from plantsim.core.encode.gltf.tiles import seamless

WHITE = Look("White", np.ones((1, 1, 4), np.float32))


def stems(count=12, levels=40, frames=60):
    """Stems in a row, each bending at its own frequency."""
    stem, height = np.divmod(np.arange(count * levels), levels)
    height = height / (levels - 1)
    rest = floats(np.column_stack([0 * stem, 0.3 * stem, height]))
    keys = np.zeros((count, len(rest), 3), np.float32)
    keys[stem, np.arange(len(rest)), 0] = 0.1 * height**2 / (1 + stem)
    weights = 0.5 + np.sin(2 * np.pi * np.outer(np.arange(frames) / frames, 1 + np.arange(count)))
    return Clip(rest, keys, weights), Points(ints(range(len(rest))), singles(0 * rest))


def played(motion, clip, points):
    everything = ints(range(len(points.source)))
    found = motion.offsets(np.arange(len(clip.weights)), everything)
    true = np.einsum("fk,kvi->fvi", clip.weights, clip.keys)
    return found, np.sqrt(np.mean((found - true) ** 2) / true.var(axis=0).mean())


def flat_mesh(positions, corners, colour=1.0):
    count = len(positions)
    normals = singles(np.tile([0, 0, 1], (count, 1)))
    uv, slot = np.zeros((len(corners), 3, 2), np.float32), ints([0] * len(corners))
    return Triangles(
        singles(positions), normals, singles(np.full((count, 3), colour)), ints(corners), uv, slot
    )


@pytest.mark.parametrize(("tolerance", "targets"), [(0.001, 13), (0.3, 6)])
def test_morphs_are_the_fewest_within_the_tolerance(tolerance, targets):
    clip, points = stems()  # Stem k holds 1/k² of the power: five leave 0.25, four leave 0.30.
    morphs = finish(fit_morphs(clip, points, tolerance, 10))
    error = played(morphs, clip, points)[1]
    assert len(morphs.targets) == targets
    assert error <= tolerance
    assert morphs.weights.min() >= 0 and morphs.weights.max() <= 1
    reported = motion_error(clip, points, morphs.offsets, ints(range(len(points.source))))
    assert reported == pytest.approx(error, rel=0.1, abs=1e-5)


def test_morphs_keep_to_their_budget_or_refuse():
    clip, points = stems()
    assert 0.025e6 < finish(fit_morphs(clip, points, 0.001, 0.03)).targets.nbytes <= 0.03e6
    with pytest.raises(PlantSimError, match="morph_megabytes"):
        finish(fit_morphs(clip, points, 0.001, 0.01))


def test_a_pose_that_never_changes_is_kept():
    clip, points = stems()
    held = clip._replace(weights=np.ones_like(clip.weights))
    everything, true = ints(range(len(clip.rest))), held.keys.sum(axis=0)
    assert finish(fit_morphs(held, points, 0.1, 10)).offsets([7], everything)[0] == pytest.approx(
        true, abs=1e-6
    )


def test_shoots_turn_with_their_anchors():
    leaf = flat_mesh([[0, 0, 0], [0.2, 0, 0.1], [0.2, 0.1, 0]], [[0, 1, 2]], 0.5)
    arms = np.array([[0, 0, 0], [0.05, 0, 0], [0, 0.05, 0]])
    plant = flat_mesh(np.vstack([arms, arms + 1]), np.zeros((0, 3)), 0.5)
    anchors = Anchors(ints([0, 3]), ints([0, 0]), floats([1, 2]))
    (part,) = scattered([[shoot_part(leaf, np.array([True]), WHITE)]], anchors, plant)
    turn = rotations([0.6, 0, 0.8], 1.0)
    posed = Points.of([part]).posed(plant.positions @ turn.T)
    assert posed == pytest.approx(
        np.vstack([leaf.positions, 2 * leaf.positions + 1]) @ turn.T, abs=1e-6
    )
    assert part.colour == pytest.approx(0.25)
    assert part.triangles.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_tile_has_no_step_where_it_repeats():
    ramp = singles(np.add.outer(np.arange(110), np.arange(110))[..., None])
    tile = seamless(ramp, 100)
    assert tile.shape == (100, 100, 1)
    assert tile[0] - tile[-1] == pytest.approx(1, abs=1e-4)
    assert tile[:, 0] - tile[:, -1] == pytest.approx(1, abs=1e-4)


def test_the_container_holds_aligned_arrays_and_images(tmp_path):
    glb, pixels = Glb(), np.random.default_rng(0).integers(256, size=(3, 5, 3))
    glb.image("Noise", pixels.astype(np.uint8))
    glb.accessor(singles([[1, 2, 3], [0, 5, 1]]), bounds=True)
    glb.write(tmp_path / "a.glb")
    data = (tmp_path / "a.glb").read_bytes()
    magic, _, total, length = struct.unpack_from("<4sIII", data)
    document, buffer = json.loads(data[20 : 20 + length]), data[28 + length :]
    assert (magic, total) == (b"glTF", len(data))
    assert document["accessors"][0]["max"] == [1, 5, 3]
    start = document["bufferViews"][1]["byteOffset"]
    assert start % 4 == 0 and np.frombuffer(buffer, "<f4", 6, start).tolist() == [1, 2, 3, 0, 5, 1]
    lines = np.frombuffer(zlib.decompress(buffer[buffer.index(b"IDAT") + 4 :]), np.uint8)
    assert np.array_equal(lines.reshape(3, 16)[:, 1:].cumsum(axis=0) % 256, pixels.reshape(3, 15))


def test_colours_become_srgb_within_a_step_and_rows_start_at_the_top():
    linear = np.linspace(0, 1, 4000) ** 3
    pixels = singles(np.tile(linear[:, None, None], (1, 1, 4)))
    true = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    found = eight_bits(pixels, np.ones(3), has_alpha=True)[::-1, 0]
    assert np.abs(found[:, 1] - 255 * true).max() < 1
    assert np.abs(found[:, 3] - 255 * linear).max() < 0.501
