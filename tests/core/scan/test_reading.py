import laspy
import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.scan import reading

POINTS = np.random.default_rng(0).normal([5e5, 6e6, -3], size=(500, 3)).round(3)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK", 230)

    def read(name, content=None, unit="m"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return finish(reading.read_cloud(tmp_path / name, unit))

    return read


def rows(form):
    return "".join(form.format(x=x, y=y, z=z, n=n) for n, (x, y, z) in enumerate(POINTS.tolist()))


TEXTS = {
    "bare": rows("{x} {y} {z} \n"),
    "quoted header": '"x" "y" "z"\n' + rows("{x} {y} {z}\n"),
    "pts": 2 * ("500\r\n" + rows("{x} {y} {z} -120 3 4 5\r\n")),
    "cloudcompare": "//X,Y,Z,R\n500\n" + rows("{x},{y},{z},7\n"),
    "spreadsheet": "\ufeffOak;;\n\nX (m);Y (m);Z (m)\n"
    + rows("{x};{y};{z}\n").replace(".", ",")
    + ";;\n",
    "named": "id,Elevation,Northing,Easting,class\n" + rows("p{n},{z},{y},{x},tree\n"),
    "numbered": rows("{n}\t{x}\t{y}\t{z}\n"),
    "quoted cells": rows('"{x}","{y}","{z}"\n') + "# end\n\n",
    "blank lines": rows("{x} {y} {z}\n\n"),
}


@pytest.mark.parametrize("layout", TEXTS)
def test_text_layouts(read, layout):
    expected = np.tile(POINTS, (2 if layout == "pts" else 1, 1))
    assert np.array_equal(read("cloud.TXT", TEXTS[layout]), expected)


def test_a_header_in_another_unit_needs_that_unit(read):
    text = "x (mm),y (mm),z (mm)\n" + rows("{x},{y},{z}\n")
    assert np.array_equal(read("cloud.csv", text, "mm"), POINTS)
    with pytest.raises(PlantSimError, match="--unit mm"):
        read("cloud.csv")


def ply(form, count=500):
    header = (
        f"ply\nformat {form} 1.0\ncomment by hand\nelement vertex {count}\nproperty uchar red\n"
        "property double z\nproperty double x\nproperty float64 y\n"
        "element face 0\nproperty list uchar int vertex_indices\nend_header\n"
    )
    if form == "ascii":
        return header + rows("9 {z} {x} {y}\n")
    records = np.zeros(500, [("red", "u1"), ("zxy", ">f8" if "big" in form else "<f8", 3)])
    records["zxy"] = POINTS[:, [2, 0, 1]]
    return header.encode() + records.tobytes()


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply(read, form):
    if form == "ascii":
        assert np.array_equal(read("é ü.ply", "\ufeff" + ply(form).replace("\n", "\r\n")), POINTS)
    assert np.array_equal(read("cloud.ply", ply(form)), POINTS)
    with pytest.raises(PlantSimError, match="cut short"):
        read("cloud.ply", ply(form, 501))


@pytest.mark.parametrize("name", ["cloud.las", "cloud.laz"])
def test_las_keeps_millimetres_and_drops_what_is_classed_as_noise(read, tmp_path, name):
    las = laspy.create(point_format=6, file_version="1.4")
    las.header.offsets, las.header.scales = [5e5, 6e6, 0], [0.001] * 3
    las.x, las.y, las.z = POINTS.T
    las.classification = np.where(np.arange(500) < 10, 7, 1)
    las.write(tmp_path / name)
    assert read(name) == pytest.approx(POINTS[10:], abs=1e-6, rel=0)
    with pytest.raises(PlantSimError, match=name):
        read(name, (tmp_path / name).read_bytes()[:-900])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cloud.e57", "", "must end in"),
        ("cloud.xyz", None, "cannot read"),
        ("cloud.las", None, "cannot read"),
        ("cloud.xyz", "", "no rows of numbers"),
        ("cloud.xyz", rows("{x} {y}\n"), "needs columns x, y and z"),
        ("cloud.xyz", TEXTS["bare"] + "1 2 oops\n", "line 501"),
        ("cloud.xyz", TEXTS["bare"] + "1.5 2.5\n", "line 501"),
        ("cloud.xyz", TEXTS["bare"].encode("utf-16"), "UTF-8"),
        ("cloud.csv", "x,y,z\n#DIV/0!,1,2\n" + rows("{x},{y},{z}\n"), "line 2"),
        ("cloud.las", "words", "not a sound LAS"),
        ("cloud.ply", "words", "not a sound PLY"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_unusable_files_are_named_with_the_cause(read, name, content, message):
    with pytest.raises(PlantSimError, match=message):
        read(name, content)
