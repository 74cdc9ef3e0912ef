import numpy as np

from plantsim.core.base.progress import finish
from plantsim.core.measure.measurement import measuring
from plantsim.core.measure.parameters import SwayParameters
from plantsim.core.measure.recording import Recording, Track
from plantsim.core.pipeline.recipe import TreeRecipe


def test_the_panel_lists_signals_and_pulls_and_applies_only_a_peak(bpy, draw, select_plant):
    from plantsim.operators.sway import Latest

    apply = bpy.registered["plantsim.apply_sway"]
    select_plant(TreeRecipe())
    assert not apply.poll(bpy.context)

    time = np.arange(400) / 10
    sway = (1 + time // 20) * np.exp(-0.3 * (time % 20)) * np.cos(2 * np.pi * time)
    tracks = [Track(n, "mm", time, v[:, None]) for n, v in (("stem", sway), ("post", 0 * time))]
    Latest.measurement = finish(measuring(Recording("log.csv", tracks), SwayParameters()))
    items = draw()
    labels = [name for kind, name, _ in items if kind == "label"]
    assert {"log.csv", "1 mm: 1 Hz, 0.048", "2 mm: 1 Hz, 0.048"} <= set(labels)
    assert {0, 1} <= {entry.signal for _, name, entry in items if name == "plantsim.show_sway"}
    assert apply.poll(bpy.context)

    Latest.measurement = Latest.measurement.choosing("post")
    assert not apply.poll(bpy.context)
