import json
from contextlib import contextmanager

import pytest

from indexer import RunOptions
from indexer.run.driver import run
from indexer.run.plan import make_plan
from indexer.sinks.jsonl import JsonLinesSink
from tests.archives import exported, write_crawl


class ChoosySink(JsonLinesSink):
    """Spoils one document on its way into a real export."""

    @contextmanager
    def open(self, name, tally):
        with super().open(name, tally) as write:

            def spoil(document):
                document.title += "\ud800" if document.id == "doc-7" else ""
                write(document)

            yield spoil


@pytest.mark.parametrize(("max_failed", "errors"), [(1, 1), (10, 0)])
def test_a_failed_page_is_logged_and_counts_on_resume_too(tmp_path, scheduler, max_failed, errors):
    options = RunOptions(scheduler=scheduler, max_failed=max_failed)
    plan = make_plan(write_crawl(tmp_path / "crawl"), options)
    first, second = (
        run(plan, ChoosySink(tmp_path / "out"), tmp_path / "run", options, None) for _ in range(2)
    )
    assert (first.indexed, first.failed, len(exported(tmp_path / "out"))) == (14, 1, 14)
    assert len(first.errors) == len(second.errors) == errors
    (log,) = (tmp_path / "run/failures").iterdir()
    failure = json.loads(log.read_text())
    assert (failure["id"], failure["file"]) == ("doc-7", str(tmp_path / "crawl/part-01.warc.gz"))
