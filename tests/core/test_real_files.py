"""Files as other programs write them. Each gives the right answer or names the cause."""

import laspy
import numpy as np
import pytest
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct, WktCoordinateSystemVlr

from plantsim.core.base.attachments import Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.lsystem.grower import derived_text
from plantsim.core.grow.scan.reading import read_cloud
from plantsim.core.grow.wheat.dimensions import read_dimensions
from plantsim.core.measure.dynamics import dynamics_of
from plantsim.core.measure.parameters import SwayParameters
from plantsim.core.measure.readers import parse_recording

POINTS = np.random.default_rng(0).uniform(0, 9, (300, 3)).round(2)
FOOT = 0.3048
SECONDS = np.arange(600) / 4
SIGNAL = np.sin(SECONDS).round(3)


def las(path, points, record=None, withheld=0):
    cloud = laspy.create(point_format=1, file_version="1.2")
    cloud.header.scales = [1e-4] * 3
    cloud.header.vlrs.extend([record] if record else [])
    cloud.x, cloud.y, cloud.z = points.T
    cloud.withheld = np.arange(len(points)) < withheld
    cloud.write(path)
    return path


def wkt(level, height=None):
    plan = f'PROJCS["a",GEOGCS["b",UNIT["degree",0.0174533]],UNIT["c",{level}]]'
    return WktCoordinateSystemVlr(
        f'COMPD_CS["d",{plan},VERT_CS["e",UNIT["f",{height}]]]' if height else plan
    )


def geotiff(**codes):
    record = GeoKeyDirectoryVlr()
    ids = {"level": 3076, "height": 4099}
    record.geo_keys = [GeoKeyEntryStruct(ids[name], 0, 1, code) for name, code in codes.items()]
    record.geo_keys_header.number_of_keys = len(codes)
    return record


@pytest.mark.parametrize(
    ("record", "metres"),
    [
        (wkt(FOOT), FOOT),
        (wkt(1, FOOT), (1, 1, FOOT)),
        (wkt(1), 1),
        (geotiff(level=9002), FOOT),
        (geotiff(level=9002, height=9001), (FOOT, FOOT, 1)),
    ],
)
def test_las_is_read_in_the_units_that_its_header_names(tmp_path, record, metres):
    path = las(tmp_path / "a.las", POINTS / metres, record)
    assert finish(read_cloud(path)) == pytest.approx(POINTS, abs=1e-4)
    if metres != 1:
        assert finish(read_cloud(path, "ft")) == pytest.approx(POINTS / FOOT, abs=1e-3)


def test_withheld_points_count_as_deleted(tmp_path):
    assert finish(read_cloud(las(tmp_path / "a.las", POINTS, withheld=7))) == pytest.approx(
        POINTS[7:]
    )


def ply(path, form, properties, rows):
    head = f"ply\nformat {form} 1.0\nelement vertex {len(rows)}\n"
    head += "".join(f"property {each}\n" for each in properties) + "end_header\n"
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows.tolist()).encode()
    path.write_bytes(head.encode() + (text if form == "ascii" else rows.tobytes()))
    return path


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian"])
def test_ply_with_lists_between_coordinates_and_rays_that_hit_nothing(tmp_path, form):
    properties = [
        "double x",
        "list uint uchar _",
        "double y",
        "double z",
        "double time",
        "uchar alpha",
    ]
    rows = np.array(
        [(x, 2, 0, 0, y, z, 0, k % 3) for k, (x, y, z) in enumerate(POINTS)],
        "<f8,<u4,u1,u1,<f8,<f8,<f8,u1",
    )
    read = finish(read_cloud(ply(tmp_path / "a.ply", form, properties, rows)))
    assert np.array_equal(read, POINTS[np.arange(len(POINTS)) % 3 > 0])
    rows["f1"][9] = 3
    with pytest.raises(PlantSimError, match="lists vary"):
        finish(read_cloud(ply(tmp_path / "a.ply", form, properties, rows)))


