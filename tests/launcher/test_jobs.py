"""Tables of jobs, and scripts over seeds, become the commands that a user would type."""

import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.launcher.jobs import read_jobs

CLEAN = "verb,file,row_spacing,light,report\nwheat,,0.2,yes,a b.json\nscan,-é.laz,,,b.json\n"
COMMANDS = [
    ("wheat", "--light", "--report=a b.json", "--row-spacing=0.2"),
    ("scan", "./-é.laz", "--report=b.json"),
]


@pytest.fixture
def commands(tmp_path):
    def read(text, seeds=None, more=(), name="jobs.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return [job.arguments for job in read_jobs(tmp_path / name, seeds, more)]

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffsep=;\r\n" + CLEAN.replace(",", ";").replace("\n", ";;\r\n"),
        'A "trial of each verb\n\n' + CLEAN.replace(",", "\t").replace("\n", "\r\r"),
        CLEAN.replace(",", " , ").replace("yes", "TRUE").replace("row_spacing", "Row Spacing"),
        CLEAN.replace("report", "--report,# note")
        .replace("b.json", '"b.json",why')
        .replace('a "b', '"a b')
        + "# tree,,,,c.json",
    ],
)
def test_a_table_as_people_save_it(commands, text):
    assert commands(text) == COMMANDS


def test_files_colours_and_switches(commands):
    (found,) = commands("leaf_colour,verb,file,file,leaves\n0.1 0.3 0,scan,a.laz,b.laz,no")
    assert found == ("scan", "a.laz", "b.laz", "--leaf-colour", "0.1", "0.3", "0", "--no-leaves")


def test_seeds_go_where_they_are_asked_for_or_else_in_a_flag(commands):
    assert commands("verb,o\ntree,t{seed}.glb", "1,7", ["--age=9"]) == [
        ("tree", f"--output=t{seed}.glb", "--age=9", f"--seed={seed}") for seed in (1, 7)
    ]
    for more, expected in ((["out"], ("out", "--seed=4")), (["{seed}", "out"], ("4", "out"))):
        found = commands("", "2-4", more, "make.py")
        assert len(found) == 3 and found[-1][2:] == expected


@pytest.mark.parametrize(
    ("text", "seeds", "cause"),
    [
        ("seed,output\n1,a.glb", None, "column verb"),
        ("verb,seed\n", None, "no jobs"),
        ("verb,seed,Seed\nwheat,1,2", None, "more than one column 'seed'"),
        ("verb\nwheat\n\nbatch", None, "line 4: verb is 'batch'"),
        ("verb,spacing\nwheat,0,2", None, "line 2: '2' is in a column without a name"),
        ('verb,report\nwheat,"a.json\ntree,b.json', None, "line 2: .* is a quote open"),
        ("verb\nrun", None, "needs a column script"),
        ("verb\nwheat\nwheat", None, "line 3 repeats line 2"),
        ("verb,report\nwheat,a.json\ntree,./a.json", None, "line 2 and line 3 both write"),
        ("verb,report\nwheat,a.json", "0-1", "seed 0 and line 2, seed 1 both write"),
        ("verb,report\nwheat,{seed}.json", None, "give --seeds"),
        ("verb,seed\nwheat,3", "0-1", "seed of its own"),
        ("verb\nwheat", "9-2", "like 0-99"),
        ("verb\nwheat", "0-2000000000", "at most 100,000 jobs"),
    ],
)
def test_a_fault_is_named_before_any_job_runs(commands, text, seeds, cause):
    with pytest.raises(PlantSimError, match=cause):
        commands(text, seeds)
