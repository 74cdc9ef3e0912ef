import numpy as np
import pytest

from plantsim.core.base.arrays import floats, ints, rotations, singles, unit
from plantsim.core.base.progress import finish
from plantsim.core.encode.game.rig import fit_rig
from plantsim.core.encode.gltf.morphs import Clip
from plantsim.core.plant.skeleton import Skeleton

LEVELS, FRAMES = 20, 121


def combs(stems, limbs):
    """Stems in a row with level limbs. Every stem and limb bends at a frequency of its own."""
    position, parent, start, keys = [], [], [0], []
    step = np.arange(LEVELS) / (LEVELS - 1)
    for stem in range(stems):
        foot = len(parent)
        position += [[0, 3 * stem, z] for z in step]
        parent += [-1, *range(foot, foot + LEVELS - 1)]
        start.append(len(parent))
        for limb in range(limbs):
            at = foot + LEVELS - 1 - 3 * limb
            position += [np.add(position[at], [0, (-1) ** limb * (0.05 + y), 0]) for y in step]
            parent += [at, *range(len(parent), len(parent) + LEVELS - 1)]
            start.append(len(parent))
    skeleton = Skeleton.of(position, parent, np.full(len(parent), 0.01), start)
    _, y, z = skeleton.position.T
    for branch in range(skeleton.branches):
        own = np.abs(y - y[start[branch]]) < 1.4
        bend = own * z**2 if skeleton.is_stem[branch] else (skeleton.branch == branch) * 1.0
        if not skeleton.is_stem[branch]:
            bend *= (y - y[parent[start[branch]]]) ** 2
        keys.append(0.05 * bend[:, None] * [1, 0, 0])
    times = np.linspace(0, 2 * np.pi, FRAMES)
    weights = 2 + np.sin(np.outer(times, 1 + np.arange(len(keys)) % 7) + np.arange(len(keys)))
    return skeleton, Clip(skeleton.position, singles(keys), weights)


def fitted(skeleton, clip, bones):
    every = ints(np.arange(len(skeleton)))
    rig = finish(fit_rig(skeleton, clip, floats(every), every, bones))
    bound = rig.bound(floats(every))
    found = np.stack([rig.offsets(time, clip.rest, bound) for time in np.linspace(0, 1, FRAMES)])
    true = np.einsum("fk,kvi->fvi", clip.weights, clip.keys)
    return rig, bound, found, np.sqrt(np.mean((found - true) ** 2) / (true.var(0).mean() + 1e-6))


@pytest.mark.parametrize(("stems", "limbs"), [(12, 0), (2, 5)])
def test_a_rig_is_bounded_improves_with_bones_and_keeps_roots_fixed(stems, limbs):
    skeleton, clip = combs(stems, limbs)
    errors = []
    for bones in (2, 8, 40):
        rig, bound, found, error = fitted(skeleton, clip, bones)
        errors.append(error)
        assert len(rig.bones.heads) <= bones and bound.joints.max() < len(rig.bones.heads)
        assert bound.weights.min() >= 0 and bound.weights.sum(axis=1) == pytest.approx(1)
        assert abs(found[:, skeleton.parent < 0]).max() < 1e-9
    assert errors[0] > errors[1] > errors[2] and errors[2] < 0.1


def test_bones_start_at_nodes_and_hang_from_the_bones_that_bear_them():
    skeleton, clip = combs(2, 5)
    bones = fitted(skeleton, clip, 13)[0].bones
    assert len(set(bones.bone[skeleton.branch_start[1:] - 1])) == 12  # each stem and limb
    for bone in range(1, 13):
        first = np.flatnonzero(bones.bone == bone)[0]
        assert bones.parent[bone] == bones.bone[skeleton.parent[first]] < bone
        assert (bones.heads[bone] == skeleton.position[skeleton.parent[first]]).all()


def test_poses_in_the_parents_frames_multiply_to_those_in_the_plants():
    skeleton, clip = combs(1, 5)
    rig = fitted(skeleton, clip._replace(keys=8 * clip.keys), 20)[0]
    quaternions, places = (each[7] for each in rig.in_parents())
    angles = 2 * np.arctan2(np.linalg.norm(quaternions[:, :3], axis=1), quaternions[:, 3])
    turn, head = rotations(unit(quaternions[:, :3]), angles), places.copy()
    for bone, parent in enumerate(rig.bones.parent[1:], 1):
        turn[bone], head[bone] = turn[parent] @ turn[bone], head[parent] + turn[parent] @ head[bone]
    assert turn == pytest.approx(
        rotations(unit(rig.turns[7]), np.linalg.norm(rig.turns[7], axis=1))
    )
    assert head == pytest.approx(rig.bones.heads + rig.shifts[7])


def test_a_pose_that_never_changes_is_kept():
    skeleton, clip = combs(2, 3)
    found = fitted(skeleton, clip._replace(weights=np.ones_like(clip.weights)), 8)[2]
    assert found[7] == pytest.approx(clip.keys.sum(axis=0), abs=1e-6)
