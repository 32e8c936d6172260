import random
from collections import Counter

import pytest

from indexer import RunOptions
from indexer.api import build_postings
from indexer.postings import dumping
from indexer.postings.building import document_parts, merge_pass, merging, term_parts
from indexer.postings.storage.container import Container
from indexer.postings.storage.folder import publish_index
from indexer.postings.storage.index import Index
from tests.archives import write_crawl
from tests.inline import InlinePool
from tests.postings.indexes import USUAL, document, write_runs


def test_tasks_on_workers_write_the_bytes_that_the_driver_would(tmp_path, monkeypatch):
    monkeypatch.setattr(term_parts, "PART_BYTES", 1000)
    monkeypatch.setattr(merging, "FAN_IN", 2)
    crawl, index = write_crawl(tmp_path / "crawl", files=3), tmp_path / "index"

    def merged(driver_bytes):
        monkeypatch.setattr(merge_pass, "DRIVER_BYTES", driver_bytes)
        (index / "postings.json").unlink(missing_ok=True)
        titles = set()
        summary = build_postings(
            crawl, index, USUAL, RunOptions(workers=2), lambda shown: titles.add(shown.stage)
        )
        assert (summary.errors, summary.documents) == ([], 15)
        return "Merging" in titles, next(index.glob("*.postings")).read_bytes()

    by_driver, by_workers = merged(2**30), merged(0)
    assert (by_driver[0], by_workers) == (False, (True, by_driver[1]))


def test_parts_have_about_equal_work_and_make_the_same_index(tmp_path, monkeypatch):
    chance, words = random.Random(1), [f"w{number}x" for number in range(3000)]
    pages = [document(str(n % 190), " ".join(chance.choices(words, k=150))) for n in range(200)]
    runs = write_runs(tmp_path, *(pages[n::4] for n in range(4)))
    publish_index(tmp_path / "whole", runs, USUAL, InlinePool())

    class WatchingPool(InlinePool):
        def map(self, stage, items):
            yield from super().map(stage, items)
            for item in items if stage.title == "Merging" else ():
                with Container(item.output) as part:
                    sizes.append(part.facts["occurrences"])

    monkeypatch.setattr(term_parts, "PART_BYTES", 30_000)
    monkeypatch.setattr(document_parts, "PART_DOCUMENTS", 64)
    sizes, pool = [], WatchingPool()
    publish_index(tmp_path / "parts", runs, USUAL, pool)
    assert len(sizes) > 5 and max(sizes) < 1.5 * min(sizes)
    assert Counter(pool.stages)["Listing documents"] == 3
    with Index(tmp_path / "whole") as whole, Index(tmp_path / "parts") as parts:
        assert list(dumping.all_postings(parts)) == list(dumping.all_postings(whole))
        assert parts.norms == pytest.approx(whole.norms, rel=1e-12)
