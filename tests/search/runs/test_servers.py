"""`search_topics`, and the PyTerrier transformer on top of it."""

import json
import pickle
import signal
import uuid
from contextlib import ExitStack
from threading import Event

import ir_measures
import pandas as pd
import pyterrier as pt
import pytest
import pytrec_eval

from indexer import Security, WarcdexError, search_index, search_topics
from indexer.common.settings import settings_of
from indexer.pyterrier import Retriever
from indexer.search.request import NOT_IN_RUNS, SearchRequest
from indexer.search.runs.record import server_index
from indexer.search.topics import TOPICS_AT_ONCE
from tests.interrupting import ended, running_until
from tests.pages import client_for, load, page
from tests.proxy import DROP, proxy
from tests.solr import delete_collection, load_solr

TEXTS = {
    "a": "The barn owl is an owl.",
    "copy": "The barn owl is an owl.",
    "b c": "One owl was seen near the henhouse late last night.",
    "de": "Eine Eule, englisch owl genannt, wohnt seit vielen Jahren oben im alten Turm am See.",
    "hen": "A chicken lays eggs.",
}
PAGES = [
    page(name, text, "de" if name == "de" else "en", trec_id=name, content_hash=text)
    for name, text in TEXTS.items()
]
# Their addresses are in another order than their ids and their places in the index.
TIED = [
    page(f"{word}{n}", f"A {word}.", trec_id=f"{word}{n}" * (n % 3 > 0), url=f"http://a/{99 - n}")
    for word, pages in (("wren", 6), ("swift", 40))
    for n in range(pages)
]
# Enough for a suggestion to look at their languages alone. Two more have the first one's content.
FINCHES = [
    *(
        page(f"f{n}", "A goldfinch.", content_hash=f"f{n}", title="Finch" * (not n))
        for n in range(22)
    ),
    page("f-de", "Ein goldfinch.", "de", content_hash="f0"),
    page("f-fr", "Un chardonneret.", "fr", content_hash="f0"),
    page("f-es", "Un jilguero.", "es"),
]
TOPICS = {"1": "owl", "2": "chicken -eggs", "3": "zebra"}
QRELS = {"1": {"a": 1, "hen": 0}, "2": {"hen": 1}, "3": {"a": 1}}
JUDGMENTS = pd.DataFrame(
    [(id, *one) for id, grades in QRELS.items() for one in grades.items()],
    columns=["qid", "docno", "label"],
)
SERVERS = [("opensearch", "node"), ("elasticsearch", "elasticsearch"), ("solr", "solr")]


@pytest.fixture(
    scope="module", params=[pytest.param(one, marks=getattr(pytest.mark, m)) for one, m in SERVERS]
)
def place(request):
    index = f"test-{uuid.uuid4().hex[:12]}"
    if request.param == "solr":
        load_solr(url := request.getfixturevalue("solr"), index, PAGES + TIED + FINCHES)
        yield {"solr": url, "index": index}
        delete_collection(url, index)
        return
    with ExitStack() as stack:
        if request.param == "elasticsearch":
            url = stack.enter_context(request.getfixturevalue("elastic").trusted())
        else:
            url = request.getfixturevalue("local_url")
        load(url, index, PAGES + TIED + FINCHES)
        yield {"es": url, "index": index}
        client_for(url).indices.delete(index=index)


@pytest.fixture
def topics():
    frame = pd.DataFrame({"qid": TOPICS.keys(), "query": TOPICS.values(), "kind": [*"xyz"]})
    return frame.set_index(pd.Index([7, 7, 3]))


def test_a_run_is_what_other_tools_take(place, tmp_path, caplog):
    run = search_topics(TOPICS, **place)
    assert (list(run["1"])[:2], list(run["2"]), run["3"]) == (["copy", "a"], ["hen"], {})
    assert set(run["1"]) == {"copy", "a", "b_c", "de"}
    assert "no page matches: 3." in caplog.text
    assert run.evaluate(QRELS)["AP"] == ir_measures.AP.calc_aggregate(QRELS, run) == 0.5
    values = pytrec_eval.RelevanceEvaluator(QRELS, {"map"}).evaluate(run)
    assert values == {"1": {"map": 0.5}, "2": {"map": 1}, "3": {"map": 0}}
    run.save(tmp_path / "run")
    with (tmp_path / "run").open() as file:
        assert pytrec_eval.parse_run(file) | {"3": {}} == run
    assert pickle.loads(pickle.dumps(run)).settings == run.settings


