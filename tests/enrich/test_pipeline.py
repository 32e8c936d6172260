"""The stage alone, with enrichers that are written here."""

import mmap
import random

import numpy as np
import pandas
import pytest
import urllib3

from indexer import Drop
from indexer.cluster.sandbox.beacon import BEACON_BYTES, Beacon, look_at
from indexer.common.errors import EnricherError, SetupError
from indexer.document.document import FIELDS
from indexer.document.protobuf import DocumentMessage
from indexer.document.restoring import restored
from indexer.document.tally import Tally
from indexer.document.vectors import VectorSpace
from indexer.enrich.enricher import Description
from indexer.enrich.functions import FunctionEnricher
from indexer.enrich.pipeline import Pipeline, Step, enrich
from scripts.ports import free_port
from tests.pages import page

VECTOR = {"embedding": [0.6, 0.8], "embedding_model": "m"}
PASSAGE = {"start": 5, "end": 10, "embedding": [0.0, 1.0]}


class Loaded:
    def __init__(self, function):
        self.load = lambda: function


class Answering:
    """Stands where a model or a service would, and may set any field."""

    description = Description("answering", "1")

    def __init__(self, changes):
        self.changes = changes

    def start(self, threads):
        pass

    def enrich(self, documents):
        return [self.changes for _ in documents]


def step(function, reads=(), version="1", cache=None):
    return Step(FunctionEnricher(Description("mine", version, reads), Loaded(function)), cache)


def through(steps, documents, limit=None):
    tally, beacon = Tally(), Beacon(mmap.mmap(-1, BEACON_BYTES), {})
    return list(enrich(documents, Pipeline(tuple(steps)), tally, beacon, limit)), tally


def setting(**extra):
    return lambda documents: [each | {"extra": extra} for each in documents]


@pytest.mark.parametrize("seed", range(5))
def test_each_document_is_passed_dropped_or_failed_in_order(seed):
    chance = random.Random(seed)
    fates = chance.choices(["pass", "drop", "raise"], [8, 2, 1], k=chance.randrange(150))

    def judge(documents):
        assert all(each["body"] != "raise" for each in documents)
        return [Drop("unwanted") if each["body"] == "drop" else each for each in documents]

    documents = [page(number, fate) for number, fate in enumerate(fates)]
    passed, tally = through([step(judge), step(setting(seen=True))], documents)
    assert [each.id for each in passed] == [each.id for each in documents if each.body == "pass"]
    assert all(each.extra == {"seen": True} for each in passed)
    raised = [f.id for f in tally.failures if "mine failed: it raised AssertionError" in f.reason]
    assert raised == [each.id for each in documents if each.body == "raise"]
    assert len(passed) + tally.skipped["unwanted"] + len(tally.failures) == len(fates)


def test_an_error_is_logged_with_its_traceback_and_its_document(caplog):
    def divide(documents):
        for each in documents:
            each["extra"]["ratio"] = 1 / int(each["body"])

    caplog.set_level("DEBUG", "indexer")
    documents = [page(1, "5"), page(2, "0")]
    through([step(divide, reads=("body",))], documents)
    batch, single = caplog.messages
    assert "mine failed on a batch of 2" in batch
    assert f"mine failed on the document 2 ({documents[1].origin.file}, offset" in single
    assert caplog.text.count('1 / int(each["body"])') == 2


def test_an_error_makes_no_page_a_copy_of_itself():
    seen = set()

    def unique(documents):
        for each in documents:
            assert each["body"] != "bad"
            yield Drop("copy") if each["uuid"] in seen else each
            seen.add(each["uuid"])

    passed, tally = through([step(unique)], [page(1), page(2, "bad"), page(3)])
    assert ([each.id for each in passed], tally.skipped) == (["3"], {})
    assert "at a second try" in tally.failures[0].reason


def test_documents_may_come_back_from_a_data_frame():
    def with_pandas(documents):
        frame = pandas.DataFrame(documents)
        rows = pandas.DataFrame({"a": [1, 2], "b": [3, 4]}).to_numpy()
        frame["extra"] = [{"row": row} for row in rows]
        return frame.to_dict("records")

    passed, _ = through([step(with_pandas)], [page(1, spam_rank=5), page(2)])
    assert [each.extra["row"] for each in passed] == [[1, 3], [2, 4]]


def test_enriching_changes_nothing_else():
    document = page(1, lang="de", title="T", spam_rank=0, page_rank=-1.5, extra={"kept": 1})
    document.truncated = True
    (enriched,), _ = through([step(setting(score=np.float32(0.5), top=np.arange(2)))], [document])
    added = {"extra": {"kept": 1, "score": 0.5, "top": [0, 1]}}
    assert enriched.fields() == document.fields() | added


