"""Sessions for a Blender with a window: generators that a timer advances between events."""

import os
import sys
import time
import traceback
from contextlib import contextmanager
from pathlib import Path

import addon_utils
import bpy
import numpy as np
from bl_ext.user_default import plantsim
from bl_ext.user_default.plantsim.operators.job import Status
from bl_ext.user_default.plantsim.plantsim_addon.blender.compiling import State
from bl_ext.user_default.plantsim.plantsim_addon.plant import records

SAPLING = {"height": 2, "detail": 5000, "leaves": False}
PATIENCE = 300  # s; it only ends a hang
drawn, texts = set(), []


@contextmanager
def fatal():
    """Blender would print an error and carry on."""
    try:
        yield
    except Exception:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)


class Opened:
    """A layout whose closed sections are open, and which notes its labels."""

    def __init__(self, layout):
        vars(self)["layout"] = layout

    def __setattr__(self, name, value):
        setattr(self.layout, name, value)

    def __getattr__(self, name):
        def call(*arguments, **options):
            if name == "panel":
                options["default_closed"] = False
                arguments = (f"opened_{arguments[0]}",)
            if name in ("label", "progress"):
                texts.append(options["text"])
            made = getattr(self.layout, name)(*arguments, **options)
            if name == "panel":
                return tuple(map(Opened, made))
            return Opened(made) if isinstance(made, bpy.types.UILayout) else made

        return call


def drawables():
    """Every panel, menu and page of preferences that the add-on has registered."""
    found = [bpy.types.Panel, bpy.types.Menu, bpy.types.AddonPreferences]
    for each in found:
        found += each.__subclasses__()
    ours = (each for each in found if each.__module__.startswith(plantsim.__name__))
    return {each for each in ours if "bl_rna" in vars(each)}


class TEST_PT_everything(bpy.types.Panel):
    """Beside the real panels, it draws them all again, and what they hold only when clicked."""

    bl_label, bl_space_type, bl_region_type = "Everything", "VIEW_3D", "UI"
    bl_category = "PlantSim"

    def draw(self, context):
        with fatal():
            self.draw_all(context)

    def draw_all(self, context):
        for each in drawables():
            if getattr(each, "poll", bool)(context):
                own = [base for base in each.__mro__ if base.__module__.startswith("bl_ext")]
                methods = {k: v for base in own[::-1] for k, v in vars(base).items() if callable(v)}
                stand_in = type("StandIn", (), methods | {"layout": Opened(self.layout.column())})()
                for name in {"draw", "draw_header", "draw_header_preset"} & methods.keys():
                    getattr(stand_in, name)(context)
                drawn.add(each)
        texts.append("END")


def window():
    return bpy.context.window_manager.windows[0]


def view():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def sidebar():
    return next(region for region in view().regions if region.type == "UI")


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        yield


def redrawn():
    """All the text in the sidebar."""
    texts.clear()
    sidebar().tag_redraw()
    yield from until(lambda: "END" in texts)
    return " ".join(texts)


def press(key):
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, x=300, y=400)


def click(operator, **options):
    """As a button does: invoked, and with an undo step."""
    operator("INVOKE_DEFAULT", True, **options)


def settled():
    from bl_ext.user_default.plantsim.operators import live

    def is_busy(plant):
        return (pending := live.pending_for(plant)) and not pending.error

    yield from until(lambda: not (Status.job or any(map(is_busy, bpy.data.objects))))


def activate(chosen):
    bpy.context.view_layer.update()
    for each in bpy.context.view_layer.objects:
        each.select_set(each == chosen)
    bpy.context.view_layer.objects.active = chosen


