"""A file that a release left whole is not divided in its run folder."""

import pytest

from indexer import RunOptions
from indexer.run.planning.earlier_parts import divided_as_before
from indexer.run.planning.plan import make_plan
from indexer.run.state.folder import RunFolder
from indexer.sources import splitting
from tests.stored.release import HERE


@pytest.mark.parametrize("export", ["jsonl", "half"])
def test_finished_files_and_those_of_further_batches_stay_whole(release, monkeypatch, export):
    monkeypatch.chdir(release.folder)
    options = RunOptions()
    whole = make_plan(f"{HERE}/crawl", options)
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 200)
    divided = make_plan(f"{HERE}/crawl", options)
    assert len(divided.shards) > len(whole.shards)
    folder = RunFolder(release.folder / export / ".warcdex" / "run")
    assert divided_as_before(divided, folder, options) == whole