def test_only_a_function_that_asks_sees_the_html_and_no_sink_does():
    seen = []
    steps = [step(seen.extend, reads=reads) for reads in (("html",), (), ("body",))]
    assert [Pipeline((each,)).reads_html for each in steps] == [True, False, False]
    passed, _ = through(steps, [page(1, "Hi", html="<p>Hi"), page(2)])
    assert [each.get("html") for each in seen] == ["<p>Hi", "", None, None, None, None]
    assert [each.html for each in passed] == ["", ""]


def test_the_cache_tells_pages_apart_by_their_html(tmp_path):
    def measure(documents):
        return [each | {"extra": {"size": len(each["html"])}} for each in documents]

    steps = [step(measure, reads=("html",), cache=tmp_path)]
    through(steps, [page(1, html="<p>Hi")])
    passed, tally = through(steps, [page(1, html="<p>Hi</p>"), page(2, html="<p>Hi")])
    assert ([each.extra["size"] for each in passed], tally.cached) == ([9, 5], 1)


def test_an_enricher_cannot_set_the_html():
    passed, tally = through([Step(Answering({"html": "<p>"}), None)], [page(1)])
    assert not passed
    assert "it changed html" in tally.failures[0].reason


def test_a_function_sees_every_field_or_those_that_it_reads():
    seen = []
    through([step(seen.extend), step(seen.extend, reads=("title", "body"))], [page(1)])
    assert seen[0].keys() == FIELDS.keys()
    assert set(DocumentMessage.DESCRIPTOR.fields_by_name) == {*FIELDS, "html"}
    assert seen[1] == {"title": "", "body": "Some text.", "extra": {}}


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda documents: documents[1:], "got 2 documents and returned 1"),
        (lambda documents: documents[0], "returned a dict"),
        (lambda documents: [None, None], "returned None for a document"),
        (lambda documents: [{"score": 1}] * 2, "set the field 'score'"),
        (lambda documents: documents[0].update(title="New"), "set the field 'title'"),
        (lambda documents: [Drop("")] * 2, "A reason is a name"),
        (lambda documents: [Drop("superseded")] * 2, "A reason is a name"),
    ],
)
def test_a_function_that_breaks_the_contract_stops_the_run(function, cause):
    with pytest.raises(SetupError, match=cause):
        through([step(function)], [page(1), page(2)])


def test_reasons_that_hold_a_value_are_refused():
    drop = step(lambda documents: [Drop(each["uuid"]) for each in documents])
    with pytest.raises(SetupError, match="over 100 reasons"):
        through([drop], map(page, range(200)))


def test_a_function_whose_server_is_down_stops_the_run():
    def call(documents):
        urllib3.request("GET", f"http://127.0.0.1:{free_port()}", retries=0)

    with pytest.raises(EnricherError, match="could not connect"):
        through([step(call)], [page(1)])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"extra": {"set": {1}}}, "cannot be written as JSON"),
        ({"extra": {"long": "x" * 2**20}}, "over 1,048,576 bytes"),
        ({"extra": [1]}, "no JSON object"),
        ({"embedding": [0.0, 0.0], "embedding_model": "m"}, "zero or not finite"),
        ({"embedding": [float("nan")], "embedding_model": "m"}, "zero or not finite"),
        ({"embedding": [1.0]}, "without an embedding_model"),
        ({"passages": [PASSAGE]}, "without an embedding"),
        (VECTOR | {"passages": [PASSAGE] * 129}, "at most 128"),
        (VECTOR | {"passages": [PASSAGE | {"embedding": [1.0]}]}, "embedding of 2 dimensions"),
        (VECTOR | {"passages": [PASSAGE | {"end": 0}]}, "a later end"),
        (VECTOR | {"passages": [PASSAGE | {"end": 11}]}, "not in the body"),
        ({"entities": [{"text": "Ada", "type": "PER"}]}, "type is not PERSON"),
        ({"uuid": "other"}, "changed uuid"),
        ({"source_offset": 7}, "changed source_offset"),
    ],
)
def test_what_cannot_be_stored_fails_the_document(changes, cause):
    passed, tally = through([Step(Answering(changes))], [page(1)])
    assert not passed
    assert cause in tally.failures[0].reason


def test_a_vector_gets_unit_length_and_entities_are_added_once():
    ada, ely = {"text": "Ada", "type": "PERSON"}, {"text": "Ely", "type": "LOCATION"}
    changes = {"embedding": [3.0, 4.0], "embedding_model": "m", "entities": [ely, ada]}
    (document,), _ = through([Step(Answering(changes))], [page(1, entities=[ada])])
    assert (document.embedding, document.entities) == ([0.6, 0.8], [ada, ely])


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({}, [(5, "text.")]),
        ({"body": "The same text."}, [(9, "text.")]),
        ({"body": "Some ████."}, []),
        (VECTOR | {"embedding_model": "other"}, []),
    ],
)
def test_a_passage_follows_its_text_and_goes_with_it_or_its_model(later, expected, tmp_path):
    steps = [Step(Answering(VECTOR | {"passages": [PASSAGE]}), tmp_path), Step(Answering(later))]
    for cached in (0, 1):
        (document,), tally = through(steps, [page(1)])
        assert [(one["start"], one["text"]) for one in document.passages] == expected
        assert tally.cached == cached


