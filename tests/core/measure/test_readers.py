import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.measure.measurement import measuring
from plantsim.core.measure.parameters import SwayParameters
from plantsim.core.measure.readers import parse_recording, read_recording
from plantsim.core.measure.recording import Recording

TIME = np.arange(240) / 20
SWAY = np.exp(-0.05 * 2 * np.pi * TIME) * np.cos(2 * np.pi * TIME)


def table(head, row):
    """`row` is formatted with the index, the time in s and in ms, and two coordinates."""
    rows = (
        row.format(i=i, t=t, ms=round(1000 * t), x=100 + 8 * x, y=50 + 6 * x)
        for i, (t, x) in enumerate(zip(TIME, SWAY, strict=True))
    )
    return head + "\n".join(rows) + "\n"


def read(text, **given):
    return finish(parse_recording("log.csv", text, SwayParameters(**given)))


def measured(text, **given):
    return finish(measuring(read(text, **given), SwayParameters(**given)))


LAYOUTS = {
    "bare column": ("", "{x}", {"rate": 20}, ["column 1"]),
    "named column": ("strain\n", "{x}", {"rate": 20}, ["strain"]),
    "no header": ("", "{t} {x} {y}", {}, ["column 2", "column 3"]),
    "no clock": ("a,b\n", "{x},{y}", {"rate": 20}, ["a", "b"]),
    "frame numbers": ("frame,x,y\n", "{i},{x},{y}", {"rate": 20}, ["point"]),
    "row names": ('"","time","tilt"\n', '"{i}",{t},{x}', {}, ["tilt"]),
    "time last": ("angle;Time (s)\n", "{x};{t}", {}, ["angle"]),
    "y first": ("t,y,x\n", "{t},{y},{x}", {}, ["point"]),
    "distance s": ("t,s\n", "{t},{x}", {}, ["s"]),
    "date apart": ("day;time;tip\n", "01.05.2024;9:15:{t:05.2f};{x}", {}, ["tip"]),
    "milliseconds": ("Time (ms),tip\n", "{ms},{x}", {}, ["tip"]),
    "in the name": ("time_ms,tip\n", "{ms},{x}", {}, ["tip"]),
    "units row": ("t,x,y\ns,-,-\n", "{t},{x},{y}", {}, ["point"]),
    "unit given": ("", "{ms} {x}", {"time_unit": "ms"}, ["column 2"]),
    "rate given": ("time,tip\n", "{ms},{x}", {"rate": 20}, ["tip"]),
    "dated": ("stamp,tip\n", "2024-05-01 10:15:{t:06.3f},{x}", {}, ["tip"]),
    "Tracker": ("mass_A\nt\tx\ty\n", "{t:E}\t{x:E}\t{y:E}", {}, ["point"]),
    "Tracker, two": ("\tA\t\tB\t\nt\tx\ty\tx\ty\n", "{t}\t{x}\t{y}\t{y}\t{x}", {}, ["A", "B"]),
    "suffixes": ("t,tip_x,tip_y,x2,y2\n", "{t},{x},{y},{x},{y}", {}, ["tip", "2"]),
    "DeepLabCut": (
        "scorer,net,net,net\nindividuals,oak,oak,oak\nbodyparts,tip,tip,tip\ncoords,x,y,likelihood\n",
        "{i},{x},{y},0.99",
        {"rate": 20},
        ["oak tip"],
    ),
    "long": ("time,marker,x,y\n", "{t},a,{x},{y}\n{t},b,{y},{x}", {}, ["a", "b"]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_times_and_values(layout):
    head, row, given, names = LAYOUTS[layout]
    tracks = read(table(head, row), **given).tracks
    assert [track.name for track in tracks] == names
    assert tracks[0].time - tracks[0].time[0] == pytest.approx(TIME, abs=1e-6)
    assert tracks[0].values[:, 0] == pytest.approx(100 + 8 * SWAY)


def stamped(form):
    return "\n".join(f"{form(i)} {x} 0" for i, x in enumerate(SWAY))


@pytest.mark.parametrize(
    "form",
    [
        lambda i: f"0:00:{i // 20:02}:{5 * (i % 20):02}",
        lambda i: f"0:00:{i // 20:02}:{i % 20:02}",
        lambda i: f"0:{i // 20:02}:{5 * (i % 20):02}",
        lambda i: f"12:00:{(i + 7) // 20:02}",
        lambda i: f"23:59:{55 + i / 20:.2f}" if i < 100 else f"00:00:{i / 20 - 5:05.2f}",
        lambda i: f"12:59:{55 + i / 20:.2f}PM" if i < 100 else f"1:00:{i / 20 - 5:05.2f}PM",
    ],
    ids=["hundredths", "timecode", "no hours", "whole seconds", "midnight", "twelve hours"],
)
def test_clock_times(form):
    time = read(stamped(form)).tracks[0].time
    assert time - time[0] == pytest.approx(TIME, abs=1e-6)


def test_hours_and_a_spreadsheets_dates_are_not_taken_for_seconds():
    def log(name, start, seconds):
        return f"{name},x\n" + "".join(f"{start + t / seconds:.12f},{t % 1}\n" for t in TIME)

    assert read(log("Time (h)", 0, 3600)).tracks[0].time == pytest.approx(TIME, abs=1e-6)
    with pytest.raises(PlantSimError, match="spreadsheet's date"):
        read(log("time", 45_356, 86_400))


@pytest.mark.parametrize("name", ['=HYPERLINK("x")', "+1+A1", "-A1", "@SUM(A1)", 'a "b", [c]\\'])
def test_a_tracks_name_stays_text_in_the_table_that_is_written(name):
    (track,) = read(table("t,x\n", "{t},{x}")).tracks
    recording = Recording("log", [replace(track, name=name)])
    written = finish(measuring(recording, SwayParameters())).table()
    rows = list(csv.reader(written.splitlines()))[1:]
    assert {(row[0], len(row)) for row in rows} == {(name if name[0] == "a" else f"'{name}", 5)}


def test_newest_first():
    (track,) = read("\n".join(table("", "{t} {x}").splitlines()[::-1])).tracks
    assert track.values[:, 0] == pytest.approx(100 + 8 * SWAY)


def test_kinovea_names_its_trajectories():
    block = table("", "{t} {x} {y}")
    text = f"#Kinovea Trajectory data export\n#T X Y\n\n# Stem\n{block}\n\n# Tip\n{block}"
    assert [(t.name, len(t.time)) for t in read(text).tracks] == [("Stem", 240), ("Tip", 240)]


def test_uncertain_and_empty_positions_are_hidden():
    head = "scorer,n,n,n\nbodyparts,tip,tip,tip\ncoords,x,y,likelihood\n"
    (track,) = read(head + "0,1,2,0.9\n1,9,9,0.1\n2,,,\n3,3,4,1\n", rate=10).tracks
    assert track.seen().values.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (table("", "{x}"), "no times.*--rate"),
        (table("frame,x\n", "{i},{x}"), "no times.*--rate"),
        (table("", "{i} {x}"), "steps of 1.*--rate or --time-unit"),
        (table("time,x\n", "{ms},{x}"), "steps of 50.*--rate or --time-unit"),
        (2 * table("", "{t} {x}"), "line 241.*time must move on"),
        (table("t,x\n", "0.5,{x}"), "line 3.*time must move on"),
        (table("t,x\n", "{t},{x}") + "12,oops\n", "line 242.*must be a number"),
        (table("time\n", "{t}"), "no column of numbers besides time"),
        ("", "no rows of numbers"),
    ],
    ids=range(9),
)
def test_what_a_file_leaves_open_is_not_guessed(text, complaint):
    with pytest.raises(PlantSimError, match=complaint):
        read(text)


