"""A real model on real collections."""

import json
import logging
from statistics import fmean

import pytest
import pytrec_eval

from indexer.search.request import MODES
from tests.pages import client_for

pytestmark = pytest.mark.models

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ENWIKI = "wikipedia/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def succeeding(finished):
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture(scope="session")
def embedded(warcdex, shared_data, tmp_path_factory):
    exports = {}

    def export(name):
        if name not in exports:
            folder = tmp_path_factory.mktemp("embedded")
            flags = ("--enrich", "embedding", "--embedding-model", MODEL, "--to", folder)
            succeeding(warcdex("export", shared_data / name, *flags))
            exports[name] = sorted(folder.glob("*.jsonl"))
        return exports[name]

    return export


def test_apollo_8_is_nearest_to_apollo_11(warcdex, embedded, vector_server, vector_index):
    where = ("--es", vector_server.url, "--index", vector_index)
    succeeding(warcdex("index", *embedded(ENWIKI), *where, "--workers", 1))
    mapping = client_for(vector_server.url).indices.get_mapping(index=vector_index)
    vectors = {"model": MODEL, "dimensions": 384, "type": vector_server.type}
    assert mapping[vector_index]["mappings"]["_meta"]["warcdex"]["vectors"] == vectors

    found = succeeding(warcdex("search", "Apollo 11", "--mode", "semantic", "--json", *where))
    titles = [hit["title"] for hit in json.loads(found)["hits"]]
    assert next(title for title in titles if title != "Apollo 11") == "Apollo 8"


def test_hybrid_beats_keywords_on_cranfield(
    warcdex, embedded, local_url, index_name, shared_data, tmp_path
):
    where = ("--es", local_url, "--index", index_name)
    succeeding(warcdex("index", *embedded("relevance/pages.warc.gz"), *where, "--workers", 1))
    judged = pytrec_eval.parse_qrel((shared_data / "truth/qrels.txt").read_text().splitlines())
    evaluator = pytrec_eval.RelevanceEvaluator(judged, {"map", "ndcg_cut.10"})
    topics, run = shared_data / "relevance/topics.tsv", tmp_path / "run"

    means = {"map": {}, "ndcg_cut_10": {}}
    for mode in MODES:
        succeeding(warcdex("search", "--topics", topics, "--run", run, "--mode", mode, *where))
        by_topic = evaluator.evaluate(pytrec_eval.parse_run(run.read_text().splitlines()))
        assert len(by_topic) == 225
        for measure, by_mode in means.items():
            by_mode[mode] = fmean(one[measure] for one in by_topic.values())
    logging.getLogger(__name__).info("%s", means)
    assert all(by_mode["hybrid"] > by_mode["keyword"] for by_mode in means.values())
