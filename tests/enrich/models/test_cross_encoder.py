import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from safetensors.numpy import load_file, save_file

from indexer.common.errors import SetupError
from indexer.enrich.models.cross_encoder import CrossEncoder
from indexer.enrich.models.files import find_model
from indexer.enrich.models.tokenizer import Tokenizer
from tests.enrich.models import tiny

REFERENCE = json.loads(tiny.REFERENCE_SCORES.read_text())


def scores(folder, query=tiny.QUERY, texts=tiny.TEXTS):
    return CrossEncoder(str(folder), 1).score(query, texts)


@pytest.mark.parametrize("kind", tiny.HEADS)
def test_scores_equal_those_of_transformers(tmp_path, kind):
    assert scores(tiny.cross_encoder(tmp_path, kind)) == pytest.approx(REFERENCE[kind], abs=1e-4)


def test_a_pair_is_framed_as_its_tokenizer_says(tmp_path):
    def special(name):
        return {"SpecialToken": {"id": name, "type_id": 0}}

    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    ids = {token: number for number, token in enumerate(tiny.VOCABULARY)}
    roberta = {
        "type": "TemplateProcessing",
        "single": [special("[CLS]"), first, special("[SEP]")],
        "pair": [special("[CLS]"), first, *[special("[SEP]")] * 2, second, special("[SEP]")],
        "special_tokens": {
            name: {"id": name, "ids": [ids[name]], "tokens": [name]} for name in ("[CLS]", "[SEP]")
        },
    }
    words = {
        "type": "WordPiece",
        "vocab": ids,
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }

    def framed():
        return Tokenizer(find_model(str(tmp_path))).pair_frame().around([7, 8], [9])

    tiny.cross_encoder(tmp_path)
    assert framed() == ([0, 7, 8, 2, 9, 2], [0, 0, 0, 0, 1, 1])
    tiny.write_json(
        tmp_path / "tokenizer.json", {"version": "1.0", "model": words, "post_processor": roberta}
    )
    assert framed() == ([0, 7, 8, 2, 2, 9, 2], [0] * 7)


def test_a_huge_query_leaves_room_for_the_text(tmp_path):
    texts = ["Moon", "Mars", "", "\0\ud800", "x " * 2_000_000]
    moon, mars, *others = scores(tiny.cross_encoder(tmp_path), "why " * 2_000_000, texts)
    assert (moon != mars, len(others)) == (True, 3)


def test_another_architecture_runs_from_its_onnx_file(tmp_path):
    """This one counts the tokens of the second text, with the one that ends it."""
    tiny.change_json(tiny.cross_encoder(tmp_path) / "config.json", model_type="other")
    nodes = [
        helper.make_node("Cast", ["token_type_ids"], ["types"], to=TensorProto.FLOAT),
        helper.make_node("ReduceL1", ["types"], ["logits"], axes=[1]),
    ]
    types = helper.make_tensor_value_info("token_type_ids", TensorProto.INT64, ["texts", "tokens"])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["texts", 1])
    graph = helper.make_graph(nodes, "counter", [types], [logits])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, tmp_path / "model.onnx")
    assert scores(tmp_path, texts=["ab", "abcd", "cd"]) == [3, 5, 3]


def test_a_model_of_another_kind_is_refused(tmp_path):
    sentiment = tiny.cross_encoder(tmp_path / "sentiment")
    tiny.change_json(sentiment / "config.json", id2label={0: "NEGATIVE", 1: "POSITIVE"})
    for folder, kind in [
        (sentiment, "classifier with 2 labels"),
        (tiny.entity_model(tmp_path / "tagger"), "BertForTokenClassification"),
        (tiny.embedding_model(tmp_path / "embedder"), "model without a head"),
    ]:
        with pytest.raises(SetupError, match=f"is a {kind}, .* Give `rerank` a cross-encoder"):
            scores(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda weights: weights.pop("classifier.weight"), "'classifier.weight' is missing"),
        (lambda weights: weights["classifier.bias"].fill(np.nan), "scores that are no numbers"),
    ],
)
def test_damaged_weights_are_named(tmp_path, change, cause):
    path = tiny.cross_encoder(tmp_path) / "model.safetensors"
    change(weights := load_file(path))
    save_file(weights, path)
    with pytest.raises(SetupError, match=cause):
        scores(tmp_path)