def test_the_report_gives_the_first_signal_with_a_peak_or_the_chosen_one():
    fast = np.exp(-0.4 * TIME) * np.cos(4 * np.pi * TIME)
    text = "t,volts,stem,twig\n" + "\n".join(
        f"{t},12,{a},{b}" for t, a, b in zip(TIME, SWAY, fast, strict=True)
    )
    report = json.loads(json.dumps(measured(text).report(), allow_nan=False))
    assert (report["signal"], report["frequency_hz"]) == ("stem", pytest.approx(1, rel=0.01))
    assert [signal["name"] for signal in report["signals"]] == ["volts", "stem", "twig"]
    for pick in ("Twig", "3"):
        assert measured(text, signal=pick).report()["frequency_hz"] == pytest.approx(2, rel=0.01)
    with pytest.raises(PlantSimError, match="no signal 'leaf'; the signals are volts, stem, twig"):
        measured(text, signal="leaf")


def test_a_point_is_measured_along_its_swing_and_its_table_reads_back():
    first = measured(table("t,x,y\n", "{t},{x},{y}"), start=1)
    assert [signal.name for signal in first.signals] == ["point", "x", "y"]
    assert first.chosen.dynamics.pulls[0].strength == pytest.approx(10 * SWAY[20], rel=0.01)
    again = measured(first.table())
    assert again.chosen.dynamics.frequency == pytest.approx(first.chosen.dynamics.frequency)


def test_real_exports(shared_data):
    def tracks(name, **given):
        return finish(read_recording(shared_data / "motion" / name, SwayParameters(**given))).tracks

    kinovea = tracks("kinovea_TPlano.txt")
    assert [len(track.time) for track in kinovea] == [32] * 4
    assert (kinovea[3].time[-1], *kinovea[3].values[-1]) == pytest.approx((1.03, 847, 28))
    nose, *others = tracks("dlc_single.csv", rate=25)
    assert (nose.name, len(others), nose.time[-1]) == ("Nose", 13, pytest.approx(96 / 25))
    assert nose.values[0] == pytest.approx((280.4508, 328.9118)) and np.isnan(nose.values[6]).all()
    (ball,) = tracks("BallToss.trz")
    assert (ball.time[0], *ball.values[0]) == pytest.approx((0.132, 131.2767, 207.8583))
