"""Runs over files that are divided by a survey."""

import json
import os

import pytest

from indexer import RunOptions, export_archives
from indexer.cluster.stages import Stage
from indexer.common.errors import InputError
from indexer.document.shard import Part, Shard
from indexer.passes.contract import PassJob
from indexer.run.operations.retry import retry
from indexer.run.planning.surveys import SurveyingPool
from indexer.run.shard_task import Work
from indexer.run.state.digests import ShardTally
from indexer.run.state.history import History
from indexer.sources import splitting
from indexer.sources.inputs import find_shards
from indexer.sources.remote import Access
from tests.archives import exported, gzipped, page, record, response
from tests.inline import InlinePool
from tests.run.faults import export_with_faults
from tests.sources.test_surveys import INFO, SHELL, text_of


@pytest.fixture
def divide(monkeypatch):
    return lambda least=4000: monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", least)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.warc").write_bytes(b"".join(map(page, range(30))))
    return tmp_path / "a.warc"


@pytest.fixture
def export(out, scheduler):
    def run(inputs, to=out, **options):
        summary = export_archives(inputs, to, options=RunOptions(scheduler=scheduler, **options))
        assert not summary.errors
        return summary

    return run


def documents(folder):
    return sorted(exported(folder), key=lambda each: each["uuid"])


def test_a_file_that_was_finished_whole_stays_so_until_it_is_redone(export, divide, path, out):
    export(path)
    before = documents(out)
    divide()
    summary = export(path)
    assert (summary.shards_resumed, summary.shards_done) == (1, 0)
    assert export(path, redo=True).shards_done == export(path).shards_resumed == 3
    assert documents(out) == before


def test_batches_keep_their_shards(export, divide, path, out):
    (first := path.with_name("0.warc")).write_bytes(page("first"))
    export([first, path], batches=2, batch_num=1)
    divide()
    assert export([first, path], batches=2, batch_num=2).indexed == len(exported(out)) - 1 == 30


def test_a_trial_waits_for_no_survey_and_the_run_after_it_divides(export, divide, path, out):
    divide()
    assert export(path, limit=2).indexed == 2
    assert not list(out.glob(".warcdex/run/surveys/*"))
    assert export(path).shards_done == export(path, limit=2).shards_resumed == 3
    assert len(exported(out)) == 30


def test_a_revisit_gets_a_rendered_text_from_another_part(export, divide, path, out):
    url, digest = "http://example.org/app", {"WARC_Payload_Digest": "sha1:" + "A" * 32}
    records = [INFO, record(response(SHELL), url=url, name="app", **digest), *map(page, range(30))]
    revisit = record(response(b""), kind="revisit", url=url, name="again", **digest)
    path.write_bytes(gzipped([*records, text_of(url, "What it showed"), revisit]))
    export(path, path.parent / "whole")
    divide(3000)
    assert export(path).shards_done > 2
    assert documents(out) == documents(path.parent / "whole")
    assert [each["warc_target_uri"] for each in exported(out) if "it showed" in str(each)] == [
        url
    ] * 2


def test_divided_tables_that_share_ids_keep_all_rows(export, divide, tmp_path, out):
    tables = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    for table in tables:
        rows = ({"id": n, "text": f"Row {n} of {table.name}"} for n in range(100))
        table.write_text("\n".join(map(json.dumps, rows)))
    export(tables, tmp_path / "whole")
    divide(1900)
    assert sum(export(tables, batches=4, batch_num=n).indexed for n in (1, 4, 2, 3)) == 200
    assert documents(out) == documents(tmp_path / "whole")


def test_a_failed_page_of_a_part_is_retried(divide, path, out, scheduler):
    divide()
    options = RunOptions(scheduler=scheduler, max_failed=100)
    assert export_with_faults(path, out, {"doc-25": "exception"}, options).failed == 1
    assert retry(History(out), options, None).indexed == 1
    assert len({each["uuid"] for each in exported(out)}) == len(exported(out)) == 30


def test_a_file_is_surveyed_once_and_a_failure_is_not_kept(divide, path, tmp_path):
    def outcomes(work):
        stage = Stage("Cuts", lambda job, each, beacon: each.shard.cut, lambda each: 0)
        return [result for _, result in SurveyingPool(pool, tmp_path / "run").map(stage, work)]

    divide()
    work = [Work(shard, "") for shard in splitting.split(*find_shards([str(path)]).shards)]
    pool, away = InlinePool(PassJob(Access(), ())), path.rename(tmp_path / "away")
    assert [type(each) for each in outcomes(work)] == [InputError] * 3
    away.rename(path)
    first, second, third = outcomes(work[:2]) + outcomes(work[2:])
    assert (first.stop, second.stop) == (second.start, third.start) != (None, None)
    assert pool.stages.count("Dividing large files") == 2
    (kept,) = tmp_path.glob("run/surveys/*")
    kept.write_bytes(kept.read_bytes()[:20])
    assert outcomes(work) == outcomes(work) == [first, second, third]
    assert pool.stages.count("Dividing large files") == 3


def test_redo_surveys_a_file_again_that_has_kept_its_size_and_time(export, divide, path, out):
    divide()
    export(path)
    status = path.stat()
    path.write_bytes(b"".join(map(page, reversed(range(30)))))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert export(path, redo=True).indexed == len(exported(out)) == 30


def test_the_parts_digests_add_up_with_rendered_texts_beside_them():
    def digest(part):
        shard = Shard("a.warc", 20, "", (Shard("text.warc", 7, ""),), part)
        return int(ShardTally().content(shard).digest, 16)

    assert digest(Part(0, 0, 10)) + digest(Part(1, 10, 20)) == digest(None) != 0
