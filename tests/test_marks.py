"""The rules by which tests are selected, tried on a small suite."""

import os
import re
import subprocess
import sys

import pytest

from tests.conftest import REPOSITORY

SUITE = """
import pytest

@pytest.fixture
def kafka(): ...

@pytest.fixture
def topic(kafka): ...

def test_plain(): ...

def test_on_a_topic(topic): ...

@pytest.mark.quick
def test_chosen(topic): ...

@pytest.mark.slow
def test_skipped():
    pytest.skip("no server")
"""
STARTING = """
import pytest

@pytest.fixture
def start_node(): ...

def test_alone(start_node): ...

@pytest.mark.long
def test_beside(start_node): ...
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "test_small.py").write_text(SUITE)
    plugin = {"PYTEST_PLUGINS": "tests.marks", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def run(*arguments, **variables):
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | plugin | {"PYTHONPATH": str(REPOSITORY), "CI": ""} | variables,
            capture_output=True,
            text=True,
        )

    return run


@pytest.mark.parametrize(
    ("mark", "tests"), [("quick", ["plain", "chosen"]), ("kafka", ["on_a_topic", "chosen"])]
)
def test_marks_follow_from_fixtures(run, mark, tests):
    assert re.findall(r"test_(\w+) PASSED", run("-m", "pytest", "-v", "-m", mark).stdout) == tests


def test_a_long_test_may_start_a_node_beside_others(run, tmp_path):
    (tmp_path / "test_small.py").write_text(STARTING)
    assert re.findall(r"test_(\w+) PASSED", run("-m", "pytest", "-vm", "slow").stdout) == ["alone"]


def test_one_process_gets_all_tests_of_a_server_and_they_come_first(run, tmp_path):
    def passed(processes):
        spread = ("-p", "xdist.plugin", "--dist=loadgroup", "--no-loadscope-reorder")
        printed = run("-m", "pytest", "-v", "-n", processes, *spread).stdout
        return re.findall(r"\[(gw\d)\].* PASSED \S+::test_(\w+)", printed)

    (tmp_path / "test_other.py").write_text(SUITE)
    assert [test for _, test in passed("1")] == ["on_a_topic", "chosen"] * 2 + ["plain"] * 2
    assert len({process for process, test in passed("2") if test != "plain"}) == 1


def test_a_skip_fails_under_ci_alone(run):
    assert run("-m", "pytest").returncode == 0
    result = run("-m", "pytest", CI="true")
    assert (result.returncode, "no server" in result.stdout) == (1, True)


def test_a_test_that_no_step_runs_or_that_two_run_is_noticed(run):
    for report, marks in [("a", "quick"), ("b", "not quick")]:
        run("-m", "pytest", "-m", marks, "--junit-xml", report)
    check = REPOSITORY / "scripts/check_test_reports.py"
    assert "All 4 tests ran once" in run(check, "a", "b").stdout
    assert "There are 4 tests, but 2 ran" in run(check, "a").stderr
    assert "more than once:\ntest_small::test_plain" in run(check, "a", "b", "a").stderr
