"""How often warcdex and trafilatura agree on a page's date, authors and canonical address.

Neither is the truth, so `--show` lists the pages on which they differ.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import unquote

from measuring import SAMPLE

from indexer import read_documents
from indexer.document.tally import Tally
from indexer.extract.html.charset import decode
from indexer.sources.inputs import find_shards, open_archive
from indexer.sources.reading import open_rendered_texts, to_captures
from indexer.sources.remote import Access

SETS = [SAMPLE.parents[1] / name for name in ("page_types", "extraction", "news")]
OUTCOMES = SAME, DIFFERENT, OURS, THEIRS, NEITHER = (
    *("same", "different", "only warcdex", "only trafilatura", "neither"),
)
Answers = dict[str, dict[str, str]]
"""The facts of each page, by its place in the archives."""


def same_day(ours: str, theirs: str) -> bool:
    """Ours is in UTC, and theirs is the day in the page's own time zone."""
    if ours.endswith("T00:00:00Z"):
        return ours.startswith(theirs)
    noon = datetime.fromisoformat(theirs).replace(hour=12, tzinfo=UTC)
    return abs(datetime.fromisoformat(ours) - noon) <= timedelta(hours=24)


def same_names(ours: str, theirs: str) -> bool:
    """trafilatura changes their case and drops their punctuation."""
    one, other = (sorted(re.findall(r"[^\W\d_]", each.casefold())) for each in (ours, theirs))
    return one == other


def same_address(ours: str, theirs: str) -> bool:
    one, other = (unquote(each).partition("#")[0].rstrip("/").lower() for each in (ours, theirs))
    return one == other


COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "published": same_day,
    "authors": same_names,
    "canonical_url": same_address,
}


def pages_in(folder: Path) -> Iterator[tuple[str, str]]:
    for shard in find_shards([str(folder)]).shards:
        tally = Tally()
        with open_archive(shard, Access()) as file, open_rendered_texts(shard, Access()) as texts:
            for capture in to_captures(file.records(tally, None), texts, tally):
                place = f"{capture.origin.file}:{capture.origin.offset}:{capture.origin.skip}"
                yield place, decode(capture)[0].decode("utf-8", "replace")


def peer_answers(folder: Path, kept: Path | None) -> Answers:
    """It gets no URL, which it would give back for a page that names none."""
    file = kept and kept / f"{folder.name}.json"
    if file and file.exists():
        return json.loads(file.read_bytes())
    from trafilatura import extract_metadata

    answers = {}
    for place, html in pages_in(folder):
        found = extract_metadata(html)
        values = (each or "" for each in (found.date, found.author, found.url))
        answers[place] = dict(zip(COMPARISONS, values, strict=True))
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(answers))
    return answers


def outcome_of(fact: str, ours: str, theirs: str) -> str:
    if ours and theirs:
        return SAME if COMPARISONS[fact](ours, theirs) else DIFFERENT
    return OURS if ours else THEIRS if theirs else NEITHER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, default=SETS, help="archives of HTML pages")
    parser.add_argument("--show", action="store_true", help="list the pages on which they differ")
    parser.add_argument("--keep", type=Path, help="a folder that keeps trafilatura's answers")
    options = parser.parse_args()
    counts: Counter[tuple[str, str, str]] = Counter()
    for folder in options.sets:
        answers = peer_answers(folder, options.keep)
        for page in read_documents(folder):
            place = f"{page['source_file']}:{page['source_offset']}:{page.get('source_skip', 0)}"
            for fact, theirs in answers[place].items():
                value = page.get(fact, "")
                ours = "; ".join(value) if isinstance(value, list) else value
                counts[fact, folder.name, outcome := outcome_of(fact, ours, theirs)] += 1
                if options.show and outcome not in (SAME, NEITHER):
                    url = page["warc_target_uri"]
                    print(fact, folder.name, outcome, repr(ours), repr(theirs), url, sep="\t")
    print(f"| Fact | Pages | {' | '.join(OUTCOMES)} | same, where both answer |")
    for fact in COMPARISONS:
        for name in (folder.name for folder in options.sets):
            row = [counts[fact, name, outcome] for outcome in OUTCOMES]
            share = f"{row[0] / both:.0%}" if (both := row[0] + row[1]) else ""
            print(f"| {fact} | {name} | {' | '.join(map(str, row))} | {share} |")


if __name__ == "__main__":
    main()
