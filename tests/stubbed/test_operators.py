import math
import time
from types import SimpleNamespace

import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import Progress
from plantsim.core.grow.tree.species import load_species
from plantsim.core.pipeline.recipe import TreeRecipe, WheatRecipe

TICK = SimpleNamespace(type="TIMER", value="NOTHING")
ESCAPE = SimpleNamespace(type="ESC", value="PRESS")
CLICK = SimpleNamespace(type="LEFTMOUSE", value="PRESS")


@pytest.fixture
def regrown(bpy, monkeypatch):
    """Replaces regrowing by a job of three slow steps. Lists what each finished one was asked."""
    from plantsim.operators import job
    from plantsim.plantsim_addon.growing import plants

    finished = []

    def regrowing(plant, recipe, **options):
        for step in range(3):
            time.sleep(0.002)
            yield Progress("Growing", step / 3)
        if recipe.seed == 13:
            raise PlantSimError("that cannot grow")
        finished.append((recipe, options))

    monkeypatch.setattr(job, "_LONGEST_SLICE", 0.001)
    monkeypatch.setattr(plants, "regrowing", regrowing)
    return finished


def run_out(operator, context):
    while (outcome := operator.modal(context, TICK)) == {"RUNNING_MODAL"}:
        pass
    return outcome


def test_plant_operators_need_a_plant_and_object_mode(bpy, select_plant):
    needy = [bpy.registered[f"plantsim.{name}"] for name in ("regrow", "add_wind", "clear_wind")]
    assert not any(cls.poll(bpy.context) for cls in needy)
    select_plant(WheatRecipe())
    assert all(cls.poll(bpy.context) for cls in needy)
    bpy.context.mode = "EDIT_MESH"
    assert not any(cls.poll(bpy.context) for cls in needy)


def test_a_job_shows_progress_and_lets_other_input_through(bpy, select_plant, regrown, draw):
    select_plant(TreeRecipe())
    operator = bpy.registered["plantsim.regrow"]()
    assert operator.invoke(bpy.context, CLICK) == {"RUNNING_MODAL"}
    assert ("progress", "Growing", 0) in draw()
    assert not bpy.registered["plantsim.add_wheat"].poll(bpy.context)
    assert operator.modal(bpy.context, CLICK) == {"PASS_THROUGH"}
    assert run_out(operator, bpy.context) == {"FINISHED"}
    assert len(regrown) == 1 and not bpy.context.window_manager.running
    assert "67%" in bpy.context.workspace.status[-2] and bpy.context.workspace.status[-1] is None


def test_escape_cancels_a_job_before_it_writes(bpy, select_plant, regrown):
    select_plant(TreeRecipe())
    operator = bpy.registered["plantsim.regrow"]()
    operator.invoke(bpy.context, CLICK)
    assert operator.modal(bpy.context, ESCAPE) == {"CANCELLED"}
    assert not regrown and not bpy.context.window_manager.running
    assert type(operator).poll(bpy.context)


def test_bad_input_becomes_an_error_report(bpy, select_plant, regrown):
    select_plant(TreeRecipe(seed=13))
    assert bpy.registered["plantsim.regrow"]().execute(bpy.context) == {"CANCELLED"}
    assert bpy.reports == [("ERROR", "That cannot grow")]


def test_a_numba_that_does_not_load_is_explained(bpy, select_plant, monkeypatch):
    from plantsim.plantsim_addon.growing import plants

    def regrowing(*arguments, **options):
        raise ModuleNotFoundError("No module named 'numba'", name="numba")

    monkeypatch.setattr(plants, "regrowing", regrowing)
    select_plant(TreeRecipe())
    assert bpy.registered["plantsim.regrow"]().execute(bpy.context) == {"CANCELLED"}
    assert "cannot load numba" in bpy.reports[0][1] and "Install the zip" in bpy.reports[0][1]


