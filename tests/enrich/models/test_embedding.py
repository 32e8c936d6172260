import json
import pickle
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import psutil
import pytest
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file, save_file

from indexer.common.errors import SetupError
from indexer.enrich.models.batching import batches
from indexer.enrich.models.embedding import QueryEncoder, open_embedding
from tests.enrich.models import tiny

REFERENCE = json.loads(tiny.REFERENCE.read_text())
DOCUMENTS = [{"body": text} for text in tiny.TEXTS]


@pytest.fixture
def folder(tmp_path):
    return tiny.embedding_model(tmp_path / "model")


def started(folder, threads=1):
    enricher = pickle.loads(pickle.dumps(open_embedding(str(folder))))
    enricher.start(threads)
    return enricher


def vectors(folder, documents=DOCUMENTS):
    return np.array([outcome["embedding"] for outcome in started(folder).enrich(documents)])


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=2e-5)


@pytest.mark.parametrize("variant", tiny.VARIANTS)
def test_vectors_are_those_of_sentence_transformers(tmp_path, variant):
    tiny.embedding_model(tmp_path, **tiny.VARIANTS[variant])
    *documents, query = REFERENCE[variant]
    encoder = QueryEncoder(str(tmp_path))
    assert_close(vectors(tmp_path), documents)
    assert_close(encoder.encode(tiny.TEXTS[:1]), [query])
    assert encoder.space == (str(tmp_path), len(query))
    assert open_embedding(str(tmp_path)).description.vectors == encoder.space


def test_batches_are_sorted_by_length_and_keep_to_their_budget():
    lengths = dict(enumerate([2, 9, 3, 2, 5]))
    assert list(batches(lengths, 10, 99)) == [[1], [4, 2], [0, 3]]
    assert list(batches(lengths, 99, 4)) == [[1, 4], [2, 0, 3]]
    assert list(batches(lengths | {1: 30}, 10, 0)) == [[1], [4], [2], [0, 3]]


def test_every_document_gets_a_vector_of_unit_length(folder):
    documents = [{"title": "Moon"}, {"title": "Moon", "body": "walk"}, {}, {"body": "\0\ud800 \n"}]
    found = vectors(folder, documents)
    assert_close(np.linalg.norm(found, axis=1), 1)
    assert_close(found[:2], vectors(folder, [{"body": "Moon"}, {"body": "Moon walk"}]))


def test_a_special_token_in_a_text_stays_text(folder):
    assert_close(*vectors(folder, [{"body": "a [SEP] b"}, {"body": "a [ SEP ] b"}]))


def test_a_huge_page_is_not_tokenised_whole(folder):
    enricher, page = started(folder), {"title": "Far", "body": "more words " * 3_000_000}
    tracemalloc.start()
    try:
        outcome = enricher.enrich([page])
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
    (opening,) = enricher.enrich([page | {"body": page["body"][:1000]}])
    assert outcome[0]["embedding"] == opening["embedding"]


def test_a_model_starts_no_more_threads_than_it_is_given(folder):
    def threads():
        return {thread.id for thread in psutil.Process().threads()}

    started(folder).enrich(DOCUMENTS)  # The libraries' own start.
    for given in (1, 3):
        before, enricher = threads(), started(folder, given)
        enricher.enrich(DOCUMENTS * 11)
        assert len(threads() - before) == given - 1


def test_queries_can_be_encoded_by_many_threads(folder):
    encoder, queries = QueryEncoder(str(folder)), [["a b c"[: n % 6] * n] for n in range(60)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(encoder.encode, queries)) == list(map(encoder.encode, queries))


