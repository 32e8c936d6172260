"""warcdex.toml"""

import pytest
import typer

from indexer.cli.main import app
from indexer.cli.options.config import command_in, read_config
from indexer.cli.options.flag_defaults import defaults_for
from indexer.common.errors import SetupError
from tests.archives import exported, summary_of, write_crawl

ROOT = typer.main.get_command(app)
CLEAN = '[defaults]\nuuid-prefix = "Bücher"\n\n[export]\nlimit = 2\n'


@pytest.fixture
def defaults(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def of(content, *typed):
        stored = content if isinstance(content, bytes) else content.encode()
        (tmp_path / "warcdex.toml").write_bytes(stored)
        return defaults_for(read_config(ROOT), *command_in(ROOT, list(typed)), typed)

    return of


def test_a_run_takes_defaults_and_a_pipeline_and_names_the_file(warcdex, tmp_path):
    (tmp_path / "steps.py").write_text(
        "def first(documents):\n    for each in documents: each['extra']['a'] = 1\n"
        "def second(documents):\n    for d in documents: d['extra']['b'] = d['extra']['a']\n"
    )
    (tmp_path / "warcdex.toml").write_text(
        '[pipelines]\ninner = "steps:second"\nboth = ["steps:first", "inner"]\n'
        '[defaults]\njson = true\nlimit = 1\nenrich = "both"\n[export]\nto = "out"\nlimit = 2\n'
    )
    result = warcdex("export", write_crawl(tmp_path / "crawl", 1), "--limit", 3, cwd=tmp_path)
    assert summary_of(result)["indexed"] == 3
    assert [each["extra"] for each in exported(tmp_path / "out")] == [{"a": 1, "b": 1}] * 3
    assert "From warcdex.toml: --to, --json, --enrich\n" in result.stderr


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("uuid-prefix", "uuid_prefix"),
        CLEAN.replace("limit", "--limit"),
        CLEAN.replace("2", '"2"'),
    ],
)
def test_a_file_means_the_same_however_it_is_saved(defaults, saved):
    assert defaults(saved, "export") == {"uuid_prefix": "Bücher", "limit": "2"}


def test_a_default_reaches_only_the_commands_that_have_the_flag(defaults):
    content = '[defaults]\nes = "a"\n[postings.build]\nsince = 2020-01-02\n'
    assert defaults(content, "search") == {"es": ["a"]}
    assert defaults(content, "postings", "build") == {"since": "2020-01-02"}


def test_the_collection_of_loads_filters_no_search(defaults):
    content = '[defaults]\ncollection = "town"\n'
    assert defaults(content, "index") == {"collection": "town"}
    assert defaults(content, "search") == {}
    assert defaults(f'{content}[search]\ncollection = "a"', "search") == {"collection": "a"}


def test_a_default_reason_lets_rules_be_listed_and_lifted(defaults):
    content = '[remove]\nreason = "Court order"\n'
    assert defaults(content, "remove") == {"reason": "Court order"}
    assert defaults(content, "remove", "--list") == defaults(content, "remove", "--lift") == {}


def test_a_commands_own_default_sets_aside_the_general_ones_that_exclude_it(defaults):
    assert defaults('[defaults]\nes = "a"\n[index]\nsolr = "b"', "index") == {"solr": "b"}


def test_prepare_takes_the_defaults_of_the_command_that_it_prepares(defaults):
    content = '[index]\nindex = "a"\n[export]\nlimit = 2\n'
    assert defaults(content, "prepare") == {"index": "a"}
    assert defaults(content, "prepare", "--to", "out") == {"limit": "2"}


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("--solr=b", {"slurm", "slurm_jobs"}),
        ("--workers", {"es", "es_user"}),
        ("--es", {"es_user", "slurm", "slurm_jobs"}),
    ],
)
def test_a_typed_flag_sets_aside_the_defaults_that_exclude_it(defaults, typed, kept):
    content = '[defaults]\nes = "a"\nes-user = "me"\nslurm = true\nslurm-jobs = 4\n'
    assert defaults(content, "index", typed).keys() == kept


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("workers = 2", "workers belongs under [defaults]"),
        ("[default]\nworkers = 2", "Did you mean defaults?"),
        ("[defaults]\nworker = 2", "Did you mean workers?"),
        ("[search]\nredo = true", "redo is no flag of search"),
        ("[index]\nworkers = 0", "workers in [index]: Input should be greater"),
        ("[index]\nworkers = [1, 2]", "takes one value"),
        ('[index]\nredo = "no"', "write true or false"),
        ("[index]\nrun-dir = 'a'\nrun_dir = 'b'", "set twice"),
        ("[index]\nindex = “crawl”", "line 2"),
        ("[pipelines.mine]\nenrich = ['embedding']", "write each as in"),
        ("# Mühle".encode("cp1252"), "line 1: it is not UTF-8"),
        pytest.param("#" * 2**21, "over 1 MiB", id="huge"),
    ],
)
def test_a_slip_is_named(defaults, content, cause):
    with pytest.raises(SetupError, match=r"^warcdex\.toml") as refusal:
        defaults(content, "index")
    assert cause in str(refusal.value)


def test_a_pipeline_that_holds_itself_is_refused(defaults):
    defaults('[pipelines]\na = ["b"]\nb = ["a"]', "index")
    with pytest.raises(SetupError, match="holds itself"):
        list(read_config(ROOT).expanded(["a"]))


def test_the_variable_names_another_file_or_none(defaults, tmp_path, monkeypatch):
    (tmp_path / "other.toml").write_text("[export]\nlimit = 7")
    monkeypatch.setenv("WARCDEX_CONFIG", str(tmp_path / "other.toml"))
    assert defaults(CLEAN, "export") == {"limit": "7"}
    monkeypatch.setenv("WARCDEX_CONFIG", "")
    assert defaults(CLEAN, "export") == {}
