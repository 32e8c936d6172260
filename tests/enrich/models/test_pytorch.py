"""The path for GPUs, with real PyTorch on the CPU."""

import json
import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from indexer import RunOptions, export_archives
from indexer.common.errors import EnricherError
from indexer.enrich.models import cross_encoder
from indexer.enrich.models.embedding import open_embedding
from indexer.enrich.models.entities import open_entities
from indexer.enrich.models.files import find_model
from indexer.enrich.options import EnrichOptions
from indexer.enrich.placement import Placement
from tests.enrich.models import pytorch, tiny

pytestmark = [
    pytest.mark.models,
    pytest.mark.skipif(sys.platform != "linux", reason="GPUs are used under Linux only"),
]

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
CPU, HALF = Placement("cpu"), Placement("torch-cpu")
FULL = replace(HALF, precision="full")
TINY_PAGES = [{"body": text} for text in tiny.TEXTS]
TEXTS = [
    "Apollo 11",
    "Jean-Paul Sartre flew from Ouagadougou to São Paulo for the United Nations.",
    "Ein Café in 東京 kostet 3 €, sagt Angela Merkel.",
    " ".join(f"In {1800 + n}, the river rose by {n} feet." for n in range(40)),
]


@pytest.fixture(scope="module", autouse=True)
def python(tmp_path_factory):
    """All tests share one process, since PyTorch takes seconds to import."""
    folder = tmp_path_factory.mktemp("pytorch")
    launcher = pytorch.write_launcher(folder / "python")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "executable", str(launcher))
        keeper = started(open_embedding(str(tiny.embedding_model(folder / "model")), 0, HALF))
    yield
    del keeper


def started(enricher):
    enricher.start(1)
    return enricher


def vectors(model, placement, pages=TINY_PAGES):
    outcomes = started(open_embedding(str(model), 0, placement)).enrich(pages)
    return np.array([each["embedding"] for each in outcomes])


def least_cosine(found, expected):
    return (np.array(found) * expected).sum(axis=1).min()


@pytest.mark.parametrize("variant", tiny.VARIANTS)
def test_every_family_and_pooling_gives_the_vectors_of_sentence_transformers(tmp_path, variant):
    tiny.embedding_model(tmp_path, **tiny.VARIANTS[variant])
    expected = json.loads(tiny.REFERENCE.read_text())[variant][:-1]
    np.testing.assert_allclose(vectors(tmp_path, FULL), expected, atol=2e-5)
    assert least_cosine(vectors(tmp_path, HALF), expected) >= 0.999


def test_half_precision_agrees_with_onnx_runtime_on_a_real_model(caplog):
    caplog.set_level("INFO", "indexer")
    pages = [{"body": text} for text in TEXTS]
    half, onnx = (
        started(open_embedding(EMBEDDING_MODEL, None, each)).enrich(pages) for each in (HALF, CPU)
    )
    assert caplog.messages[-1].endswith("PyTorch in half precision.")
    ours, theirs = (
        [part for each in outcomes for part in (each, *each["passages"])]
        for outcomes in (half, onnx)
    )
    assert len(ours) > 2 * len(TEXTS)
    assert [each.get("end") for each in ours] == [each.get("end") for each in theirs]
    ours, theirs = ([each["embedding"] for each in parts] for parts in (ours, theirs))
    assert ours != theirs
    assert least_cosine(ours, theirs) >= 0.999


def test_half_precision_finds_the_same_entities(caplog):
    caplog.set_level("INFO", "indexer")
    pages = [{"body": text} for text in TEXTS[:3]]
    half, onnx = (started(open_entities(None, each)).enrich(pages) for each in (HALF, CPU))
    assert caplog.messages[-1].endswith("PyTorch in half precision.")
    assert half == onnx
    assert {"text": "Jean-Paul Sartre", "type": "PERSON"} in half[1]["entities"]


