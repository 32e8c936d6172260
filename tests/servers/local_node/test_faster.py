"""The local node's faster steps of indexing give the same results as Lucene's own."""

import random
import re

import pytest
from elasticsearch import BadRequestError

from indexer.servers.elasticsearch.analyzers import analysis_settings
from indexer.servers.respelling import RESPELLINGS, escaped
from tests.node import unused_index
from tests.pages import client_for

# It changes nothing, and is not escaped. That leaves all rules to Lucene's filter.
FOR_LUCENE = "q=>q"


def rules_for(table):
    return [f"{escaped(old)}=>{escaped(new)}" for old, new in table.items()]


def characters(client, text, *lists_of_rules):
    """Each with its offsets."""
    return client.indices.analyze(
        text=text,
        char_filter=[{"type": "mapping", "mappings": rules} for rules in lists_of_rules],
        tokenizer={"type": "ngram", "min_gram": 1, "max_gram": 1},
    )["tokens"]


def test_the_templates_rules_have_the_form_that_the_faster_filter_takes():
    rules = analysis_settings()["char_filter"]["respelling"]["mappings"].split(",")
    unit = r"(\\u[0-9a-f]{4})"
    assert all(re.fullmatch(f"{unit}{{1,8}}=>{unit}{{0,8}}", rule) for rule in rules)


def test_the_templates_rules_give_lucenes_text_and_offsets(local_url):
    client, draw, rules = client_for(local_url), random.Random(1), rules_for(RESPELLINGS)
    pieces = [*RESPELLINGS, *["C", "f", "+", "#", ".", "3", " ", "words", "\U0001f600"] * 50]
    draw.shuffle(pieces)
    text = "".join(pieces)
    found = characters(client, text, rules)
    assert found == characters(client, text, [*rules, FOR_LUCENE])
    assert "".join(one["token"] for one in found) != text


@pytest.mark.parametrize("seed", range(10))
def test_rules_that_overlap_and_follow_each_other_give_lucenes_text_and_offsets(local_url, seed):
    client, draw = client_for(local_url), random.Random(seed)

    def word(shortest, longest):
        return "".join(draw.choices("abя", k=draw.randint(shortest, longest)))

    lists = [rules_for({word(1, 8): word(0, 8) for _ in range(12)}) for _ in range(2)]
    text = word(400, 1200)
    expected = characters(client, text, *([*rules, FOR_LUCENE] for rules in lists))
    assert characters(client, text, *lists) == expected


def test_two_rules_for_the_same_text_are_still_refused(local_url):
    with pytest.raises(BadRequestError, match="already added"):
        characters(client_for(local_url), "a", rules_for({"a": "b"}) + rules_for({"a": "c"}))


def test_fields_that_few_pages_have_are_ranked_as_under_lucenes_codec(local_url):
    client, draw = client_for(local_url), random.Random(1)
    fields, words = ("en", "de", "fr"), ("ant", "bee", "cow")
    pages = [
        {draw.choices(fields, (6, 3, 1))[0]: " ".join(draw.choices(words, k=draw.randrange(200)))}
        for _ in range(1500)
    ]

    def rankings(index):
        # Without a count, a search skips blocks by the norms that were written beside the terms.
        answers = (
            client.search(index=index, query={"term": {field: word}}, track_total_hits=False)
            for field in fields
            for word in words
        )
        return [[hit["_score"] for hit in answer["hits"]["hits"]] for answer in answers]

    def flushed_and_merged(settings):
        with unused_index(local_url) as index:
            mapping = {"properties": {field: {"type": "text"} for field in fields}}
            client.indices.create(index=index, settings=settings, mappings=mapping)
            for part in (pages[:1000], pages[1000:]):
                lines = [line for page in part for line in ({"index": {}}, page)]
                client.bulk(index=index, operations=lines, refresh=True)
            flushed = rankings(index)
            client.indices.forcemerge(index=index, max_num_segments=1)
            client.indices.refresh(index=index)
            return flushed, rankings(index)

    # An index for vectors gets its codec from the k-NN plugin.
    flushed, merged = flushed_and_merged({"index.knn": True})
    assert all(len(scores) == 10 for scores in merged)
    assert flushed_and_merged({}) == (flushed, merged)
