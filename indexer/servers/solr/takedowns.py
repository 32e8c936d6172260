"""A collection's takedown rules, and the pages that they cover.

The rules are a note in the schema, which any account that loads can read. Beside it is an empty
field with the note's number. A change deletes that field and adds the next, and Solr applies all or
none of a request, so of two calls that have read the same note only one succeeds.
"""

import json
import re
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson

from indexer.common.backoff import PATIENCE
from indexer.common.errors import SetupError
from indexer.common.takedowns import Rule, Takedowns
from indexer.servers.removal.candidates import HOST, URL, Candidates
from indexer.servers.removal.holder import PAGES_A_REQUEST, Holder, Page, rules_in, stored_form
from indexer.servers.solr.collection import NOT_FOUND, Collection
from indexer.servers.solr.schema import DOMAINS
from indexer.servers.solr.server import SolrError, patiently

_NOTE = "warcdex_takedowns"
# ZooKeeper takes a file of 1 MB, and the rest of the schema needs a tenth of that.
_LONGEST_NOTE = 800_000
_OVERTAKEN = re.compile(r"already exists|is not present in this schema")


@dataclass
class CollectionHolder(Holder):
    collection: Collection
    patience: float = PATIENCE

    def __post_init__(self) -> None:
        self.name = self.collection.name

    def rules(self) -> Takedowns:
        return patiently(self._read, self.patience)[1]

    def change(self, added: Sequence[Rule] = (), lifted: Sequence[Rule] = ()) -> None:
        if added or lifted:
            patiently(partial(self._change, added, lifted), self.patience)

    def refresh(self) -> None:
        self._select({"q": "*:*", "rows": 0})  # A commit would wait for a missing index shard.
        self._update({"commit": {}})

    def pages(self, wanted: Sequence[Candidates]) -> Iterator[Page]:
        query = " ".join((f"(+{URL}:* -{HOST}:*)", *map(_query, wanted)))
        # If all these fields had doc values, Solr would give those, which cut a long address.
        asked = {"q": "*:*", "fq": f"{{!lucene q.op=OR}}{query}", "fl": f"uuid,{URL},warc_date"}
        cursor, before = "*", ""
        while cursor != before:
            paging = {"sort": "uuid asc", "rows": PAGES_A_REQUEST, "cursorMark": cursor}
            answer = self._select(asked | paging)
            yield from (Page(one["uuid"], one.get(URL, "")) for one in answer["response"]["docs"])
            cursor, before = answer["nextCursorMark"], cursor

    def delete(self, pages: Sequence[Page]) -> None:
        self._update({"delete": [page.id for page in pages]})

    def _select(self, parameters: dict[str, Any]) -> Any:
        return patiently(partial(self.collection.select, parameters), self.patience)

    def _update(self, command: dict[str, Any]) -> None:
        post, body = self.collection.server.post, orjson.dumps(command)
        patiently(partial(post, f"{self.name}/update", body), self.patience)

    def _read(self) -> tuple[int, Takedowns]:
        """With the note's number, which is 0 before the first rule."""
        try:
            fields = self.collection.server.get(f"{self.name}/schema/fields", {"fl": _NOTE})
        except SolrError as error:
            if error.status not in (400, *NOT_FOUND):
                raise
            # One that is gone has no rules, and the next write says that it is gone.
            if self.collection.find() is None:
                return 0, Takedowns()
            error.may_pass = True
            raise
        for field in fields["fields"]:
            stored = json.loads(zlib.decompress(urlsafe_b64decode(field["default"])))
            return stored["number"], Takedowns(rules_in(stored))
        return 0, Takedowns()

    def _change(self, added: Sequence[Rule], lifted: Sequence[Rule]) -> None:
        number, held = self._read()
        rules = list(Takedowns([*held, *added]).without(Takedowns(lifted)))
        packed = zlib.compress(json.dumps(stored_form(number=number + 1, rules=rules)).encode())
        note = {"name": _NOTE, "type": "note", "default": urlsafe_b64encode(packed).decode()}
        if added and len(note["default"]) > _LONGEST_NOTE:
            raise SetupError(
                f"The schema of '{self.name}' has no room for more than its {len(held):,} takedown "
                "rules. Lift some, and put a `prefix` or a `host` in their place."
            )
        mark = {"name": f"{_NOTE}_{number + 1}", "type": "note"}
        commands: dict[str, Any] = {"add-field": [note, mark]}
        if number:
            last = {"name": f"{_NOTE}_{number}"}
            commands = {"delete-field": last, "add-field": mark, "replace-field": note}
        try:
            self.collection.server.post(f"{self.name}/schema", orjson.dumps(commands))
        except SolrError as error:
            error.may_pass = error.may_pass or bool(_OVERTAKEN.search(error.reason))
            raise


def _query(wanted: Candidates) -> str:
    names = [(HOST, one) for one in wanted.hosts] + [(DOMAINS, one) for one in wanted.domains]
    parts = [" ".join(f'{field}:"{name}"' for field, name in names)]
    for field, pattern in wanted.patterns.items():
        # A value that is too long has doc values, by which Solr tells that it exists, but no term.
        parts.append(f"{field}:/{pattern}/ filter(*:* -{field}:/.+/)")
    return "({})".format(" ".join(f"+({part})" for part in parts))