def test_a_field_asks_for_the_value_that_was_typed(bpy, select_plant):
    from plantsim.operators import live

    plant = select_plant(WheatRecipe())
    fields = bpy.context.window_manager.plantsim_wheat
    fields.spacing = 0.12000000476837158
    fields.leaf_angle = math.radians(60) * (1 + 1e-7)
    fields.stage = 3
    assert live.wanted(plant) == WheatRecipe().updated(spacing=0.12, leaf_angle=60, stage="ripe")
    assert bpy.timers


@pytest.mark.parametrize(
    ("chosen", "height"),
    [({}, 0), ({"height": 9}, 9), ({"age": 40}, 15), ({"species_name": "../mine.json"}, 15)],
)
def test_age_sets_the_height_unless_the_user_has_chosen_one(bpy, select_plant, chosen, height):
    from plantsim.operators import live

    oak = TreeRecipe(plant=load_species("oak")).updated(**chosen)
    plant = select_plant(oak)
    bpy.context.window_manager.plantsim_tree.age = 22
    assert live.wanted(plant) == oak.updated(age=22, height=height)


def update(bpy, plant, draft):
    operator = bpy.registered["plantsim.update_0"]()
    operator.target, operator.draft = plant.session_uid, draft
    assert operator.invoke(bpy.context, TICK) == {"RUNNING_MODAL"}
    return operator


def test_a_newer_change_stops_a_full_regrow_but_not_a_draft(bpy, select_plant, regrown):
    from plantsim.operators import live

    plant = select_plant(TreeRecipe())
    fields = bpy.context.window_manager.plantsim_tree
    for draft, outcome in ((True, "FINISHED"), (False, "PASS_THROUGH")):
        fields.height = 5
        operator = update(bpy, plant, draft)
        fields.height = 6
        assert run_out(operator, bpy.context) == {outcome}
        assert live.wanted(plant).value("height") == 6 and not bpy.context.window_manager.running
    assert operator.modal(bpy.context, TICK) == {"PASS_THROUGH"}
    assert operator.modal(bpy.context, CLICK) == {"CANCELLED", "PASS_THROUGH"}
    assert [(recipe.value("height"), how) for recipe, how in regrown] == [(5, {"draft": True})]


@pytest.mark.parametrize(("seconds", "drafts"), [(10, 1), (0.001, 0)])
def test_a_drag_gets_a_draft_if_that_is_quick_and_nothing_modal(
    bpy, select_plant, regrown, monkeypatch, seconds, drafts
):
    from plantsim.operators import job, live

    monkeypatch.setattr(job, "_LONGEST_SLICE", seconds)
    plant = select_plant(TreeRecipe())
    bpy.context.window_manager.plantsim_tree.height = 5
    for _ in range(2):
        operator = bpy.registered["plantsim.update_0"]()
        operator.target = plant.session_uid
        assert operator.invoke(bpy.context, CLICK) != {"RUNNING_MODAL"}
    assert [how for _, how in regrown] == [{"draft": True}] * drafts
    assert live.pending_for(plant) and not bpy.context.window_manager.running


def test_a_change_that_fails_is_explained_and_can_be_dropped(bpy, select_plant, regrown, draw):
    from plantsim.operators import live

    plant = select_plant(TreeRecipe())
    bpy.context.window_manager.plantsim_tree.seed = 13
    assert run_out(update(bpy, plant, False), bpy.context) == {"CANCELLED"}
    assert ("label", "That cannot grow", None) in draw()
    bpy.registered["plantsim.revert"]().execute(bpy.context)
    assert live.wanted(plant).seed == 0


def test_a_running_jobs_button_stays_lit_but_starts_no_second_job(bpy, select_plant, regrown):
    select_plant(TreeRecipe())
    first, second = (bpy.registered["plantsim.regrow"]() for _ in range(2))
    first.invoke(bpy.context, CLICK)
    assert type(first).poll(bpy.context)
    assert second.invoke(bpy.context, CLICK) == second.execute(bpy.context) == {"CANCELLED"}
    assert run_out(first, bpy.context) == {"FINISHED"} and len(regrown) == 1
