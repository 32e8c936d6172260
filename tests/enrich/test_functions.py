"""Users' functions, through the command."""

import pytest

from indexer.enrich.functions import open_function
from tests.archives import exported, only_error, summary_of, write_crawl

TAGGING = """
from indexer import Drop

def tag(documents):
    for each in documents:
        each["extra"]["tag"] = "{}"
    return [Drop("too dull") if each["title"] == "Page 0" else each for each in documents]

tag.reads = ["title", "body"]
"""
FAULTY = """
import ctypes, pathlib, time

def stamp(documents):
    for each in documents:
        each["extra"]["time"] = time.time()

def check(documents):
    if pathlib.Path(__file__).with_name("broken").exists():
        for each in documents:
            if each["title"] == "Page 2":
                {}
"""


@pytest.fixture
def export(warcdex, tmp_path):
    crawl = write_crawl(tmp_path / "crawl", files=1)

    def run(*flags, to="out", **keywords):
        return warcdex("export", crawl, "--to", to, "--json", *flags, cwd=tmp_path, **keywords)

    return run


def test_a_function_adds_and_drops_and_is_run_again_once_edited(export, tmp_path):
    (tmp_path / "mine.py").write_text("from tagging import tag\nprint('Loaded')")
    (tmp_path / "tagging.py").write_text(TAGGING.format("old"))
    summary = summary_of(export("--enrich", "mine:tag"))
    assert (summary["indexed"], summary["skipped"]) == (4, {"too dull": 1})
    (tmp_path / "tagging.py").write_text(TAGGING.format("newer"))
    result = export("--enrich", "mine:tag")
    assert "Changed since the last run: --enrich" in result.stderr
    assert [each["extra"] for each in exported(tmp_path / "out")] == [{"tag": "newer"}] * 4


def test_a_functions_own_processes_end_with_the_run(export, tmp_path):
    (tmp_path / "pooled.py").write_text(
        "from concurrent.futures import ProcessPoolExecutor\n"
        "pool = ProcessPoolExecutor(1)\n"
        "def count(documents):\n    pool.submit(len, documents).result()\n"
    )
    # One that lived on would hold the pipes open.
    assert summary_of(export("--enrich", "pooled:count", timeout=120))["indexed"] == 5


def test_an_entry_point_is_found_and_a_second_run_comes_from_the_cache(export, tmp_path):
    package = tmp_path / "site" / "tagger-1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: tagger\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[warcdex.enrichers]\ntagger = tagger:tag\n")
    (package.parent / "tagger.py").write_text(TAGGING.format("a"))
    flags, env = ["--enrich", "tagger", "--enrich-cache", "cache"], {"PYTHONPATH": package.parent}
    assert summary_of(export(*flags, env=env))["cached"] == 0
    assert summary_of(export(*flags, to="again", env=env))["cached"] == 5
    assert exported(tmp_path / "again") == exported(tmp_path / "out")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("ctypes.string_at(1)", "Segmentation fault"),
        ("raise SystemExit(3)", "exit status 3"),
        ("time.sleep(600)", "longer than --enrich-timeout"),
    ],
)
def test_a_fault_costs_one_document_which_is_retried_from_any_folder(
    export, warcdex, tmp_path, fault, cause
):
    package = tmp_path / "checks"
    package.mkdir()
    (package / "faulty.py").write_text(FAULTY.format(fault))
    (package / "broken").touch()
    stamp = ("--enrich", "checks.faulty:stamp")
    result = export(*stamp, "--enrich", "checks.faulty:check", "--enrich-timeout", "3s")
    assert (summary_of(result, status=1)["indexed"], summary_of(result, 1)["failed"]) == (4, 1)
    assert cause in result.stderr
    (package / "broken").unlink()
    assert summary_of(warcdex("retry", tmp_path / "out", "--json"))["indexed"] == 1
    assert len(exported(tmp_path / "out")) == 5


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("embeddings", "Give embedding, entities"),
        ("absent:tag", "No module named 'absent'"),
        ("absent.py:tag", "absent.py does not exist"),
        ("mine:tga", "has no function tga"),
        ("localhost:50051", "Write grpc://localhost:50051"),
        ("typo:tag", "SyntaxError"),
        ("json:tag", "Rename your file"),
    ],
)
def test_a_wrong_name_is_explained(export, tmp_path, name, cause):
    for module in ("mine", "json"):
        (tmp_path / f"{module}.py").write_text(TAGGING.format("a"))
    (tmp_path / "typo.py").write_text("def tag(")
    # With the working directory on the path, this json.py would break Python itself.
    assert cause in only_error(export("--enrich", name, env={"PYTHONSAFEPATH": 1}), 2)


@pytest.mark.parametrize("is_installed", [False, True])
def test_the_version_follows_all_of_the_users_code_that_is_imported(
    tmp_path, monkeypatch, is_installed
):
    name = f"rated_{is_installed}"
    files = {
        f"{name}/__init__.py": "",
        f"{name}/main.py": f"import json\ndef rate(documents):\n    from {name}.model import RANK",
        f"{name}/model.py": "from . import settings\nRANK = 1",
        f"{name}/settings.py": f"import {name}.model\nREVISION = 'a'",
        f"{name}/unused.py": "",
    }
    (tmp_path / name).mkdir()
    for file, source in files.items():
        (tmp_path / file).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    typed = f"{name}.main:rate" if is_installed else f"{tmp_path / name}/main.py:rate"

    def version_after_editing(module):
        with (tmp_path / name / f"{module}.py").open("a") as file:
            file.write("\nEDITED = True")
        return open_function(typed).description.version

    first, second, *later = map(version_after_editing, ["main", "unused", "model", "settings"])
    assert first == second
    assert len({first, *later}) == 3