def test_long_pages_are_embedded_a_few_at_a_time():
    enricher, sizes = Answering(VECTOR), []
    enricher.description = enricher.description._replace(vectors=VectorSpace("m", 2))
    enricher.enrich = lambda documents: sizes.append(len(documents)) or [VECTOR] * len(documents)
    pages = [page(n, "x" * length) for n, length in enumerate([10**6, *[70_000] * 3, 9, 9])]
    assert len(through([Step(enricher)], pages)[0]) == 6
    assert sizes == [1, 2, 3]


class Elsewhere(Answering):
    """Notes what it is asked, and whom the beacon blames meanwhile."""

    overlaps = True

    def __init__(self, memory):
        super().__init__({})
        self.events, self.memory = [], memory

    def begin(self, documents):
        self.note("begin", documents)
        return lambda: self.note("wait", documents) or self.enrich(documents)

    def note(self, event, documents):
        self.events.append((event, documents[0]["body"], look_at(self.memory).record))


@pytest.mark.parametrize(
    ("limit", "order"),
    [
        (None, "read0 begin0 read1 begin1 wait0 got0 read2 begin2 wait1 got1 wait2 got2"),
        (2, "read0 begin0 wait0 got0 read1 begin1 wait1 got1"),
    ],
)
def test_an_enricher_that_overlaps_gets_one_batch_ahead_except_in_a_trial(limit, order):
    enricher = Elsewhere(memory := mmap.mmap(-1, BEACON_BYTES))
    beacon, pipeline = Beacon(memory, {}), Pipeline((Step(enricher),), batch_documents=1)
    numbers = beacon.watch(range(3), None)
    pages = (enricher.note("read", [{"body": str(n)}]) or page(n, str(n)) for n in numbers)
    for document in enrich(pages, pipeline, Tally(), beacon, limit):
        enricher.note("got", [{"body": document.body}])
    assert " ".join(event + body for event, body, _ in enricher.events) == order
    blamed = {(event, np.sign(record)) for event, _, record in enricher.events}
    assert blamed == {("read", 1), ("begin", -1), ("wait", 0), ("got", 0)}


def test_a_batch_that_ended_its_worker_is_found_again_while_another_is_under_way():
    def attempt(poisoned):
        enricher, tally = Elsewhere(memory := mmap.mmap(-1, BEACON_BYTES)), Tally()
        pipeline = Pipeline((Step(enricher),), batch_documents=2)
        passed = enrich(pages, pipeline, tally, Beacon(memory, poisoned), None)
        bodies = [each.body for each in passed]
        return (
            bodies,
            tally,
            [record for *what, record in enricher.events if what == ["begin", "2"]],
        )

    pages = [page(n, str(n), file=f"{n}.warc") for n in range(6)]
    (batch,) = attempt({})[2]
    (single,) = attempt({batch: "it crashed"})[2]
    bodies, tally, _ = attempt({batch: "it crashed", single: "it crashed"})
    assert (bodies, [each.id for each in tally.failures]) == (list("01345"), ["2"])


def test_a_limit_enriches_no_more_than_it_needs():
    seen = []
    passed, _ = through([step(seen.extend)], map(page, range(99)), limit=40)
    assert len(passed) == len(seen) == 40


def test_the_cache_answers_for_equal_input_and_version_alone(tmp_path):
    asked = []

    def count(documents):
        asked.extend(each["body"] for each in documents)
        assert "bad" not in [each["body"] for each in documents]
        return [Drop("spam") if d["body"] == "spam" else d | {"extra": {"n": 1}} for d in documents]

    def run(bodies, version="1"):
        asked.clear()
        pages = [page(random.random(), body) for body in bodies]
        return through([step(count, ("body",), version, tmp_path)], pages)

    run(["old", "spam"])
    run(["bad"])
    passed, tally = run(["old", "spam", "bad", "new"])
    assert set(asked) == {"bad", "new"}
    assert (tally.cached, tally.skipped, len(tally.failures)) == (2, {"spam": 1}, 1)
    assert [each.extra for each in passed] == [{"n": 1}] * 2
    run(["old"], version="2")
    assert asked == ["old"]


def test_a_damaged_cache_is_named(tmp_path):
    through([step(setting(), cache=tmp_path)], [page(1)])
    (file,) = tmp_path.glob("*.sqlite")
    file.write_bytes(b"damaged" * 99)
    with pytest.raises(EnricherError, match=file.name):
        through([step(setting(), cache=tmp_path)], [page(1)])


def test_fields_that_users_added_to_an_export_under_our_names_stay_theirs():
    added = {"embedding": [1, 2], "entities": ["Ada"]}
    document = restored(page(1).fields() | added, page(1).origin)
    assert (document.extra, document.embedding, document.entities) == (added, [], [])
