import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.io.tables import read_table

SPELLINGS = {
    "clean": "rank,length\n1,9.5\n2,12.25\n",
    "semicolons": "rank;length\n1;9,5\n2;12,25\n",
    "tabs": "rank\tlength\n1\t9,5\n2\t12,25\n",
    "aligned": "rank  length\n   1    9.5 \n   2  12.25\n",
    "quoted": '"rank","length"\n"1","9,5"\n"2","12,25"\n',
    "quoted header": '"rank" "length"\n1 9.5\n2 1.225e1\n',
    "windows": "\ufeffrank,length\r\n1,9.5\r\n2,12.25\r\n",
    "old mac": "rank,length\r1,9.5\r2,12.25",
    "title": "Trial 3, 2011\n\nrank,length\n1,9.5\n\n2,12.25\n,\n",
    "spreadsheet": "sep=;\nLeaves;;\n Rank ;LENGTH (cm);\n1;9,5;\n2;12,25;\n",
    "comments": "# by hand\nrank,length\n1,9.5\n# 7,7\n2,12.25\n",
    "units row": "rank,length\n-,cm\n1,9.5\n2,12.25\n",
    "reordered": "note,length,rank\ntorn,9.5,1\n,12.25,2\n",
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_numbers(text):
    table = read_table("t.csv", text)
    assert table.numbers(table.require("rank")).tolist() == [1, 2]
    assert table.numbers(table.require("length")).tolist() == [9.5, 12.25]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("1 2 3\n4 5 6\n", [[1, 4], [2, 5], [3, 6]]),
        ("2\n1 2 3\n4 5 6\n7 8 9\n", [[1, 4, 7], [2, 5, 8], [3, 6, 9]]),
        ("0,05\n-1,25\n", [[0.05, -1.25]]),
        ("x,y\n1,5\n2,5\n", [[1, 2], [5, 5]]),
        ("angle\n1,5\n2,5\n", [[1.5, 2.5]]),
        ("1,5 −2\n3 4,5\n", [[1.5, 3], [-2, 4.5]]),
    ],
)
def test_columns_are_found_without_names(text, columns):
    table = read_table("t.txt", text)
    assert [table.numbers(column).tolist() for column in range(table.width)] == columns


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of numbers"),
        ("a,b\n", "no rows of numbers"),
        ("a,b,c\n1,2\n1,2,3\n4,5,6\n", "line 2: expected 3 cells, not 2"),
        ("a,b\n1,2\n3,4\n5,6,5\n", "line 4: expected 2 cells, not 3"),
        ("a,b\n1,2,5\n3,4,5\n", "names 2 columns"),
        ("a,b,c\n1.0,NA,NA\n1,2,3\n", "line 2: b is 'NA'"),
        ("a,b\n1,2\n\n3,inf\n", "line 4: b is 'inf'"),
        ("a,b\n1,2\n3,1e999\n", "must be a number"),
        ("a;b\n1;2.5\n3;1,234\n", "also has decimal points"),
        ('a,b\n1,"1,234"\n3,"12,345"\n', "decimals or thousands"),
        ("a;b\n1,5;1.234,5\n2,5;2.234,5\n", "1.234,5"),
        ('a,b\n1.5,"1,234.5"\n2.5,"2,234.5"\n', "groups thousands"),
        ("when,b\n10:15:00,about 1\n10:15:01,2\n10:15:02,3\n", "line 2: b is 'about 1'"),
        ("name,b\ntop,#DIV/0!\ntop,2\ntop,3\n", "line 2: b is '#DIV/0!'"),
        ("1,5\n2,5\n", "one number or two"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(PlantSimError, match=message):
        read_table("t.csv", text).numbers(1)


def test_gaps_are_allowed_only_when_asked_for():
    table = read_table("t.csv", "a,b\n1,NA\n2,\n3,4\n5,6\n7,8\n")
    np.testing.assert_array_equal(table.numbers(1, gaps=True), [np.nan, np.nan, 4, 6, 8])


def test_a_spreadsheets_error_value_is_a_cell_and_not_a_comment():
    table = read_table("t.csv", "# logger\n1\n2\n#N/A\n4\n5\n")
    np.testing.assert_array_equal(table.numbers(0, gaps=True), [1, 2, np.nan, 4, 5])
    with pytest.raises(PlantSimError, match="line 3"):
        read_table("t.csv", "1\n2\n#DIV/0!\n4\n5\n").numbers(0, gaps=True)


def test_names_and_units():
    table = read_table("t.csv", "L blade (mm),width,Width\n1,2,3\n")
    assert (table.find("L_blade"), table.unit(0), table.unit(1)) == (0, "mm", "")
    with pytest.raises(PlantSimError, match="more than one width"):
        table.find("width")
    with pytest.raises(PlantSimError, match="needs a column rank; its columns are 'L blade"):
        table.require("rank")


@pytest.mark.parametrize(
    ("name", "headers", "shape"),
    [
        ("motion/dlc_single.csv", 3, (97, 43)),
        ("motion/kinovea_TPlano.txt", 1, (128, 3)),
        ("clouds/adtree_tree33.xyz", 0, (10005, 3)),
        ("clouds/voxr_Tree_t0.asc", 1, (49054, 3)),
    ],
)
def test_real_files(shared_data, name, headers, shape):
    table = read_table(name, (shared_data / name).read_text())
    assert (len(table.headers), (len(table), table.width)) == (headers, shape)
