import numpy as np
import pytest

from plantsim.core.base.attachments import Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.grow.wheat.dimensions import read_dimensions
from plantsim.core.plant.organs import OrganKind

NAMES = "L_blade,W_blade,L_sheath,W_sheath,L_internode,W_internode"
SHOOT = np.array(
    [
        [8, 0.4, 3, 0.2, 0, 0],
        [12, 0.7, 5, 0.3, 0, 0],
        [18, 1.1, 9, 0.4, 4, 0.3],
        [21, 1.3, 12, 0.45, 9, 0.35],
        [14, 1.5, 15, 0.45, 16, 0.35],
    ]
)


def rows(sizes, prefix="", relative=False):
    step = 1 / len(sizes) if relative else 1
    return "".join(
        f"{prefix}{rank * step:.4g},{','.join(f'{size:g}' for size in row)}\n"
        for rank, row in enumerate(sizes, 1)
    )


def read(text):
    return [np.transpose(shoot) * 100 for shoot in read_dimensions(Text("dim.csv", text))]


MAIN_STEM = f"index_phytomer,{NAMES}\n" + rows(SHOOT)
GAPS = np.full((4, 6), np.nan)
WITH_TILLER = {
    "named": f"id_axis,index_phytomer,{NAMES}\n" + rows(SHOOT[2:], "t1,") + rows(SHOOT, "MS,"),
    "leaf numbers": f"id_axis,N_phytomer_potential,index_phytomer,{NAMES}\n"
    + rows(SHOOT[1:], "MS,4,")
    + rows(SHOOT, "MS,5,")
    + rows(SHOOT[[0, 0, 1, 2, 3, 4]], "MS,6,")
    + rows(GAPS, "T0,4,")
    + rows(SHOOT[2:], "T1,3,"),
    "old names": "index,nrel,Ll,Lw,Gl,Gd,El,Ed\n"
    + rows(SHOOT[1:], "104,", True)
    + rows(SHOOT, "105,", True)
    + rows(SHOOT[2:], "303,", True),
    "dead tillers": f"id_dim,index_phytomer,{NAMES}\n"
    + rows(SHOOT, "1051,")
    + rows(SHOOT[:3], "3030,")
    + rows(SHOOT[2:], "4031,"),
}


@pytest.mark.parametrize("text", WITH_TILLER.values(), ids=WITH_TILLER)
def test_every_layout_gives_the_main_stem_then_its_tiller(text):
    main, tiller = read(text)
    np.testing.assert_allclose(main, SHOOT)
    np.testing.assert_allclose(tiller, SHOOT[2:])


# Plant, axis, cohort and sizes. Plant 3 is the rare leafy one, and 5 was lost young.
PLANTS = [
    (1, "MS", 1, 0.9 * SHOOT),
    (1, "T1", 4, SHOOT[:3]),
    (2, "MS", 1, 1.1 * SHOOT),
    (2, "T1", 4, 0.95 * SHOOT[2:]),
    (3, "MS", 1, 0.9 * SHOOT[[0, 0, 1, 2, 3, 4]]),
    (3, "T2", 5, SHOOT[:2]),
    (14, "MS", 1, SHOOT * [np.nan, 1, 1, 1, 1, 1]),
    (14, "T1", 4, 1.05 * SHOOT[2:]),
    (5, "MS", 1, SHOOT[:3]),
]


@pytest.mark.parametrize(
    ("columns", "label"), [("id_dim", "{0}{2}{3:02},"), ("id_plt,id_axis", "{0},{1},")]
)
def test_many_plants_give_the_mean_of_their_commonest_complete_shoots(columns, label):
    body = "".join(rows(sizes, label.format(*ids, len(sizes))) for *ids, sizes in PLANTS)
    main, tiller = read(f"{columns},index_phytomer,{NAMES}\n{body}")
    np.testing.assert_allclose(main, SHOOT)
    np.testing.assert_allclose(tiller, SHOOT[2:])


def test_rows_may_come_in_any_order_and_in_a_stated_unit():
    header = "index_phytomer," + NAMES.replace(",", " (mm),") + " (mm)\n"
    (main,) = read(header + "".join(reversed(rows(10 * SHOOT).splitlines(keepends=True))))
    np.testing.assert_allclose(main, SHOOT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"index_phytomer,{NAMES}\n" + rows(10 * SHOOT), "line 5: L_blade is '210'.*centimetres"),
        (f"index_phytomer,{NAMES}\n" + rows(SHOOT / 100), "L_blade is '0.21'.*centimetres"),
        (f"index_phytomer,{NAMES}\n" + rows(SHOOT * [1, 10, 1, 1, 1, 1]), "W_blade.*centimetres"),
        (MAIN_STEM.replace("L_blade", "L_blade (in)"), "must be in cm, mm or m"),
        (MAIN_STEM.replace("2,12,", "2,-12,"), "line 3: L_blade is '-12'"),
        (MAIN_STEM.replace("2,12,", "2,NA,"), "line 3: L_blade is 'NA'"),
        (MAIN_STEM.replace("2,12,", "3,12,"), "2 is expected"),
        (MAIN_STEM.replace("W_sheath", "girth"), "needs a column W_sheath or Gd"),
        (f"index_phytomer,{NAMES}\n" + rows(SHOOT[3:]), "has 2 leaves"),
        (f"id_axis,index_phytomer,{NAMES}\n" + rows(SHOOT, "T1,"), "no main stem"),
        (f"id_axis,index_phytomer,{NAMES}\n" + rows(SHOOT, "main,"), "must be MS or a tiller"),
    ],
)
def test_nonsense_is_refused_with_its_cause(text, message):
    with pytest.raises(PlantSimError, match=message):
        read(text)


def test_a_plant_has_the_sizes_of_its_table(grow):
    table = Text("dim.csv", MAIN_STEM)
    plant = grow(rows=1, columns=1, tillers=1, variation=0, dimensions=table)
    organs = plant.organs
    for kind, column in ((OrganKind.LEAF, 0), (OrganKind.SHEATH, 2)):
        chosen = organs.kind == kind
        assert chosen.sum() >= 4
        expected = SHOOT[organs.rank[chosen] - 1, column] / 100
        np.testing.assert_allclose(organs.length[chosen], expected)
    flag = np.flatnonzero(organs.kind == OrganKind.LEAF)[-1]
    assert organs.origin[flag, 2] == pytest.approx(0.04 + 0.09 + 0.16 + 0.15)
    area = plant.shapes.surface_area()[organs.shape[flag]]
    assert area == pytest.approx(0.76 * 0.14 * 0.015, rel=0.03)