def test_a_folder_is_named_by_its_absolute_path(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    monkeypatch.setenv("HOME", str(folder.parent))
    for typed in ("model", "./model/", "~/model"):
        assert started(typed).enrich([{}])[0]["embedding_model"] == str(folder)


def test_the_version_follows_what_the_files_hold(folder):
    def version():
        return open_embedding(str(folder)).description.version

    first = version()
    shutil.rmtree(folder)
    tiny.embedding_model(folder)
    (folder / "README.md").write_text("Notes")
    assert version() == first
    tiny.change_json(folder / "sentence_bert_config.json", max_seq_length=9)
    second = version()
    weights = load_file(folder / "model.safetensors")
    weights["embeddings.LayerNorm.bias"] += 1
    save_file(weights, folder / "model.safetensors")
    assert len({first, second, version()}) == 3


def test_a_worker_refuses_a_folder_that_is_not_the_drivers(folder):
    enricher = open_embedding(str(folder))
    tiny.change_json(folder / "sentence_bert_config.json", max_seq_length=9)
    with pytest.raises(SetupError, match="has other files on this worker"):
        enricher.start(1)


def test_another_architecture_runs_from_its_onnx_file(folder):
    tiny.change_json(folder / "config.json", model_type="other")
    with pytest.raises(SetupError, match="optimum-cli export onnx"):
        open_embedding(str(folder))
    onnx.save(_lookup(1), folder / "model.onnx")
    assert_close(vectors(folder, [{"body": ".:"}]), [[0.5, 0, 0.5, 0, 0, 0.5, 0.5, 0]])


def test_new_weights_beside_an_unchanged_graph_are_a_new_version(folder):
    tiny.change_json(folder / "config.json", model_type="other")
    graphs, versions = set(), set()
    for sign in (1, -1):
        (folder / "table.bin").unlink(missing_ok=True)
        external = {"save_as_external_data": True, "location": "table.bin", "size_threshold": 0}
        onnx.save(_lookup(sign), folder / "model.onnx", **external)
        assert_close(vectors(folder, [{"body": ".:"}])[0][0], sign / 2)
        graphs.add((folder / "model.onnx").read_bytes())
        versions.add(open_embedding(str(folder)).description.version)
    assert (len(graphs), len(versions)) == (1, 2)


def _lookup(sign):
    table = sign * np.eye(len(tiny.VOCABULARY), tiny.WIDTH, dtype=np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def _cut(path):
    path.write_bytes(path.read_bytes()[:-20])


def _add_module(path):
    tiny.write_json(path, [*json.loads(path.read_text()), {"type": "own.Dense", "path": "2_Own"}])


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("config.json", lambda path: path.unlink(), "has no config.json"),
        ("config.json", _cut, "Cannot use config.json"),
        ("config.json", lambda path: path.write_text("[]"), "Cannot use config.json"),
        ("config.json", lambda path: tiny.change_json(path, auto_map={"a": "b"}), "no ONNX file"),
        ("config.json", lambda path: tiny.change_json(path, num_hidden_layers=3), "is missing"),
        ("config.json", lambda path: tiny.change_json(path, hidden_size=4), "not as wide"),
        ("vocab.txt", lambda path: path.unlink(), "neither tokenizer.json nor vocab.txt"),
        ("vocab.txt", lambda path: path.write_text(""), "Cannot use vocab.txt"),
        ("tokenizer.json", lambda path: path.write_text("{}"), "Cannot use tokenizer.json"),
        ("model.safetensors", _cut, "Cannot use model.safetensors"),
        ("model.safetensors", lambda p: p.rename(p.with_name("pytorch_model.bin")), "Export it"),
        ("1_Pooling/config.json", lambda path: path.unlink(), "1_Pooling/config.json' is missing"),
        ("1_Pooling/config.json", lambda p: tiny.change_json(p, pooling_mode="x"), "pooling x"),
        ("modules.json", _add_module, "modules Transformer, Pooling, own.Dense"),
    ],
)
def test_a_broken_folder_gets_a_short_message(folder, capfd, file, damage, message):
    damage(folder / file)
    with pytest.raises(SetupError, match=message) as raised:
        started(folder)
    assert str(folder) in str(raised.value)
    assert "\n" not in str(raised.value)
    assert capfd.readouterr() == ("", "")


def test_pickled_dense_weights_are_refused(tmp_path):
    dense = tiny.embedding_model(tmp_path, dense=5) / "2_Dense"
    (dense / "model.safetensors").rename(dense / "pytorch_model.bin")
    with pytest.raises(SetupError, match="A Dense module needs"):
        open_embedding(str(tmp_path))


def test_a_model_of_another_kind_is_refused(tmp_path):
    with pytest.raises(SetupError, match="BertForTokenClassification, which makes no vectors"):
        open_embedding(str(tiny.entity_model(tmp_path)))


@pytest.mark.parametrize("name", ["", "/no/such/folder", "a b", "a/b/c", "../gone", "x" * 300])
def test_what_can_be_no_model_is_refused_without_asking_the_hub(name):
    with pytest.raises(SetupError, match="neither a folder nor a name"):
        open_embedding(name)
