"""Growing on, keyframed seasons and time-lapses."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import edits
from mathutils import Matrix
from mathutils.kdtree import KDTree

YOUNG = {"height": 0, "age": 8, "detail": 12_000, "resolve": False}


def drawn(tree, **properties):
    """The evaluated mesh's vertices on faces, the instances' matrices, and the first one's mesh."""
    for name, value in properties.items():
        tree[name] = value
    tree.update_tag()
    graph = bpy.context.evaluated_depsgraph_get()
    data = tree.evaluated_get(graph).data
    corners = meshes.read(data, ".corner_vert") if data.loops else []
    wood = meshes.positions(data, tree.matrix_world)[np.unique(corners).astype(int)]
    matrices, first = [], None
    for each in graph.object_instances:
        if each.is_instance and each.parent.original == tree:
            matrices.append(np.array(each.matrix_world))
            if first is None:
                first = [meshes.read(each.object.data, name) for name in ("position", "colour")]
    return wood, np.array(matrices).reshape(-1, 4, 4), first


def gaps(points, among):
    tree = KDTree(len(among))
    for index, point in enumerate(among.tolist()):
        tree.insert(point, index)
    tree.balance()
    return np.array([tree.find(point)[2] for point in points.tolist()])


def test_growing_on_equals_growing_longer_and_keeps_the_wind():
    tree = api.add_tree("birch", wind=4, loop=24, **YOUNG)
    api.grow(tree, 3)
    longer = api.add_tree("birch", **YOUNG | {"age": 11})
    assert np.array_equal(meshes.positions(tree.data), meshes.positions(longer.data))
    assert api.report(tree)["age_years"] == 11 and "Wind" in tree.modifiers


def test_trees_that_grow_together_share_a_crown_and_regrow_alike():
    pair = [api.add_tree("maple", location=(x, 0, 0), **YOUNG | {"age": 2}) for x in (0, 2)]
    api.grow(pair, 14)
    left, right = (meshes.positions(each.data, each.matrix_world) for each in pair)
    assert (left[:, 0] > 1.5).mean() < 0.05 and (right[:, 0] < 0.5).mean() < 0.05
    assert left[:, 0].min() < -2 and right[:, 0].max() > 4
    bpy.data.objects.remove(pair[1])
    api.regrow(pair[0], discard_edits=True)
    assert np.array_equal(meshes.positions(pair[0].data), left)


def test_growing_asks_before_it_discards_edits_and_refuses_wheat():
    tree = api.add_tree("birch", **YOUNG)
    tree.data.vertices[0].co.x += 1
    with pytest.raises(api.PlantSimError, match="edits to its mesh"):
        api.grow(tree, 1)
    with pytest.raises(api.PlantSimError, match="not a grown tree"):
        api.grow(api.add_wheat(rows=1, columns=1), 1)
    with pytest.raises(api.PlantSimError, match="no past"):
        api.add_timelapse(api.add_tree("spruce", **YOUNG))


@pytest.mark.parametrize("grown_in", [0.55, 1])
def test_a_keyframed_season_shows_the_tree_that_is_grown_in_it(grown_in):
    tree = api.add_tree("apple", season=grown_in, **YOUNG)
    api.regrow(tree, autumn_colour=(0.6, 0.1, 0.02))
    for season in (0.05, 0.3, 0.75):
        other = api.add_tree("apple", season=season, autumn_colour=(0.6, 0.1, 0.02), **YOUNG)
        (_, matrices, shoot), (_, wanted, wanted_shoot) = drawn(tree, season=season), drawn(other)
        assert np.array_equal(matrices, wanted)
        assert np.abs(shoot[0] - wanted_shoot[0]).max() < 1e-5
        assert np.abs(shoot[1] - wanted_shoot[1]).mean() < 0.003
    assert not edits.hand_edits(tree)


