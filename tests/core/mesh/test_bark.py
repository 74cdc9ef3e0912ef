import numpy as np
import pytest

from plantsim.core.base.arrays import owners, starts, unit
from plantsim.core.base.errors import PlantSimError
from plantsim.core.mesh.bark.meshing import mesh_bark
from plantsim.core.plant.skeleton import Skeleton


class Builder:
    def __init__(self):
        self.position, self.parent, self.radius, self.counts = [], [], [], []

    def branch(self, parent, points, radii):
        """Add a branch, and return its nodes."""
        first = len(self.parent)
        self.position += [np.asarray(point, float) for point in points]
        self.parent += [parent, *range(first, first + len(points) - 1)]
        self.radius += list(np.broadcast_to(radii, len(points)))
        self.counts.append(len(points))
        return range(first, first + len(points))

    def skeleton(self, is_wood=True):
        return Skeleton.of(self.position, self.parent, self.radius, starts(self.counts), is_wood)


def tree(seed=0, children=(12, 7, 4)):
    """A crooked 12 m tree with a flared foot."""
    random, builder = np.random.default_rng(seed), Builder()

    def grow(parent, start, heading, length, radius, depth):
        count = max(2, int(12 * length**0.5))
        headings = unit(heading + np.cumsum(random.normal(0, 0.05 + 0.04 * depth, (count, 3)), 0))
        points = start + np.cumsum(headings, 0) * length / count
        radii = np.linspace(radius, max(0.1 * radius, 0.002), count)
        if parent < 0:
            points -= points[0]
            radii *= 1 + 0.6 * np.exp(-points[:, 2] / 0.4)
        nodes = builder.branch(parent, points, radii)
        for at in random.integers(count // 4, count, (*children, 0)[depth]):
            aside = unit(np.cross(headings[at], random.normal(size=3)))
            onward = unit(aside + random.uniform(0.2, 1.6) * headings[at])
            thickness = max(radii[at] * random.uniform(0.3, 0.8), 0.002)
            grow(
                nodes[at],
                points[at],
                onward,
                length * random.uniform(0.25, 0.45),
                thickness,
                depth + 1,
            )

    grow(-1, np.zeros(3), np.array([0, 0, 1.0]), 12, 0.35, 0)
    return builder.skeleton()


def hostile(seed):
    """Any lengths, radii and angles; crowded nodes; lattice steps that double back; many roots."""
    random, builder = np.random.default_rng(seed), Builder()
    lattice, crowded, spread = seed % 3 == 0, seed % 4 == 1, random.uniform(0, 3)
    offset = random.choice([0, 30.0])
    for branch in range(random.integers(1, 60)):
        root = branch == 0 or random.random() < 0.05
        count = random.integers(1 + root, 6)
        steps = unit(random.normal(size=(count, 3)))
        steps *= np.maximum(0.3 * np.exp(spread * random.normal(size=(count, 1))), 2e-6).clip(0, 9)
        if lattice:
            steps = (
                0.25
                * np.eye(3)[random.integers(3, size=count)]
                * random.choice([-1, 1], (count, 1))
            )
        nodes = len(builder.parent)
        parent = -1 if root else random.integers(min(nodes, 3) if crowded else nodes)
        start = offset if root else builder.position[parent]
        radii = 0.05 * np.exp(spread * random.normal(size=count) * (seed % 2)).clip(0, 40)
        builder.branch(parent, start + np.cumsum(steps, 0), radii)
    return builder.skeleton()


def column(radii, height=4.0):
    builder = Builder()
    builder.branch(-1, np.linspace([0, 0, 0], [0, 0, height], len(radii)), radii)
    return builder


def fork(angle, radius):
    builder = column([0.2] * 9)
    heading = np.array([np.sin(np.radians(angle)), 0, np.cos(np.radians(angle))])
    builder.branch(4, [0, 0, 2] + np.linspace(0.5, 2.5, 5)[:, None] * heading, radius)
    return builder.skeleton()


def edges(surface):
    following = np.arange(1, len(surface.corners) + 1)
    following[surface.face_start[1:] - 1] = surface.face_start[:-1]
    return surface.corners.astype(np.int64), surface.corners[following].astype(np.int64), following


def components(count, a, b):
    label = np.arange(count)
    while (label[a] != label[b]).any():
        low = np.minimum(label[a], label[b])
        np.minimum.at(label, label[a], low)
        np.minimum.at(label, label[b], low)
        label = label[label[label]]
    return len(np.unique(label[label]))


def doubled_areas(surface, dtype=np.float64):
    a, b, c = surface.vertices.astype(dtype)[surface.triangles()[0].T]
    return np.cross(b - a, c - a)


def volume(surface):
    first = surface.vertices[surface.triangles()[0][:, 0]]
    return (first * doubled_areas(surface)).sum() / 6


def assert_sound(surface, skeleton, budget):
    count = len(surface.vertices)
    assert count <= budget
    assert np.array_equal(np.unique(surface.corners), np.arange(count))
    for values in (surface.vertices, surface.uv, surface.grain, surface.girth):
        assert np.isfinite(values).all()
    assert np.abs(doubled_areas(surface, np.float32)).max(axis=1).min() > 0
    assert surface.place.min() >= 0 and surface.place.max() <= len(skeleton) - 1
    assert skeleton.is_wood[surface.face_organ].all()


def assert_spheres(surface, pieces):
    """Closed, consistently wound, manifold at every edge and vertex, and without handles."""
    count = len(surface.vertices)
    a, b, following = edges(surface)
    keys = a * count + b
    order = np.argsort(keys)
    assert (a != b).all() and (np.diff(keys[order]) > 0).all()
    assert np.array_equal(keys[order], np.sort(b * count + a))
    opposite = order[np.searchsorted(keys[order], b * count + a)]
    assert components(len(a), np.arange(len(a)), following[opposite]) == count  # one fan a vertex
    found = components(count, a, b)
    assert found == pieces
    assert count - len(a) // 2 + len(surface.face_organ) == 2 * found


@pytest.fixture(scope="module")
def oak():
    return tree()


@pytest.mark.parametrize("budget", [2_500, 8_000, 60_000, 200_000])
def test_a_tree_is_one_closed_piece_that_uses_its_budget(oak, budget):
    surface = mesh_bark(oak, budget)
    assert_sound(surface, oak, budget)
    assert_spheres(surface, 1)
    assert volume(surface) > 0
    assert len(surface.vertices) > 0.85 * budget
    assert (np.diff(surface.face_start) == 4).mean() > 0.5


@pytest.mark.parametrize("seed", range(120))
def test_hostile_skeletons_stay_manifold(seed):
    skeleton = hostile(seed)
    for budget in (150, 600, 6_000):
        surface = mesh_bark(skeleton, budget)
        assert_sound(surface, skeleton, budget)
        assert_spheres(surface, (skeleton.parent < 0).sum())
        assert_sound(mesh_bark(skeleton, budget, welded=False), skeleton, budget)


def test_hundreds_of_children_at_one_node_are_all_welded():
    builder = column([0.02] * 3, 1.0)
    for heading in unit(np.random.default_rng(0).normal(size=(300, 3))):
        builder.branch(1, [[0, 0, 0.5] + 0.5 * heading], 0.02)
    skeleton = builder.skeleton()
    surface = mesh_bark(skeleton, 8_000)
    assert_sound(surface, skeleton, 8_000)
    assert_spheres(surface, 1)
    assert len(np.unique(surface.face_organ)) == 301


def test_a_stem_has_a_cylinders_volume():
    surface = mesh_bark(column([0.03] * 5).skeleton(), 5_000)
    assert volume(surface) == pytest.approx(np.pi * 0.03**2 * 4, rel=0.015)


def test_faces_look_away_from_the_skeleton(oak):
    surface = mesh_bark(oak, 60_000)
    away = (surface.vertices - oak.at(surface.place, oak.position))[surface.triangles()[0]].sum(1)
    doubled = doubled_areas(surface)
    area = np.linalg.norm(doubled, axis=1)
    assert area[(doubled * away).sum(axis=1) > 0].sum() > 0.985 * area.sum()


@pytest.mark.parametrize("angle", [25, 45, 90, 130])
@pytest.mark.parametrize("radius", [0.04, 0.1, 0.2])
def test_forks_have_no_creases(angle, radius):
    surface = mesh_bark(fork(angle, radius), 6_000)
    face = owners(surface.face_start)
    a, b, _ = edges(surface)
    normal = np.zeros((len(surface.face_organ), 3))
    np.add.at(normal, surface.triangles()[1], doubled_areas(surface))
    order = np.argsort(np.minimum(a, b) * len(a) + np.maximum(a, b)).reshape(-1, 2)
    near_fork = np.linalg.norm(surface.vertices[a[order[:, 0]]] - [0, 0, 2], axis=1) < 1.5
    one, other = unit(normal)[face[order[near_fork]].T]
    crotch = max(angle, 180 - angle)  # the turn that a plain union makes at one edge
    assert np.degrees(np.arccos((one * other).sum(axis=1).min())) < crotch / 2


def test_small_budgets_keep_the_silhouette_and_drop_the_thinnest(oak):
    every = mesh_bark(oak, 8_000)
    assert len(np.unique(every.face_organ)) >= 0.99 * oak.branches
    light = mesh_bark(oak, 2_500)
    kept = np.isin(np.arange(oak.branches), light.face_organ)
    assert not kept.all() and kept[oak.radius[oak.branch_start[:-1]] > 0.015].all()
    assert np.ptp(light.vertices, axis=0) == pytest.approx(np.ptp(every.vertices, axis=0), rel=0.08)
    assert volume(light) == pytest.approx(volume(mesh_bark(oak, 200_000)), rel=0.12)


def test_vertices_lie_at_their_place(oak):
    surface = mesh_bark(oak, 60_000)
    distance = np.linalg.norm(surface.vertices - oak.at(surface.place, oak.position), axis=1)
    assert np.quantile(distance / surface.girth, [0.05, 0.95]) == pytest.approx([1, 1], abs=0.6)


def test_uvs_are_metres_on_trunk_and_twig(oak):
    surface = mesh_bark(oak, 60_000)
    a, b, following = edges(surface)
    stretch = np.linalg.norm(surface.uv - surface.uv[following], axis=1) / np.linalg.norm(
        surface.vertices[a] - surface.vertices[b], axis=1
    )
    for wood in (surface.girth[a] > 0.1, surface.girth[a] < 0.005):
        assert np.quantile(stretch[wood], [0.1, 0.9]) == pytest.approx([1, 1], abs=0.13)


def test_a_flared_foot_is_sunk_and_buttressed_unless_it_is_a_palms():
    height = np.linspace(0, 6, 41)
    builder = column(0.3 + 0.2 * np.exp(-height / 0.3), 6)
    palm = mesh_bark(builder.skeleton(), 5_000).vertices
    builder.branch(30, [[1, 0, 5]], 0.1)
    flared = mesh_bark(builder.skeleton(), 5_000).vertices
    unevenness = [np.ptp(np.hypot(*v[abs(v[:, 2]) < 1e-4, :2].T)) for v in (flared, palm)]
    assert unevenness[0] > 0.3 > 0.15 > unevenness[1]
    assert -0.5 < flared[:, 2].min() < -0.1


def test_unwelded_tubes_hold_more_twigs(oak):
    welded, tubes = (mesh_bark(oak, 1_500, flag) for flag in (True, False))
    assert_sound(tubes, oak, 1_500)
    assert len(np.unique(tubes.face_organ)) > 1.3 * len(np.unique(welded.face_organ))


def test_only_woody_branches_get_bark():
    builder = column([0.1] * 3)
    stalk = builder.branch(1, [[1, 0, 2], [2, 0, 2]], 0.02)
    builder.branch(stalk[-1], [[2, 0, 3]], 0.02)
    surface = mesh_bark(builder.skeleton([True, False, True]), 1_000)
    assert set(surface.face_organ) == {0, 2}
    assert_spheres(surface, 2)
    assert not len(mesh_bark(builder.skeleton(False), 1_000).vertices)


def test_too_small_a_budget_is_refused(oak):
    with pytest.raises(PlantSimError, match="at least 16 vertices"):
        mesh_bark(oak, 10)


@pytest.mark.parametrize("angle", [30, 60, 90])
def test_each_grain_keeps_its_scale_over_a_collar(angle):
    surface = mesh_bark(fork(angle, 0.14), 6000)
    a, b, _ = edges(surface)
    step, share = surface.fork[:, :3], surface.fork[:, 3:]
    on_collar = step[a].any(axis=1) & step[b].any(axis=1)
    length = np.linalg.norm(surface.vertices[a] - surface.vertices[b], axis=1)
    for side in (0, 1):
        grain = surface.grain + (side - share) * step
        shown = on_collar & (abs(share[a, 0] - side) < 0.6)
        stretch = np.linalg.norm(grain[a] - grain[b], axis=1)[shown] / length[shown]
        assert shown.sum() > 100 and np.quantile(abs(stretch - 1), 0.9) < 0.2
