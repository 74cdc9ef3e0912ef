"""Seeded damage to every kind of file gives a result or a one-line error, and never a stall."""

import io
import random
import zipfile

import laspy
import numpy as np
import pytest

from plantsim.core.base.attachments import Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.files import DATA
from plantsim.core.base.progress import finish
from plantsim.core.grow.lsystem.parser import parse
from plantsim.core.grow.scan.reading import read_cloud
from plantsim.core.grow.tree.species import parse_preset
from plantsim.core.grow.wheat.dimensions import read_dimensions
from plantsim.core.measure.parameters import SwayParameters
from plantsim.core.measure.readers import read_recording
from plantsim.core.mechanics.measured import measured_branches
from plantsim.core.plant.skeleton import Skeleton

STEMS = Skeleton.of(
    np.tile(np.eye(2, 3), (9, 1)),
    np.c_[[-1] * 9, range(0, 18, 2)].ravel(),
    np.ones(18),
    range(0, 19, 2),
)

POINTS = np.random.default_rng(0).random((20, 3)).round(3)
ROWS = "".join(f"{x} {y} {z}\n" for x, y, z in POINTS)
PLY = "ply\nformat {} 1.0\nelement vertex 20\n"
PLY += "".join(f"property double {axis}\n" for axis in "xyz") + "end_header\n"
TRACKER = (
    "<?xml version='1.0' encoding='UTF-8'?><object><property name='clipcontrol'><object>"
    "<property name='delta_t'>40</property></object></property><object class='a.PointMass'>"
    "<property name='framedata'><property name='[0]'><object><property name='x'>1</property>"
    "<property name='y'>2</property></object></property></property></object></object>"
)


def las(compressed):
    cloud, file = laspy.create(point_format=6, file_version="1.4"), io.BytesIO()
    cloud.x, cloud.y, cloud.z = POINTS.T
    cloud.write(file, do_compress=compressed)
    return file.getvalue()


def zipped(text):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("tab.trk"), text, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def cloud(path):
    return finish(read_cloud(path))


def recording(path):
    return finish(read_recording(path, SwayParameters()))


FILES = {
    "cloud.las": (cloud, las(False)),
    "cloud.laz": (cloud, las(True)),
    "cloud.xyz": (cloud, ROWS),
    "text.ply": (cloud, PLY.format("ascii") + ROWS),
    "binary.ply": (cloud, PLY.format("binary_little_endian").encode() + POINTS.tobytes()),
    "pull.trk": (recording, TRACKER),
    "pull.trz": (recording, zipped(TRACKER)),
    "log.csv": (recording, "time;x;y\n" + "".join(f"9:15:0{i};{i},5;-1\n" for i in range(9))),
    "oak.json": (
        lambda path: parse_preset(Text.read(path)),
        (DATA / "species" / "oak.json").read_bytes(),
    ),
    "pine.lsys": (
        lambda path: parse(Text.read(path), ("age",)),
        "n = 3\naxiom: A(age)\nA(x) : x > 1 -> F(x)[+A(x/2)] /* fork */ A(x-1) : 0.5\n",
    ),
    "sizes.csv": (
        lambda path: read_dimensions(Text.read(path)),
        "index,nrel,Ll,Lw,Gl,Gd,El,Ed\n"
        + "".join(f"104,{rank / 4},15,1,9,0.4,5,0.3\n" for rank in range(1, 5)),
    ),
    "branches.csv": (
        lambda path: measured_branches(Text.read(path), STEMS),
        "branch,frequency_hz,damping_ratio\n0,0.5,0.1\n3,1.5,0.2\n",
    ),
}
SCRAPS = [b"", b"\n", b",", b" ", b"-", b'"', b":", b"nan", b"e999", b"9" * 30, "²".encode()]


def damaged(whole, chance, *, is_text):
    if chance.random() < 0.25:
        return whole[: chance.randrange(len(whole))]
    content = bytearray(whole)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(min(len(content), 500))
        if is_text:
            content[at : at + chance.randint(0, 2)] = chance.choice(SCRAPS)
        else:
            content[at] = chance.choice([0, 255, chance.randrange(256)])
    return content


def is_refused(read, path, content):
    path.write_bytes(content)
    try:
        read(path)
    except PlantSimError as error:
        assert path.name in str(error) and "\n" not in str(error), content
        return True
    return False


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_named(name, tmp_path):
    (read, sound), chance, path = FILES[name], random.Random(1), tmp_path / name
    whole = sound.encode() if isinstance(sound, str) else sound
    assert not is_refused(read, path, whole)
    assert is_refused(read, path, b"")
    assert is_refused(read, path, whole.decode("latin-1").encode("utf-16"))
    is_text = isinstance(sound, str) or name.endswith(".json")
    cases = [damaged(whole, chance, is_text=is_text) for _ in range(150)]
    assert sum(is_refused(read, path, content) for content in cases) > 20


@pytest.mark.parametrize("run", [" ", "\n", "1", "(", ";"])
def test_a_long_run_of_one_character_stalls_no_reader(run, tmp_path):
    """A pattern that backtracks would take minutes over these."""
    for name, text in (
        ("log.csv", f"t,a{run * 100_000}b\n0.1,2\n0.2,{run * 100_000}a\n"),
        ("cloud.xyz", f"1 2 3\n1 2 {run * 100_000}a\n"),
        ("pine.lsys", f"F\nA(x) : {run * 49_000}? -> B"),
    ):
        assert is_refused(FILES[name][0], tmp_path / name, text.encode())