@pytest.mark.parametrize("ranking", ["default", "bm25"])
def test_equal_scores_are_cut_off_by_their_addresses(place, ranking):
    topics = {"few": "wren", "many": "swift", "both": "swift wren owl"}
    run = search_topics(topics, size=4, ranking=ranking, **place)
    for topic, last in (("few", TIED[2:6]), ("many", TIED[-4:])):
        assert set(run[topic]) == {one.trec_id or one.uuid for one in last}
    # With their texts, it takes whole hits.
    assert run == search_topics(topics, size=4, ranking=ranking, text=True, **place)


def test_the_command_gives_the_run_and_the_scores_of_python(warcdex, place, tmp_path):
    (topics := tmp_path / "topics").write_text("".join(f"{i}\t{t}\n" for i, t in TOPICS.items()))
    JUDGMENTS.to_csv(qrels := tmp_path / "qrels")
    flags = [f"--{name}={value}" for name, value in place.items()]
    flags += ["--topics", topics, "--qrels", qrels, "--run", tmp_path / "typed"]
    answer = json.loads(warcdex("search", *flags, "--collapse", "--lang=en", "--json").stdout)
    run = search_topics(topics, collapse=True, lang="en", **place)
    assert set(run["1"]) == {"a", "b_c"}
    assert answer["scores"] == run.evaluate(qrels)
    run.save(tmp_path / "called")
    typed, called = (
        json.loads((tmp_path / f"{name}.settings.json").read_text()) for name in ("typed", "called")
    )
    for part in ("run_sha256", "index", "settings", "topics"):
        assert typed[part] == called[part]
    with pytest.raises(WarcdexError, match="overwrite the topics"):
        run.save(topics)


def test_ctrl_c_ends_a_run_whose_few_requests_have_stalled(local_url, index_name, tmp_path):
    load(local_url, index_name, PAGES)
    (topics := tmp_path / "topics").write_text("".join(f"{n}\towl\n" for n in range(50)))
    stalled, over = [], Event()

    def stall(request):
        if b"owl" in request.body:
            stalled.append(request)
            return over.wait(600) and DROP
        return None

    with proxy(local_url, stall) as url, ExitStack() as stack:
        stack.callback(over.set)
        # A shell's background job ignores the signal, and its children would too.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGINT, before)
        call = ["search", "--es", url, "--index", index_name, "--topics", topics]
        call += ["--run", tmp_path / "run"]
        with running_until(call, lambda: len(stalled) >= TOPICS_AT_ONCE) as process:
            process.send_signal(signal.SIGINT)
            process.wait(30)
            result = ended(process)
    assert (result.returncode, len(stalled)) == (130, TOPICS_AT_ONCE)
    assert "Traceback" not in result.stderr
    assert list(tmp_path.iterdir()) == [topics]


def test_the_record_has_every_setting_and_repeats_the_run(place):
    run = search_topics(TOPICS, size=2, weights={"body": 3}, **place)
    settings = json.loads(json.dumps(run.settings["settings"]))
    assert set(settings) == {one.name for one in settings_of(SearchRequest)} - {
        *NOT_IN_RUNS,
        "text",
    }
    assert (settings["k1"], settings["weights"]["body"], settings["weights"]["title"]) == (
        1.2,
        3,
        1,
    )
    assert run.settings["index"]["name"] == place["index"]
    assert search_topics(TOPICS, **settings, **place) == run


@pytest.mark.parametrize(
    ("es", "solr", "server"),
    [
        ("https://me:secret@one:1", None, {"es": ["https://one:1"]}),
        (["me:secret@one", "two"], None, {"es": ["http://one:9200", "http://two:9200"]}),
        ((), "http://me:secret@one:1", {"solr": "http://one:1/solr"}),
        ((), None, {"es": "local node"}),
    ],
)
def test_the_record_has_no_credentials(es, solr, server):
    assert server_index(es, solr, "crawl", None, None) == {"name": "crawl"} | server


