import io
from dataclasses import fields

import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.plant.stored import packed, unpacked


def test_a_plant_survives_storing(tree):
    read = unpacked(packed(tree))
    for name in ("skeleton", "organs", "shapes", "material", "joint_limits"):
        for field in fields(getattr(tree, name)):
            if field.name not in ("colour", "uv", "slot"):
                was, now = (getattr(getattr(each, name), field.name) for each in (tree, read))
                assert np.array_equal(was, now) and np.asarray(was).dtype == np.asarray(now).dtype
    assert np.array_equal(read.organ_id, tree.organ_id)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-40], lambda b: b[:999] + b"?" + b[1000:], lambda b: "x"]
)
def test_damaged_bytes_are_refused(tree, damage):
    with pytest.raises(PlantSimError, match="damaged"):
        unpacked(damage(packed(tree)))


def test_no_column_can_lead_a_kernel_out_of_bounds(tree):
    columns = dict(np.load(io.BytesIO(packed(tree))))
    indices = ["skeleton.parent", "skeleton.node_id", "skeleton.branch_start", "shapes.triangles"]
    indices += ["organs.shape", "organs.place", "organs.bearer", "organs.branch", "organ_id"]
    changes = [{name: columns[name] + step} for name in indices for step in (10**8, -(10**8))]
    changes += [
        {name: values[:-1]} for name, values in columns.items() if values.ndim and len(values)
    ]
    for change in changes:
        archive = io.BytesIO()
        np.savez(archive, **columns | change)
        with pytest.raises(PlantSimError, match="damaged"):
            unpacked(archive.getvalue())
            pytest.fail(f"{[*change]} was taken")
