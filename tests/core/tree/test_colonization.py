import numpy as np
import pytest
from scipy.spatial import cKDTree

from plantsim.core.base.attachments import Geometry
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.randomness import key
from plantsim.core.collide.wood import FORK_RADII, crossing
from plantsim.core.grow.colonization.growth import NodeGraph, Rules, colonize
from plantsim.core.grow.colonization.points import in_shape, in_voxels, spacing_of
from plantsim.core.plant.nodes import pruned, skeleton_of
from plantsim.core.plant.skeleton import Skeleton
from plantsim.core.plant.subtrees import path_sum, subtree_sum
from plantsim.core.spatial.voxels import Voxels, interior, occupied

RULES = Rules(step=0.1, influence=3.0, kill=0.15, angle=0.8)


def grown(points, rules=RULES, blocked=None, most=20_000):
    seedling = NodeGraph.seedling(np.zeros(3))
    return colonize(seedling, points, rules, blocked or Voxels.none(), key(0, "test"), most)


def cloud(count=1500):
    return np.random.default_rng(0).uniform([-1, -1, 1], [1, 1, 3], (count, 3))


def torus(major=2.0, minor=0.7, steps=48):
    u, v = np.meshgrid(*[np.arange(steps) * 2 * np.pi / steps] * 2, indexing="ij")
    out = major + minor * np.cos(v)
    vertices = np.stack([out * np.cos(u), out * np.sin(u), minor * np.sin(v)], axis=2)
    a = np.arange(steps**2).reshape(steps, steps)
    b, d = np.roll(a, -1, 0), np.roll(a, -1, 1)
    c = np.roll(b, -1, 1)
    return vertices.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3)


def volume(solid):
    return solid.filled.sum() * solid.cell**3


def lineage(parent, node):
    return [node, *lineage(parent, parent[node])] if node >= 0 else []


def test_wood_reaches_the_points_in_equal_steps():
    points = cloud()
    wood = grown(points)
    assert (cKDTree(wood.position).query(points)[0] < RULES.kill).mean() > 0.97
    assert (wood.parent < np.arange(len(wood.parent))).all()
    steps = np.linalg.norm(wood.position[1:] - wood.position[wood.parent[1:]], axis=1)
    assert steps == pytest.approx(RULES.step)


@pytest.mark.parametrize("angle", [0.4, 1.2])
def test_side_branches_leave_at_the_angle_asked(angle):
    wood = grown(cloud(), RULES._replace(angle=angle))
    first = np.unique(wood.axis)[1:]
    cosine = (wood.heading[first] * wood.heading[wood.parent[first]]).sum(axis=1)
    assert np.arccos(cosine).mean() == pytest.approx(angle, rel=0.03)


def test_path_weight_shortens_the_paths_from_the_root():
    def detour(path_weight):
        wood = grown(cloud(), RULES._replace(path_weight=path_weight))
        return wood.path.sum() / np.linalg.norm(wood.position, axis=1).sum()

    assert detour(0.8) < detour(0.0)


def test_growth_stops_at_its_limit_and_ignores_what_is_out_of_reach():
    assert len(grown(cloud(), most=50).parent) == 50
    assert len(grown(cloud() + 100).parent) == 1


def test_wood_finds_its_way_round_a_block(box):
    blocked = occupied(box([-0.2, -0.2, 0.8], [0.3, 0.3, 1.2]), np.full(3, -2.0), np.full(3, 3.0))
    wood = grown(np.array([[0, 0, 2.5]]), blocked=blocked)
    assert not blocked.contains(wood.position).any()
    assert np.linalg.norm(wood.position[-1] - [0, 0, 2.5]) < RULES.kill


@pytest.mark.parametrize("fault", ["none", "mixed normals", "split vertices"])
def test_the_inside_of_a_torus(fault):
    vertices, triangles = torus()
    if fault == "mixed normals":
        triangles[::3] = triangles[::3, ::-1]
    if fault == "split vertices":
        vertices, triangles = vertices[triangles.ravel()], np.arange(triangles.size).reshape(-1, 3)
    solid = interior(Geometry.of("Torus", vertices, triangles))
    assert volume(solid) == pytest.approx(2 * np.pi**2 * 2 * 0.7**2, rel=0.02)
    x, y, z = in_voxels(solid, 2000, 0).T
    assert np.hypot(np.hypot(x, y) - 2, z).max() < 0.7 + solid.cell