def panels():
    from bl_ext.user_default.plantsim import api
    from bl_ext.user_default.plantsim.core.warmup.jobs import scanned_fork
    from bl_ext.user_default.plantsim.operators.physics import EVENT_KINDS

    assert "Add a plant" in (yield from redrawn()) or State.shown
    bpy.ops.mesh.primitive_plane_add(size=9)
    assert "With Plane" in (yield from redrawn())
    bpy.ops.curve.primitive_bezier_circle_add()
    circle = bpy.context.object
    makers = [
        lambda: api.add_wheat(rows=1, columns=1, tillers=1, wind=3, loop=24),
        lambda: api.add_scan(scanned_fork(), leaves=False, detail=5000),
        lambda: api.add_forest(trees=2, species="birch", variants=1, tree_size=0.1),
        lambda: api.add_field(width=1, length=1, stage="tillering"),
        lambda: api.add_meadow(width=1, length=1),
        lambda: api.add_climber(bpy.data.objects["Plane"], reach=0.5, detail=5000),
        lambda: api.add_hedge(circle, height=0.3, width=0.2, detail=5000),
        lambda: api.add_avenue(circle, "birch", height=1, variants=1),
        lambda: api.add_tree("palm", **SAPLING),
        lambda: api.add_tree("birch", wind=5, loop=24, **SAPLING),
    ]
    for make in makers:
        activate(plant := make())
        plant.display_type = "BOUNDS"
        yield from redrawn()

    activate(circle)
    circle.location.x = 1
    click(bpy.ops.plantsim.update_users)
    yield from settled()
    assert api.parameters(bpy.data.objects["Beech Hedge"])["path"].vertices[0, 0] > 0.99
    activate(plant)
    for operator, options in (
        (bpy.ops.plantsim.grow, {"years": 1}),
        (bpy.ops.plantsim.add_timelapse, {}),
    ):
        click(operator, **options)
        yield from settled()
    assert "years old" in (yield from redrawn()) and plant.animation_data.action

    settings = bpy.context.scene.plantsim_light
    settings.rays, settings.date, settings.overlay = 1000, "06-21", False
    click(bpy.ops.plantsim.measure_light)
    yield from settled()
    assert "MJ in the day" in (yield from redrawn())

    Path("sway.csv").write_text("".join(f"{t / 8},{(t % 8 < 4) * 0.99**t}\n" for t in range(400)))
    bpy.ops.plantsim.measure_sway(filepath=str(Path("sway.csv").absolute()))
    bpy.ops.plantsim.show_boxes()
    assert "Hz" in (yield from redrawn())
    for kind in EVENT_KINDS:
        activate(bpy.data.objects["Plane"] if kind in ("obstacle", "ground") else plant)
        bpy.ops.plantsim.add_event(kind=kind)
        yield from redrawn()
    activate(plant)
    plant.data["plantsim_recipe"] = '{"format": 99}'
    assert "newer PlantSim" in (yield from redrawn())
    assert len(drawn) > 10 and drawables() == drawn, drawables() - drawn


def editing():
    def tree():
        return bpy.data.objects["Palm"]

    def height():
        return round(max(vertex.co.z for vertex in tree().data.vertices))

    bpy.ops.ed.undo_push(message="Empty")
    click(bpy.ops.plantsim.add_tree, species="palm")
    yield from until(lambda: "Palm" in bpy.data.objects)
    assert records.is_draft(tree())
    yield from settled()
    assert not records.is_draft(tree())
    tall = height()
    bpy.ops.ed.undo()
    assert not bpy.data.objects, "the draft and the whole tree are one undo step"
    yield
    bpy.ops.ed.redo()
    assert not records.is_draft(tree())

    fields = bpy.context.window_manager.plantsim_tree
    window().event_simulate("LEFTMOUSE", "PRESS", x=500, y=5)  # on the status bar
    for value in (3, 4):  # one drag
        fields.height = value
        release = time.monotonic() + 0.7
        while time.monotonic() < release:
            yield
            assert Status.job is None, "the end of a modal operator would make the slider jump"
    window().event_simulate("LEFTMOUSE", "RELEASE", x=500, y=5)
    yield from settled()
    short = height()
    assert short <= 4 < tall and not records.is_draft(tree())
    bpy.ops.ed.undo()
    assert height() == tall and fields.height > 4
    yield
    bpy.ops.ed.redo()
    assert height() == short and fields.height == 4

    before = set(bpy.data.user_map())
    click(bpy.ops.plantsim.add_forest)
    assert Status.job
    press("ESC")
    yield from settled()
    assert set(bpy.data.user_map()) == before

    click(bpy.ops.plantsim.add_forest)
    bpy.ops.ed.undo()
    assert Status.job is None and height() == tall, "an undo stops the job"
    yield
    bpy.ops.ed.redo()

    tree().data.vertices[0].co.x += 1
    fields.height = 5
    yield from settled()
    assert "regrowing would discard" in (yield from redrawn()) and height() == short
    bpy.ops.plantsim.revert()
    click(bpy.ops.plantsim.add_wind)
    yield from settled()
    assert "Wind" in tree().modifiers and window().screen.is_animation_playing