@pytest.mark.parametrize("kind", tiny.HEADS)
def test_a_cross_encoder_gives_the_scores_of_transformers(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(cross_encoder, "Placement", partial(Placement, run=HALF.run))
    model = cross_encoder.CrossEncoder(str(tiny.cross_encoder(tmp_path, kind)), 1, "torch-cpu")
    expected = json.loads(tiny.REFERENCE_SCORES.read_text())[kind]
    assert model.score(tiny.QUERY, tiny.TEXTS) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("token", "note"),
    [("Q", "overflows on some texts"), ("[CLS]", "gives other results in half precision")],
)
def test_what_overflows_gets_full_precision(tmp_path, caplog, token, note):
    caplog.set_level("INFO", "indexer")
    file = tiny.embedding_model(tmp_path) / "model.safetensors"
    weights = load_file(file)
    weights["embeddings.word_embeddings.weight"][tiny.VOCABULARY.index(token), 0] = 1e5
    save_file(weights, file, {"format": "pt"})
    pages = [*TINY_PAGES, {"body": "a Q b"}]
    assert least_cosine(vectors(tmp_path, HALF, pages), vectors(tmp_path, CPU, pages)) >= 0.999
    assert note in caplog.text


def test_a_model_that_searches_run_from_onnx_needs_the_same_weights_for_pytorch(tmp_path):
    original, exported = map(find_model, (EMBEDDING_MODEL, "Xenova/all-MiniLM-L6-v2"))
    original.fetch()
    exported.fetch()
    for name in ("same", "other", "none"):
        folder = shutil.copytree(original.folder, tmp_path / name, copy_function=_link)
        (folder / "model.onnx").symlink_to(exported.folder / exported.weights)
        config = (folder / "config.json").read_text()
        (folder / "config.json").unlink()
        changes = {"auto_map": {"a": "b"}} | ({"hidden_act": "tanh"} if name == "other" else {})
        tiny.write_json(folder / "config.json", json.loads(config) | changes)
    (tmp_path / "none" / "model.safetensors").unlink()
    pages = [{"body": TEXTS[1]}]
    assert least_cosine(*(vectors(tmp_path / "same", each, pages) for each in (FULL, CPU))) >= 0.999
    with pytest.raises(EnricherError, match="other results on PyTorch than on ONNX Runtime"):
        vectors(tmp_path / "other", FULL)
    with pytest.raises(EnricherError, match=r"has no model\.safetensors"):
        vectors(tmp_path / "none", FULL)


def _link(source, target):
    Path(target).symlink_to(source)


def test_a_gpu_that_is_asked_for_and_missing_is_named(tmp_path):
    with pytest.raises(EnricherError, match=r"finds no GPU.*`device=cpu`"):
        vectors(tiny.embedding_model(tmp_path), replace(HALF, device="gpu"))


def test_a_run_goes_on_with_the_other_back_end(crawl, out, tmp_path, monkeypatch):
    monkeypatch.setattr(
        EnrichOptions, "new_placement", lambda self: replace(HALF, device=self.device)
    )
    options = RunOptions(
        enrich=["embedding", "entities"],
        embedding_model=str(tiny.embedding_model(tmp_path / "embedder")),
        entity_model=str(tiny.entity_model(tmp_path / "tagger")),
        run_dir=tmp_path / "run",
        workers=1,
    )
    first = export_archives(
        sorted(crawl.iterdir())[:2], out, options=replace(options, device="torch-cpu")
    )
    written = {file: file.read_bytes() for file in out.glob("*.jsonl")}
    second = export_archives(crawl, out, options=replace(options, device="cpu"))
    assert (first.indexed, first.failed, second.failed) == (10, 0, 0)
    assert all(file.read_bytes() == content for file, content in written.items())
    pages = [json.loads(x) for file in out.glob("*.jsonl") for x in file.read_bytes().splitlines()]
    assert [len(each["embedding"]) for each in pages] == [tiny.WIDTH] * 15
