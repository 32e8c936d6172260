import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer import RunOptions
from indexer.cluster.client import check_cluster_options
from indexer.cluster.slurm.sbatch import megabytes_in, minutes_in, resources_of
from indexer.common.errors import SetupError
from tests.archives import only_error, write_crawl


@pytest.mark.parametrize("typed", ["16G", "16GB", "16 gib", "16384", "16384M", "0.015625T"])
def test_memory_is_read_as_slurm_reads_it(typed):
    assert megabytes_in(typed) == 16384


@pytest.mark.parametrize(
    "typed", ["2160", "2160:00", "36:00:00", "1-12", "1-12:00", "1-12:00:00", "36h", " 1.5D "]
)
def test_every_form_of_a_time_is_read(typed):
    assert minutes_in(typed) == 2160


@settings(derandomize=True)
@given(st.integers(1, 10**7))
def test_a_time_is_rounded_up_to_minutes(seconds):
    typed = f"{seconds // 86400}-{seconds // 3600 % 24}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    assert 0 <= minutes_in(typed) * 60 - seconds < 60


def test_an_option_is_one_argument_however_it_is_typed():
    typed = ["--account=lab", "--account lab", "-A lab", "-Alab", "--exclusive", "--comment=a b"]
    further = resources_of(RunOptions(slurm_option=typed)).further
    assert further == (*["--account=lab"] * 2, *["-Alab"] * 2, "--exclusive", "--comment=a b")


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"slurm": True, "scheduler": "tcp://127.0.0.1:1"}, "leave out `scheduler`"),
        ({"slurm": True, "workers": 2}, "leave out `workers`"),
        ({"slurm_queue": "main"}, "`slurm_queue` has no effect without `slurm`"),
        ({"slurm_jobs": 2}, "`slurm_jobs` has no effect without `slurm`"),
        ({"slurm": True, "slurm_memory": "lots"}, "such as 16G"),
        ({"slurm": True, "slurm_memory": "16"}, "is 16 MB for a whole job"),
        ({"slurm": True, "slurm_walltime": "1:2:3:4"}, "such as 04:00:00"),
        ({"slurm": True, "slurm_walltime": "0"}, "such as 04:00:00"),
        ({"slurm": True, "slurm_option": "account=lab"}, "is no option of sbatch"),
        ({"slurm": True, "slurm_option": "--mem=4G"}, "Use `slurm_memory`"),
        ({"slurm": True, "slurm_option": "-J mine"}, "cannot keep track"),
    ],
)
def test_wrong_flags_are_named(given, named):
    with pytest.raises(SetupError, match=named):
        check_cluster_options(RunOptions(**given))


def test_a_machine_without_slurm_is_told_so(warcdex, tmp_path):
    arguments = [write_crawl(tmp_path), "--to", tmp_path / "out", "--slurm"]
    result = warcdex("export", *arguments, "--slurm-interface", "lo", env={"PATH": tmp_path})
    assert "sbatch is not on the PATH" in only_error(result, 2)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "dask_jobqueue", None)
    with pytest.raises(SetupError, match=r"pip install 'warcdex\[slurm\]'"):
        check_cluster_options(RunOptions(slurm=True))
