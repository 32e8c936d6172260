"""Surveys an archive with its own reader, so that its parts agree with it on all damage too."""

import pickle
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from tempfile import SpooledTemporaryFile

from indexer.document.capture import Origin
from indexer.document.shard import Cut
from indexer.document.tally import Tally
from indexer.sources.limits import MAX_RECORD_BYTES
from indexer.sources.record import Record
from indexer.sources.rendered import RENDERED_TEXT_SCHEMES, as_requested, page_of_text
from indexer.sources.surveys.places import Place, Places, cuts_at, has_changed, starts_among
from indexer.sources.warc.segments import with_whole_segments

Read = Callable[[Origin | None, Tally], Iterator[Record]]
"""Gives the records from an origin on, or else all."""

_RECORD_WEIGHT = 1000
"""What a record costs beside its block, in bytes of a block."""
_URL_BYTES_IN_MEMORY = 4 * 2**20


def survey_records(
    read: Read, can_begin: Callable[[Origin], bool], beside: Iterable[Record], parts: int
) -> list[Cut]:
    tally, places, position = Tally(), Places(parts), 0
    types, is_wary = set[str](), False
    with closing(_Texts()) as texts:
        for record in read(None, tally):
            # The part before reads this record too, and must have nothing to report of it.
            if tally.damage:
                tally.damage.clear()
                is_wary |= _may_have_false_length(record)
            elif position >= places.wanted_from and not is_wary and can_begin(record.origin):
                places.add(Place(position, record.origin))
            texts.note(record, position)
            if record.url.lower().startswith(("http", "ftp")):
                types.add(record.type)
            position += len(record.block) + _RECORD_WEIGHT
        # A page and its conversion give one document, and may lie anywhere.
        is_mixed = "conversion" in types and not types.isdisjoint({"response", "resource"})
        starts = {} if is_mixed else starts_among(places.kept, position, parts)
        for record in beside:
            texts.note(record, None)
        lacking = texts.lacking(starts)
    return [cut._replace(texts=lacking.get(n, ())) for n, cut in enumerate(cuts_at(starts, parts))]


def _may_have_false_length(flawed: Record) -> bool:
    """The reader trusts no long length after such a one, which a later part could not know."""
    return flawed.oversized or flawed.missing + len(flawed.block) > MAX_RECORD_BYTES // 2


class _Texts:
    """The rendered texts, and the pages that may want them."""

    def __init__(self) -> None:
        self._pages = SpooledTemporaryFile(_URL_BYTES_IN_MEMORY)  # noqa: SIM115
        self._count = 0
        self._texts: dict[int, list[tuple[int | None, Origin]]] = defaultdict(list)

    def note(self, record: Record, position: int | None) -> None:
        """A companion's record has no position."""
        if record.url.startswith(RENDERED_TEXT_SCHEMES):
            self._texts[hash(page_of_text(record))].append((position, record.origin))
        elif position is not None and record.type in ("response", "resource", "conversion"):
            pickle.dump((position, record.url), self._pages)
            self._count += 1

    def lacking(self, starts: dict[int, Place]) -> dict[int, tuple[Origin, ...]]:
        """For each part, the texts of its pages that lie outside it."""
        numbers, positions = [0, *starts], [place.position for place in starts.values()]
        found = defaultdict(set)
        self._pages.seek(0)
        for _ in range(self._count if self._texts else 0):
            position, url = pickle.load(self._pages)
            own = bisect_right(positions, position)
            for place, origin in self._texts.get(hash(as_requested(url)), ()):
                if place is None or bisect_right(positions, place) != own:
                    found[numbers[own]].add(origin)
        return {number: tuple(sorted(origins)) for number, origins in found.items()}

    def close(self) -> None:
        self._pages.close()


def records_between(cut: Cut, read: Read, name: str, tally: Tally) -> Iterator[Record]:
    """It reads on to the next part's first record, as the reader of the whole file does."""

    def own() -> Iterator[Record]:
        for record in read(cut.start, tally):
            if record.origin == cut.stop:
                tally.records -= 1
                return
            # The rest of the file is other parts' to read.
            if cut.stop and record.origin.file == cut.stop.file and record.origin > cut.stop:
                break
            yield record
        if cut.stop:
            raise has_changed(name)

    return with_whole_segments(own(), lambda: read(cut.stop, Tally()) if cut.stop else ())
