import numpy as np
import pytest

from plantsim.core.base.arrays import rotations
from plantsim.core.base.products import product
from plantsim.core.base.progress import finish
from plantsim.core.encode.basis import Probes, ProbeTrace, Quality, compress
from plantsim.core.encode.clips import clip_of
from plantsim.core.mesh.skin import REST, bind, skin
from plantsim.core.plant.skeleton import Skeleton

NODES, FRAMES = 900, 300
RANDOM = np.random.default_rng(0)
HEIGHT = np.linspace(0, 3, NODES)
SKELETON = Skeleton.of(
    np.outer(HEIGHT, [0, 0, 1]), np.arange(NODES) - 1, np.full(NODES, 0.01), [0, NODES]
)
PLACE = RANDOM.uniform(0, NODES - 1, 500)
BINDING = bind(SKELETON, SKELETON.at(PLACE, SKELETON.position) + 0.01, PLACE)


def compressed(poses, quality):
    def source(times, nodes):
        return (poses[int(time), nodes][None].astype(np.float32) - REST for time in times)

    times = np.arange(float(len(poses)))
    probes = Probes.among(SKELETON, np.arange(NODES))
    trace = probes.read(np.concatenate(list(source(times, probes.nodes))))
    blend = finish(compress(ProbeTrace(source, times, NODES, probes, trace), quality))
    return blend, np.abs(REST + np.tensordot(blend.weights, blend.shapes, 1) - poses).max()


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 7, 1030), (5, 8, 512), (0, 3, 4), (3, 0, 4)])
def test_product_is_the_matrix_product(shape):
    left, right = RANDOM.normal(size=shape[:2]), RANDOM.normal(size=shape[1:])
    np.testing.assert_allclose(product(left, right), left @ right, atol=1e-5)


def test_skinning_blends_the_two_nodes_transforms():
    pose = RANDOM.normal(size=(NODES, 3, 4))
    points = np.column_stack([BINDING.vertices, np.ones(len(PLACE))])
    expected = np.einsum("vij,vj->vi", SKELETON.at(PLACE, pose), points)
    np.testing.assert_allclose(skin(BINDING, pose), expected, atol=1e-5)
    assert np.array_equal(skin(BINDING, np.tile(REST, (NODES, 1, 1))), BINDING.vertices)


def test_a_motion_of_low_rank_is_recovered_with_that_many_keys():
    shapes = 0.01 * RANDOM.normal(size=(5, NODES, 3, 4))
    poses = REST + 0.02 + np.tensordot(RANDOM.normal(size=(FRAMES, 5)), shapes, 1)
    blend, error = compressed(poses, Quality(0.01, 1, 64))
    assert len(blend.shapes) == 6 and error < 1e-5


def test_keys_are_added_until_a_wide_swing_keeps_its_length():
    poses = np.zeros((FRAMES, NODES, 3, 4))
    poses[..., :3] = rotations([0, 1, 0], 0.4 * np.sin(np.arange(FRAMES) / 9))[:, None]
    loose, strict = (compressed(poses, Quality(0.3, stretch, 64))[0] for stretch in (1, 0.01))
    assert (len(loose.shapes), len(strict.shapes)) == (2, 3)


def test_a_still_pose_needs_one_key():
    blend, error = compressed(np.tile(REST + 0.1, (20, NODES, 1, 1)), Quality(0.1, 1, 64))
    assert len(blend.shapes) == 1 and error < 1e-5


@pytest.mark.parametrize("rank", [0, 4])
def test_a_clip_has_a_key_for_the_mean_and_one_for_each_way_that_its_mesh_moves(rank):
    def play(frames, vertices, take):
        for frame in frames:
            take(meshes[frame, vertices].astype(np.float32))
        yield from ()

    rest = RANDOM.normal(size=(3000, 3))
    moves = np.tensordot(RANDOM.normal(size=(FRAMES, rank)), RANDOM.normal(size=(rank, 3000, 3)), 1)
    meshes = rest + 0.3 + 0.1 * moves
    clip = finish(clip_of(play, FRAMES, rest, np.arange(0, 300, 3), 0.03))
    assert len(clip.keys) == 1 + rank
    np.testing.assert_allclose(clip.rest + clip.offsets(clip.weights), meshes, atol=1e-4)


def test_a_clip_keeps_its_tolerance_on_vertices_that_were_not_followed():
    def play(frames, vertices, take):
        for frame in frames:
            take(meshes[frame, vertices].astype(np.float32))
        yield from ()

    random, ways = np.random.default_rng(0), 150
    rest, strength = random.normal(size=(3000, 3)), np.arange(1, ways + 1) ** -1.3
    weights = random.normal(size=(400, ways)) * strength
    moves = np.tensordot(weights, random.normal(size=(ways, 3000, 3)), 1)
    meshes = rest + 2 + moves
    clip = finish(clip_of(play, len(meshes), rest, np.arange(0), 0.05))
    error = clip.rest + clip.offsets(clip.weights) - meshes
    assert np.linalg.norm(error) < 1.5 * 0.05 * np.linalg.norm(moves - moves.mean(axis=0))
