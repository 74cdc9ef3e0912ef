import numpy as np
import pytest

from plantsim.core.base import randomness
from plantsim.core.base.arrays import gather, ints, rotations
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.files import staged
from plantsim.core.base.indices import spread_out
from plantsim.core.base.kernels import parallel_kernel, prange
from plantsim.core.base.progress import Progress, finish, within
from plantsim.core.base.randomness import draw, subkey


@parallel_kernel
def _draws(stream, out):
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = draw(subkey(stream, i), j)


def test_kernels_and_numpy_draw_the_same_numbers():
    compiled = np.empty((50, 3))
    _draws(randomness.key(7, "leaf"), compiled)
    plain = randomness.uniform(7, "leaf", np.arange(50)[:, None], np.arange(3))
    assert np.array_equal(compiled, plain)


def test_draws_are_uniform_and_streams_are_independent():
    index = np.arange(100_000)
    first, second = (randomness.uniform(seed, "leaf", index) for seed in (1, 2))
    assert np.histogram(first, 10, (0, 1))[0] == pytest.approx(10_000, rel=0.04)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.01
    assert abs(np.corrcoef(first[1:], first[:-1])[0, 1]) < 0.01
    assert randomness.normal(1, "leaf", index).std() == pytest.approx(0.99, abs=0.01)


def test_rotations_are_right_handed():
    assert rotations([0, 0, 1], np.pi / 2) @ [1, 0, 0] == pytest.approx([0, 1, 0])


def test_gather_lays_runs_end_to_end():
    source, start = gather(ints([0, 2, 2, 5]), ints([2, 1, 0, 2]))
    assert source.tolist() == [2, 3, 4, 0, 1, 2, 3, 4]
    assert start.tolist() == [0, 3, 3, 5, 8]


def _job(log):
    try:
        yield Progress("first", 0.0)
        yield Progress("second", 0.5)
        return "result"
    finally:
        log.append("closed")


def test_a_job_reports_progress_within_its_share():
    seen = []
    assert finish(within(_job([]), 0.2, 0.6), seen.append) == "result"
    assert [fraction for _, fraction in seen] == pytest.approx([0.2, 0.4])


def test_closing_a_job_cancels_the_part_that_was_running():
    log = []
    job = within(_job(log), 0, 1)
    next(job)
    job.close()
    assert log == ["closed"]


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    target = tmp_path / "out.txt"
    target.write_text("earlier")
    with pytest.raises(PlantSimError), staged(target) as draft:
        draft.write_text("half")
        raise PlantSimError("stop")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_impossible_name_is_refused_before_the_work(tmp_path):
    with pytest.raises(PlantSimError, match="cannot write"), staged(tmp_path / "new" / ("n" * 300)):
        pytest.fail("the work began")


def test_indices_are_spread_over_more_than_32_bits_can_multiply():
    indices = spread_out(2_000_000, 12_000)
    assert (np.diff(indices) > 0).all() and indices[-1] > 1_999_000