def test_overlapping_shells_make_one_solid(box):
    a, b = box([0, 0, 0], [2, 2, 2]), box([1, 1, 1], [3, 3, 3])
    both = Geometry.of("Two", np.r_[a.vertices, b.vertices], np.r_[a.triangles, b.triangles + 8])
    assert volume(interior(both)) == pytest.approx(15, rel=0.02)


def test_an_open_mesh_has_no_inside(box):
    cube = box([0, 0, 0], [1, 1, 1])
    with pytest.raises(PlantSimError, match="'Cup' is not closed: 4 edges"):
        interior(Geometry.of("Cup", cube.vertices, cube.triangles[2:]))


def test_a_huge_open_wall_blocks_without_a_gap():
    wall = Geometry.of("Wall", [[0.3, -1e3, -1e3], [0.3, 1e3, -1e3], [0.3, 0, 1e3]], [[0, 1, 2]])
    blocked = occupied(wall, np.full(3, -1.0), np.ones(3))
    assert (blocked.filled.sum(axis=0) == 1).all()


@pytest.mark.parametrize("margin", [0.1, 1000])
def test_widening_covers_its_margin_in_bounded_memory(box, margin):
    wide = interior(box([0, 0, 0], [1, 1, 1])).widened(margin)
    assert wide.contains(np.array([[-0.99 * margin, 0.5, 0.99 + margin]])).all()
    assert not wide.contains(np.array([[-1.3 * margin, 0.5, 0.5]])).any()
    assert wide.filled.size < 2e6


def test_points_fill_a_cone_evenly():
    points = in_shape(np.array([1.0, 0.0]), 20_000, 0.0, 0)
    assert points.mean(axis=0) == pytest.approx([0, 0, 0.25], abs=0.01)
    assert spacing_of(points) == pytest.approx((np.pi / 3 / 20_000) ** (1 / 3), rel=0.2)


def test_sums_over_the_tree_match_brute_force():
    parent = grown(cloud(40)).parent
    values = np.random.default_rng(1).random(len(parent))
    bears = np.zeros((len(parent), len(parent)))
    for node in range(len(parent)):
        bears[lineage(parent, node), node] = 1
    assert subtree_sum(parent, values) == pytest.approx(bears @ values)
    assert path_sum(parent, values) == pytest.approx(bears.T @ values)


def test_the_thickest_child_continues_each_branch():
    wood = grown(cloud())
    skeleton = skeleton_of(wood.position, wood.parent, subtree_sum(wood.parent, wood.path + 1))
    first = skeleton.branch_start[1:-1]
    bearer = skeleton.parent[first]
    assert (skeleton.parent[bearer + 1] == bearer).all()
    assert (skeleton.radius[bearer + 1] >= skeleton.radius[first]).all()


def test_of_two_crossing_stems_the_thinner_is_cut_where_they_meet():
    rise = np.linspace(0, 1, 11)[:, None]
    position = np.r_[rise * [2, 0, 2] - [1, 0, 0], rise * [-2, 0, 2] + [0.9, 0, 0]]
    parent = np.r_[np.arange(-1, 10), -1, np.arange(11, 21)]
    skeleton = Skeleton.of(position, parent, np.repeat([0.01, 0.02], 11), [0, 11, 22])
    rest, _ = pruned(skeleton, crossing(position, skeleton.below, skeleton.radius))
    assert rest.branch_start.tolist() == [0, 5, 16]


def test_no_wood_of_a_tree_passes_through_other_wood(grow):
    skeleton = grow("poplar", height=9, leaves=False, root_flare=0).skeleton
    place = np.arange(1, 12 * len(skeleton) - 11) / 12
    node = np.ceil(place).astype(int)
    points, radius = skeleton.at(place, skeleton.position), skeleton.radius[node]
    a, b = cKDTree(points).query_pairs(0.05, output_type="ndarray").T
    inside = np.linalg.norm(points[a] - points[b], axis=1) < radius[a] + radius[b]
    path = path_sum(skeleton.parent, skeleton.segment_length)
    for i, j in set(zip(node[a[inside]], node[b[inside]], strict=True)):
        fork = max(set(lineage(skeleton.parent, i)) & set(lineage(skeleton.parent, j)))
        between = np.maximum(path[skeleton.below[[i, j]]] - path[fork], 0).sum()
        assert between <= FORK_RADII * skeleton.radius[[i, j]].sum()