def tools():
    from bl_ext.user_default.plantsim import api
    from bl_ext.user_default.plantsim.core.base.progress import finish
    from bl_ext.user_default.plantsim.operators import shaping
    from bl_ext.user_default.plantsim.operators.tools import _running
    from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
    from bl_ext.user_default.plantsim.plantsim_addon.growing import limbs
    from bl_ext.user_default.plantsim.plantsim_addon.plant import edits
    from bpy_extras.view3d_utils import location_3d_to_region_2d

    space, main = view().spaces.active, bpy.context.region
    space.show_region_ui = space.overlay.show_overlays = False
    space.region_3d.view_location, space.region_3d.view_distance = (0, 0, 1), 6
    space.region_3d.view_rotation = (0.5**0.5, 0.5**0.5, 0, 0)
    activate(api.add_tree("palm", crown_width=1, **SAPLING))
    bpy.ops.ed.undo_push(message="Palm")
    yield from until(lambda: sidebar().width <= 1 and abs(space.region_3d.view_matrix[1][2]) > 0.99)
    before = set(bpy.data.user_map())

    def mouse(kind, value, x, z):
        spot = location_3d_to_region_2d(main, space.region_3d, (x, 0, z))
        window().event_simulate(kind, value, x=main.x + round(spot.x), y=main.y + round(spot.y))

    def drag(start, end, *, let_go=True):
        mouse("MOUSEMOVE", "NOTHING", *start)
        mouse("LEFTMOUSE", "PRESS", *start)
        mouse("MOUSEMOVE", "NOTHING", *end)
        yield
        yield
        if let_go:
            mouse("LEFTMOUSE", "RELEASE", *end)

    def key(name, **held):
        for value in ("PRESS", "RELEASE"):
            window().event_simulate(name, value, x=main.x + 99, y=main.y + 99, **held)

    def start(mode):
        click(bpy.ops.plantsim.start_tool, mode=mode)
        yield from until(lambda: _running and not Status.job)

    def seen():
        (shown,) = bpy.context.visible_objects
        return meshes.positions(shown.data, shown.matrix_world)

    rest = seen()
    x, _, top = rest[rest[:, 2].argmax()]
    yield from start("PULL")
    yield from drag((x, 0.98 * top), (x + 0.5, 0.98 * top), let_go=False)
    yield from until(lambda: (seen() - rest)[:, 0].max() > 0.02)
    mouse("LEFTMOUSE", "RELEASE", 1, 1)
    yield from until(lambda: _running[0]._session.held is None)
    key("Z", ctrl=True)  # An undo would pull the plant from under the tool.
    distance = space.region_3d.view_distance
    key("NUMPAD_MINUS")
    yield from until(lambda: space.region_3d.view_distance > distance)
    key("C")
    yield from drag((-0.6, 0.4 * top), (0.6, 0.4 * top))
    yield from until(lambda: len(seen()) > len(rest))
    key("ESC")
    yield from until(lambda: not _running)
    palm = bpy.data.objects["Palm"]
    assert not (changed := set(bpy.data.user_map()) ^ before), changed
    assert (seen() == rest).all()
    assert palm.select_get()
    assert not edits.hand_edits(palm)

    yield from start("CUT")
    yield from drag((-0.6, 0.4 * top), (0.6, 0.4 * top))
    yield from until(lambda: len(_running[0]._session.take) > 3)
    miss_a_kernel_once(_running[0]._session)
    key("RET")
    yield from until(lambda: "Simulation" in bpy.data.collections and not Status.job)
    assert {each.name for each in bpy.context.visible_objects} >= {"Palm Rooted", "Palm Piece 1"}
    bpy.ops.ed.undo()
    yield
    assert (seen() == rest).all(), "the take is one undo step"

    def shaped(mode, start, end):
        mesh = bpy.data.objects["Palm"].data.session_uid
        if shaping.tool_in_hand() != mode:
            click(bpy.ops.plantsim.shape, mode=mode)
        yield from drag(start, end)
        yield from until(
            lambda: bpy.data.objects["Palm"].data.session_uid != mesh and not Status.job
        )

    def limb():
        return api.limb_line(palm := bpy.data.objects["Palm"], finish(limbs.newest_limb(palm)))

    activate(bpy.data.objects["Palm"])
    space.region_3d.view_perspective = "ORTHO"
    yield from until(
        lambda: not space.region_3d.is_perspective and space.region_3d.window_matrix[3][3]
    )
    foot = api.limb_line(bpy.data.objects["Palm"], (0, 0, 0))
    yield from shaped("DRAW", (np.interp(0.5, foot[:, 2], foot[:, 0]), 0.5), (-2, 0.9))
    assert np.allclose(limb()[-1, ::2], (-2, 0.9), atol=0.05)
    middle, drawn = limb()[len(limb()) // 2, ::2], seen()
    yield from drag(middle, (middle[0], 1.5), let_go=False)  # Draw is still in hand.
    yield from until(lambda: shaping._running[0]._marks.stroke)
    key("ESC")
    mouse("LEFTMOUSE", "RELEASE", 1, 1)
    yield from until(lambda: not shaping._running[0]._marks.stroke)
    yield from shaped("LENGTHEN", middle, middle + np.array([0.5, -0.1]))
    assert abs(limb()[-1, 0] + 1.5) < 0.08 and (seen()[: len(rest)] == rest).all()
    bpy.ops.ed.undo()
    yield
    assert (seen() == drawn).all(), "each drag is one undo step"
    yield from shaped("THICKEN", middle, middle + np.array([0.5, 0]))
    yield from shaped("BEND", middle, middle + np.array([0, 0.2]))
    assert limb()[-1, 2] > 1.15
    yield from shaped("REMOVE", middle + np.array([0, 0.2]), middle + np.array([0, 0.2]))
    assert seen()[abs(seen()[:, 2] - 0.6) < 0.4, 0].min() > -0.3  # above the roots

    click(bpy.ops.plantsim.shape, mode="PRUNE")
    yield from drag((-0.6, 0.5 * top), (0.6, 0.5 * top))
    yield from until(lambda: records.recipe_of(bpy.data.objects["Palm"]).pruning and not Status.job)
    assert abs(seen()[:, 2].max() - 0.5 * top) < 0.05
    key("RIGHTMOUSE")
    yield from until(lambda: not shaping.tool_in_hand())


def miss_a_kernel_once(session):
    """As in the first minute after installing, which makes the job start again."""
    from bl_ext.user_default.plantsim.core.warmup import plan, waiting

    def keeping():
        del session.keeping
        raise waiting._NotCompiledError(plan.PLAN[0])

    session.keeping = keeping


def first_start():
    from bl_ext.user_default.plantsim.core.warmup.plan import COMPILING

    def workers():
        yield from until(lambda: State.workers and State.workers.running)
        return list(State.workers.running.values())

    started = yield from workers()
    assert "Compiling bark" in (yield from redrawn()) and "numba" not in sys.modules
    addon_utils.disable(plantsim.__name__, default_set=True)
    assert all(each.poll() is not None for each in started)

    sys.modules["numba"] = None
    assert addon_utils.enable(plantsim.__name__, default_set=True)
    yield from until(lambda: State.problem)
    shown = yield from redrawn()
    assert "cannot load numba" in shown and "Install the zip" in shown
    del sys.modules["numba"]

    click(bpy.ops.plantsim.add_tree)
    yield from until(lambda: Status.progress.stage == COMPILING)
    assert COMPILING in (yield from redrawn())
    press("ESC")
    yield from settled()
    assert not bpy.data.objects and not State.problem

    click(bpy.ops.plantsim.add_tree)
    addon_utils.disable(plantsim.__name__, default_set=True)
    yield
    addon_utils.enable(plantsim.__name__, default_set=True)
    assert bpy.ops.plantsim.add_tree.poll(), "a job that was cut off blocks no other"
    for worker in (yield from workers()):
        print(f"WORKER {worker.pid}")


def whole(session):
    bpy.data.batch_remove(bpy.data.objects)
    view().spaces.active.show_region_ui = True

    def has_tab():
        try:
            sidebar().active_panel_category = "PlantSim"
        except (AttributeError, TypeError):  # Tabs exist once the sidebar has been drawn.
            return False
        return True

    yield from until(has_tab)
    yield from session()
    print("SESSION PASSED")


def advance():
    main = next(region for region in view().regions if region.type == "WINDOW")
    with fatal(), bpy.context.temp_override(window=window(), area=view(), region=main):
        ended = next(STEPS, True)
    if ended:
        bpy.ops.wm.quit_blender()
        return None
    return 0.02


preferences = bpy.context.preferences
preferences.use_preferences_save = preferences.view.show_splash = False
preferences.view.use_save_prompt, preferences.view.smooth_view = False, 0
preferences.system.viewport_aa = "OFF"
bpy.utils.register_class(TEST_PT_everything)
STEPS = whole(globals()[sys.argv[-1]])
bpy.app.timers.register(advance, first_interval=0.1, persistent=True)
