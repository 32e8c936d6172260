"""Inputs whose URL has a query."""

import random

import pytest

from indexer import RunOptions, export_archives
from indexer.document.shard import Shard
from indexer.run.operations.retry import retry
from indexer.run.state.history import History
from tests.archives import exported, gzipped, page
from tests.run.faults import export_with_faults
from tests.sources.remote.conftest import web  # noqa: F401

# ruff: noqa: F811 - the imported fixture.


def name_of(query, file="a.warc.gz"):
    return Shard(f"https://example.org/{file}?{query}", 0, "").name


@pytest.mark.parametrize("name", ["skip", "key", "st", "sp", "pageToken", "policy", "pass"])
def test_a_parameter_that_may_choose_the_file_tells_urls_apart(name):
    assert len({name_of(f"{name}=0"), name_of(f"{name}=20"), name_of("")}) == 3


def test_a_token_chooses_the_file_where_the_path_does_not():
    assert name_of("token=a", "download") != name_of("token=b", "download")


@pytest.mark.parametrize(
    "signed",
    [
        "X-Amz-Date={0}&X-Amz-Signature={0}",
        "AWSAccessKeyId={0}&Expires={0}&Signature={0}",
        "Policy={0}&Signature={0}&Key-Pair-Id={0}",
        "sv={0}&se={0}&sp={0}&skoid={0}&sig={0}",
        "token={0}",
        "jwt={0}&hmac={0}",
    ],
)
def test_a_new_signature_keeps_the_name(signed):
    assert name_of(signed.format(1)) == name_of(signed.format(2)) == name_of("")
    assert name_of(f"a=1&{signed.format(1)}&b=2") == name_of(f"b=2&a=1&{signed.format(2)}")


def test_no_part_of_a_query_is_in_what_is_stored():
    rng = random.Random(0)
    for _ in range(100):
        query = "".join(rng.choices(["hunter2", "=", "&", ";", "?", "/", "@", "%20", "key"], k=8))
        shard = Shard(f"https://example.org/a.warc?{query}", 0, "")
        assert "hunter2" not in shard.source_file + shard.name


def test_two_queries_give_two_files_and_no_value_is_stored(web, out, tmp_path, scheduler):
    options = RunOptions(scheduler=scheduler, cache_dir=tmp_path / "cache")
    secrets = "&key=hunter2&jwt=hunter2&pass=hunter2&hmac=hunter2&unheard_of=hunter2"
    for skip in (0, 20):
        url = web.put(f"a.warc.gz?skip={skip}", gzipped([page(skip)]) + b"damage") + secrets
        assert export_archives(url, out, options=options).indexed == 1
    assert export_archives(f"{url}&X-Amz-Signature=new", out, options=options).shards_resumed == 1
    assert sorted(each["warc_trec_id"] for each in exported(out)) == ["doc-0", "doc-20"]
    for path in tmp_path.rglob("*"):
        assert "hunter2" not in path.name
        assert path.is_dir() or b"hunter2" not in path.read_bytes(), path


def test_another_file_behind_what_looks_like_a_signature_replaces_nothing(web, out, scheduler):
    for number in (1, 2):
        url = web.put(f"a.warc.gz?token={number}", gzipped([page(number)]))
        summary = export_archives(url, out, options=RunOptions(scheduler=scheduler))
    assert "now gives another file" in summary.errors[0]
    assert [each["warc_trec_id"] for each in exported(out)] == ["doc-1"]


def test_forbidden_files_in_a_row_do_not_hold_up_those_behind_them(web, out, tmp_path):
    names = [f"{number}.warc.gz" for number in range(9)]
    for number, name in enumerate(names):
        web.put(name, gzipped([page(number)]))
    web.forbidden = {f"/{name}" for name in names[:7]}
    (tmp_path / "paths").write_text("\n".join(names))
    options = RunOptions(workers=1, base_url=f"{web.url}/?sig=valid")
    assert export_archives(tmp_path / "paths", out, options=options).shards_left == 9
    again = export_archives(tmp_path / "paths", out, options=options)
    assert (again.shards_left, len(again.errors)) == (7, 7)


def test_a_retry_asks_for_the_query_and_never_reads_another_file(web, out, scheduler):
    options = RunOptions(scheduler=scheduler)
    web.put("a.warc.gz", gzipped([page(9)]))
    url = web.put("a.warc.gz?skip=1", gzipped([page(1), page(2)]))
    export_with_faults(url, out, {"doc-1": "exception"}, options)

    def retried(*urls):
        history = History(out)
        return retry(history, options, None, urls)

    for wrong in ([], [f"{web.url}/a.warc.gz?skip=2"]):
        assert "Give its URL" in retried(*wrong).errors[0]
    assert retried(f"{web.url}/?skip=1").indexed == 1
    assert sorted(each["warc_trec_id"] for each in exported(out)) == ["doc-1", "doc-2"]


def test_a_list_is_not_gone_through_while_its_server_refuses(web, out, tmp_path, scheduler):
    (tmp_path / "paths").write_text("".join(f"{number}.warc.gz\n" for number in range(40)))
    web.faults = [403] * 40
    options = RunOptions(scheduler=scheduler, base_url=f"{web.url}/?sig=expired")
    summary = export_archives(tmp_path / "paths", out, options=options)
    assert "stopped asking" in summary.errors[-1]
    assert (summary.shards_left, len(web.gets) < 15) == (40, True)
