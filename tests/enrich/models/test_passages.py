"""The passages that the embedding enricher chooses."""

import json
import random
from itertools import pairwise

import pytest

from indexer import RunOptions, export_archives
from indexer.enrich.models.coverage import USUAL_TOKENS, Coverage
from indexer.enrich.models.embedding import QueryEncoder, open_embedding
from indexer.enrich.models.network import Network
from tests.enrich.models import tiny

PROMPTS = {"prompts": {"query": "tell: ", "document": "tell: "}}
LIMIT = 60


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    settings = {"encoder": {"max_seq_length": LIMIT}, "general": PROMPTS}
    return str(tiny.embedding_model(tmp_path_factory.mktemp("model"), **settings))


@pytest.fixture
def read(monkeypatch):
    """The sequences that the model has run on."""
    sequences, run = [], Network.run
    monkeypatch.setattr(
        Network, "run", lambda self, ids, *more: sequences.extend(ids) or run(self, ids, *more)
    )
    return sequences


def started(folder, max_passages=None):
    enricher = open_embedding(folder, max_passages)
    enricher.start(1)
    return enricher


def words(text):
    return len(text.split())


def sentences(count):
    return " ".join(f"Sentence {number} has these six words." for number in range(count))


def test_a_short_page_is_its_own_passage_and_is_read_once(folder, read):
    enricher = started(folder)
    read.clear()
    (outcome,) = enricher.enrich([{"title": "Moon", "body": "A walk."}])
    assert outcome["passages"] == [{"start": 0, "end": 7, "embedding": outcome["embedding"]}]
    assert len(read) == 1


def test_a_passage_is_embedded_behind_the_title_and_the_opening_as_before(folder):
    page = {"title": "Moon", "body": "A walk on the Moon went well. " * 9 + "\n\nThe end came."}
    (outcome,), (alone,) = started(folder).enrich([page]), started(folder, 0).enrich([page])
    assert alone == {name: outcome[name] for name in ("embedding", "embedding_model")}
    texts = [f"Moon\n{page['body'][one['start'] : one['end']]}" for one in outcome["passages"]]
    for one, vector in zip(outcome["passages"], QueryEncoder(folder).encode(texts), strict=True):
        assert one["embedding"] == pytest.approx(vector, abs=1e-5)
    assert texts[-1].endswith("The end came.")


def test_the_model_reads_all_of_each_passage_in_any_script(folder, read):
    chance, enricher = random.Random(1), started(folder, 128)
    pieces = ["word ", "Longer", ". ", "。", "\n\n", "字", "น้ำ ", "😀", " " * 40, "[x]"]
    for _ in range(30):
        title, body = ("".join(chance.choices(pieces, k=chance.randrange(k))) for k in (80, 300))
        passages = enricher._passages({"title": title, "body": body})
        assert "".join("".join(body[a:b] for a, b in passages).split()) == "".join(body.split())
        for text in passages.values():
            read.clear()
            enricher._encoder.begin([text], "tell: ")
            assert len(read[0]) == len(enricher._encoder._tokenizer.ids(f"tell: {text}")) + 2


def test_passages_grow_to_hold_a_longer_page():
    for count, least, most in ((200, 0, USUAL_TOKENS), (700, USUAL_TOKENS + 1, 512)):
        text = sentences(count)
        found = [text[start:end] for start, end in Coverage(text, words, 512).passages(10)]
        assert " ".join(found) == text
        assert len(found) <= 10
        assert least <= max(map(words, found)) <= most


@pytest.mark.parametrize("count", [90, 100, 200, 5000])
@pytest.mark.parametrize("most", [2, 3, 10])
def test_they_are_spread_over_a_page_that_they_cannot_hold(count, most):
    text = sentences(count)
    spans = Coverage(text, words, 50).passages(most)
    assert most - 1 <= len(spans) <= most
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(text[a:b].startswith("Sentence") and words(text[a:b]) <= 50 for a, b in spans)
    gaps = [later[0] - earlier[1] for earlier, later in pairwise(spans)]
    assert min(gaps) > 0
    assert max(gaps) <= len(text) / (most - 1)


def test_shards_are_done_again_only_for_another_limit(folder, tmp_path):
    row = {"id": "1", "text": "A walk on the Moon went well. " * 20}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))

    def export(**options):
        options |= {"enrich": "embedding", "embedding_model": folder, "workers": 1}
        export_archives(tmp_path / "rows.jsonl", to=tmp_path / "out", options=RunOptions(**options))
        (file,) = (tmp_path / "out").glob("*.jsonl")
        return len(json.loads(file.read_text()).get("passages", ())), file.stat().st_mtime_ns

    assert export(max_passages=0)[0] == 0
    usual = export()
    assert usual[0] > 3
    assert export() == usual
    assert export(max_passages=3)[0] == 3


def test_without_passages_the_version_is_that_of_the_first_release(folder):
    enricher = open_embedding(folder, 0)
    assert enricher.description.version == f"1:{folder}@{enricher.model.revision}"
