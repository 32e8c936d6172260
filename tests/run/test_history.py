"""`status` and `retry` find a run by its folder, or by what it has filled."""

import json
import shutil
from dataclasses import replace

import pytest

from indexer import RunOptions, WarcdexError, export_archives, index_archives, link_archives
from indexer.run.destinations import named_destination
from indexer.run.state.history import History
from tests.archives import only_error
from tests.pages import client_for


@pytest.fixture
def options(scheduler, tmp_path):
    return RunOptions(scheduler=scheduler, run_dir=tmp_path / "run")


def test_a_folder_of_results_leads_to_a_run_folder_elsewhere(crawl, out, options, tmp_path):
    export_archives(crawl, out, options=options)
    export_archives(crawl, tmp_path / "later", options=options)
    link_archives(crawl, tmp_path / "links", options=options)
    found = History(crawl / ".." / out.name)
    assert (found.folder.path, found.destination.folder) == (options.run_dir, out)
    assert History(options.run_dir).destination.folder == tmp_path / "later"
    assert History(tmp_path / "links").folder.path == options.run_dir / "links"

    # The run folder speaks of the original alone.
    with pytest.raises(WarcdexError, match="is not a run folder"):
        History(shutil.copytree(out, tmp_path / "copy"))


def test_the_latest_of_several_run_folders_is_meant(crawl, out, options):
    export_archives(crawl, out, options=options)
    export_archives(crawl, out, options=replace(options, run_dir=None))
    assert History(out).folder.path == out / ".warcdex/run"
    export_archives(crawl, out, options=options)
    assert History(out).folder.path == options.run_dir


def test_an_export_that_has_not_got_past_its_links_shows_those(crawl, out, scheduler):
    (crawl / "lost.warc").write_text("Access denied")
    assert export_archives(crawl, out, options=RunOptions(scheduler=scheduler, links=True)).errors
    for folder in (out, out / ".warcdex/run"):
        assert History(folder).destination.kind == "links"


def test_indexes_that_share_a_run_folder_are_told_apart(
    warcdex, crawl, options, es_url, index_name, tmp_path, request
):
    names = [index_name, f"{index_name}-one"]
    request.addfinalizer(lambda: client_for(es_url).indices.delete(index=names[1]))
    for name, inputs in zip(names, (crawl, min(crawl.iterdir())), strict=True):
        assert not index_archives(inputs, es=es_url, index=name, options=options).errors
    assert History.of(named_destination(es=es_url, index=names[1])).destination.index == names[1]

    (tmp_path / "warcdex.toml").write_text(f'[defaults]\nes = "{es_url}"\nindex = "{index_name}"')
    assert json.loads(warcdex("status", "--json", cwd=tmp_path).stdout)["indexed"] == 15
    assert json.loads(warcdex("status", "run", "--json", cwd=tmp_path).stdout)["indexed"] == 5
    assert "Name its run folder" in only_error(
        warcdex("status", "--index", "absent", cwd=tmp_path), 2
    )
    assert "or --index" in only_error(warcdex("status", "run", "--index", "a", cwd=tmp_path), 2)