def test_leaves_fall_drift_downwind_and_lie_still(tmp_path):
    tree = api.add_tree("maple", wind=5, wind_direction=90, loop=24, **YOUNG)
    count = len(drawn(tree)[1])
    falling = drawn(tree, season=0.9)[1][:, :3, 3]
    assert len(falling) > 1.5 * count
    places = []
    for frame in (1, 9):
        bpy.context.scene.frame_set(frame)
        everything = drawn(tree, season=1.0)[1][:, :3, 3]
        places.append(everything[everything[:, 2] < 0.06])
    assert len(places[0]) == len(everything) - count and np.array_equal(*places)
    assert places[0][:, 1].mean() > 0.5 > abs(places[0][:, 0].mean())
    with pytest.raises(api.PlantSimError, match="another season"):
        api.export_gltf(tree, tmp_path / "a.glb")


def test_a_copy_has_a_season_of_its_own_and_a_regrow_leaves_no_shoots_behind():
    tree = api.add_tree("maple", **YOUNG)
    copy = tree.copy()
    bpy.context.collection.objects.link(copy)
    summer = drawn(tree)[2][0]
    assert len(drawn(copy, season=0.99)[1]) > len(drawn(tree)[1])
    assert np.array_equal(drawn(tree)[2][0], summer)
    before = len(bpy.data.collections), len(bpy.data.objects)
    api.regrow(tree, season=0.8)
    assert tree["season"] == 0.8 and (len(bpy.data.collections), len(bpy.data.objects)) == before


def test_the_shown_season_follows_the_season_while_the_leaves_are_off():
    tree = api.add_tree("maple", **YOUNG)
    for changes in ({"leaves": False}, {"season": 0.8}, {"leaves": True, "season": 0}):
        api.regrow(tree, **changes)
        assert tree["season"] == api.parameters(tree)["season"]


def test_a_time_lapse_shows_the_tree_as_it_was_and_ends_on_the_tree():
    tree = api.add_tree("oak", **YOUNG | {"age": 14, "detail": 40_000})
    wood, shoots, _ = drawn(tree)
    api.add_timelapse(tree)
    assert tree["age"] == 14 and not edits.hand_edits(tree)
    assert np.array_equal(drawn(tree)[0], wood)
    nearly = drawn(tree, age=13.99)
    assert np.quantile(gaps(wood, nearly[0]), 0.99) < 0.01
    assert leafage(nearly[1]) == pytest.approx(leafage(shoots), rel=0.03)
    for age in (4, 9):
        then = api.add_tree("oak", **YOUNG | {"age": age})
        shown, leaves, _ = drawn(tree, age=age)
        height = api.report(then)["height_m"]
        assert shown[:, 2].max() == pytest.approx(height, rel=0.12)
        assert np.median(gaps(drawn(then)[0], shown)) < 0.02 * height and len(leaves)


def leafage(matrices):
    return float((np.linalg.norm(matrices[:, :3, 0], axis=1) ** 2).sum())


def test_nothing_pops_and_a_sapling_sways_on_its_foot():
    tree = api.add_tree("birch", wind=8, loop=24, **YOUNG | {"age": 12})
    tree.data.transform(Matrix.Rotation(1, 4, "Z"))
    api.add_timelapse(tree)
    steps = [drawn(tree, age=age)[:2] for age in np.arange(5, 7.01, 0.05).tolist()]
    tops, leaves = np.array([(wood[:, 2].max(), leafage(each)) for wood, each in steps]).T
    assert np.abs(np.diff(tops)).max() < 0.12 and tops[-1] > tops[0] + 0.5
    assert np.abs(np.diff(np.log(leaves))).max() < 0.1
    bpy.context.scene.frame_set(9)
    travel = np.linalg.norm(drawn(tree)[0] - steps[-1][0], axis=1)
    height = steps[-1][0][:, 2]
    assert travel[height < 0.1].max() < 0.002 < travel[height > 2].mean()


def test_a_time_lapse_follows_pruning_and_growing_on_and_stays_out_of_a_simulation():
    bpy.context.scene.frame_end = 3
    tree = api.add_tree("birch", **YOUNG)
    api.add_timelapse(tree)
    api.grow(tree, 2)
    assert tree["age"] == 10 and len([o for o in bpy.data.objects if "Shed" in o.name]) == 1
    api.prune(tree, height=3)
    assert drawn(tree, age=9.5)[0][:, 2].max() < 3.6
    assert tree.modifiers.keys()[-2:] == ["Foliage", "Bark Relief"]
    (body,) = api.simulate(tree).objects
    assert "Growth" not in body.modifiers