def test_hits_have_their_text_on_request(place):
    assert search_index("chicken", **place).hits[0].text is None
    hits = search_index("owl", text=True, **place).hits
    assert {hit.text for hit in hits} == {TEXTS[name] for name in ("a", "b c", "de")}
    assert search_topics(TOPICS, **place).texts == {}
    run = search_topics(TOPICS | {"4": "barn"}, text=True, **place)
    assert run.texts == {name.replace(" ", "_"): text for name, text in TEXTS.items()}


def test_results_have_notices_and_a_suggestion(place):
    assert search_index("chicken", **place).notices == []
    assert "date:soon" in search_index("chicken date:soon", **place).notices[0]
    assert search_index("henhuose", **place).suggestion == "henhouse"
    for slip, word in (("goldfnich", "goldfinch"), ("chardnoneret", "chardonneret")):
        assert search_index(slip, **place).suggestion == word


def test_copies_are_counted_in_any_language_if_they_match(place):
    hits = search_index("goldfinch", size=50, **place).hits
    assert sorted(hit.copies for hit in hits) == [0] * 21 + [1]


@pytest.mark.parametrize(
    "setting", [{"page": 2}, {"explain": True}, {"facets": True}, {"sort": "date"}, {"size": 0}]
)
def test_what_a_run_would_ignore_is_refused(setting):
    for call in (lambda: search_topics(TOPICS, **setting), lambda: Retriever(**setting)):
        with pytest.raises(WarcdexError, match=f"`{next(iter(setting))}`"):
            call()


def test_an_experiment_scores_pipelines_as_warcdex_does(place, topics):
    plain, with_text = Retriever(**place), Retriever(text=True, **place)
    longest = pt.apply.doc_score(lambda hit: len(hit["text"]))
    table = pt.Experiment(
        [plain, plain % 1, with_text >> longest],
        topics,
        JUDGMENTS,
        ["map", ir_measures.nDCG @ 10],
        baseline=0,
        validate="error",
    )
    own = search_topics(topics, **place).evaluate(JUDGMENTS)
    assert list(table["map"]) == pytest.approx([own["AP"], 1 / 3, (1 / 4 + 1) / 3])
    assert table["nDCG@10"][0] == pytest.approx(own["nDCG@10"])
    assert 0 < table["map p-value"][1] < 1
    assert not pt.java.started()


def test_hits_keep_the_columns_of_their_topics(place, topics):
    retriever = Retriever(size=2, text=True, **place)
    hits = retriever(topics.astype({"qid": int}))
    assert hits.drop(columns="score").to_numpy().tolist() == [
        [1, "owl", "x", "copy", 0, TEXTS["copy"]],
        [1, "owl", "x", "a", 1, TEXTS["a"]],
        [2, "chicken -eggs", "y", "hen", 0, TEXTS["hen"]],
    ]
    nothing = retriever(topics.tail(1))
    assert (len(nothing), list(nothing.columns)) == (0, list(hits.columns))
    rewritten = pt.apply.query(lambda topic: "chicken") >> retriever
    assert list(rewritten.search("owl")["docno"]) == ["hen"]
    with pytest.raises(pt.validate.InputValidationError):
        (retriever >> retriever)(topics)


def test_a_grid_search_sets_its_settings(place, topics):
    retriever = Retriever(**place)
    pt.GridSearch(retriever, {retriever: {"lang": ["en", "de"]}}, topics, JUDGMENTS, "map")
    assert retriever.get_parameter("lang") == "en"


def test_a_transformer_shows_no_credentials():
    retriever = Retriever("crawl", es="me:secret@one", security=Security(api_key="secret"), k1=0.9)
    assert repr(retriever) == "Retriever(index='crawl', k1=0.9)"
    assert [one.name for one in pt.inspect.transformer_attributes(retriever)] == ["index", "k1"]
    changed = pt.inspect.transformer_apply_attributes(retriever, k1=2)
    assert changed.settings == retriever.settings | {"k1": 2}