def test_a_header_behind_slashes_names_the_columns(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("//Intensity X Y Z\n" + "".join(f"0.5 {x} {y} {z}\n" for x, y, z in POINTS))
    assert np.array_equal(finish(read_cloud(path)), POINTS)


def tracks(text, **options):
    return finish(parse_recording("log", text, SwayParameters(**options))).tracks


@pytest.mark.parametrize("names", [";Time, Ax, Ay", ";Headers, time,Ax,Ay"])
def test_a_loggers_comments_start_with_semicolons(names):
    rows = "".join(f"{t},{v},{-v}\n" for t, v in zip(SECONDS, SIGNAL, strict=True))
    found = tracks(f";Title, logger, ADXL345\n;SampleRate, 4,Hz\n{names}\n{rows};shutdown: off\n")
    assert [track.name for track in found] == ["Ax", "Ay"]
    assert np.array_equal(found[0].time, SECONDS) and np.array_equal(found[0].values[:, 0], SIGNAL)


def test_a_loggers_date_and_clock_are_no_signals():
    rows = (
        f"101,2016,45,{1200 + t // 60:.0f},{t % 60},{v}\n"
        for t, v in zip(SECONDS, SIGNAL, strict=True)
    )
    (track,) = tracks("".join(rows), rate=4)
    assert np.array_equal(track.values[:, 0], SIGNAL)


def test_kinovea_in_hundredths_of_a_minute_asks_for_the_unit():
    def export(tick):
        rows = "".join(f"{k / 30 / tick:.2f} {v} 60.0\n" for k, v in enumerate(SIGNAL))
        return f"#Kinovea Trajectory data export\n#T X Y\n{rows}"

    with pytest.raises(PlantSimError, match="hundredths of a minute"):
        tracks(export(0.6))
    for found in (tracks(export(0.6), rate=30), tracks(export(1))):
        assert found[0].time[-1] == pytest.approx(599 / 30, rel=0.01)


def test_deeplabcut_may_number_its_body_parts():
    head = "scorer" + ",net" * 6 + "\nbodyparts,1,1,1,2,2,2\ncoords" + ",x,y,likelihood" * 2 + "\n"
    rows = "".join(f"{k},{v},0.5,0.99,0.5,{v},0.99\n" for k, v in enumerate(SIGNAL))
    assert [track.name for track in tracks(head + rows, rate=30)] == ["1", "2"]


def test_a_wheat_axis_whose_code_ends_in_0_dies_and_is_not_used():
    def axis(code, leaves, length):
        return "".join(f"{code},{k},{length},1,12,0.3,5,0.3\n" for k in range(1, leaves + 1))

    head = "id_dim,index_phytomer,L_blade,W_blade,L_sheath,W_sheath,L_internode,W_internode\n"
    _, tiller = read_dimensions(
        Text("a", head + axis(1101, 10, 20) + axis(3070, 7, 9) + axis(3071, 7, 25))
    )
    assert tiller.blade_length == pytest.approx(0.25)


@pytest.mark.parametrize("successor", ["F//gF+F", "F#Fa[+F]"])
def test_rolls_and_widths_between_modules_are_no_comments(successor):
    assert derived_text(f"axiom: A\nA -> {successor}", iterations=1) == successor


@pytest.mark.parametrize(
    ("grammar", "cause"),
    [
        ("axiom FFX\nx=F[+X][-X]", "Fractint"),
        ("axiom f\nf=FF[+F][-F]F\nangle 12", "Fractint"),
        ("Axiom: F SB +(90) F EB F", "SB is L-Py's"),
        ("Axiom: F Up(90) F", "Up is L-Py's"),
        ("Lsystem: 1\nStart: {srand(3);}\nAxiom: A\nA --> F[+A][-A]", "Start: is not supported"),
    ],
)
def test_another_dialect_is_named(grammar, cause):
    with pytest.raises(PlantSimError, match=cause):
        derived_text(grammar, iterations=2)


@pytest.mark.parametrize("seconds", [1.5, 2.5])
def test_a_record_that_holds_the_tug_itself_gives_the_ringing_after_it(seconds):
    time = np.arange(121) / 4
    rate, since = 2 * np.pi * 0.26, time - 1.5 - seconds
    ringing = 130 * np.exp(-0.09 * rate * since) * np.cos(rate * (1 - 0.09**2) ** 0.5 * since)
    tug = np.interp(since, (-seconds, -seconds / 2, 0), (0, 550, 130))
    noise = np.random.default_rng(0).normal(0, 0.3, len(time))
    found = finish(dynamics_of(time, np.where(since < 0, tug, ringing) + noise))
    assert found.frequency == pytest.approx(0.26, rel=0.01)
    assert found.damping == pytest.approx(0.09, rel=0.05)


def test_three_cycles_of_a_clean_decay_are_enough_and_of_drift_are_not():
    time, random = np.arange(61) / 4, np.random.default_rng(0)
    rate = 2 * np.pi * 0.2
    ringing = -250 * np.exp(-0.15 * rate * time) * np.cos(rate * (1 - 0.15**2) ** 0.5 * time)
    found = finish(dynamics_of(time, ringing + random.normal(0, 1.5, len(time))))
    assert (found.frequency, found.damping) == pytest.approx((0.2, 0.15), rel=0.04)
    walks = random.normal(size=(30, len(time))).cumsum(axis=1)
    assert all(finish(dynamics_of(time, walk)).method != "decay" for walk in walks)
