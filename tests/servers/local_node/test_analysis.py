"""The local node has the components of the official analysis plugins, under their names."""

import pytest
from elasticsearch import BadRequestError

from indexer.servers.elasticsearch.plugins import common_plugins
from tests.pages import client_for

LANGUAGES = ("icu", "kuromoji", "nori", "smartcn", "stempel", "ukrainian")
OFFICIAL = {"opensearch-knn", *(f"analysis-{name}" for name in LANGUAGES)}


def chain(tokenizer, *filters, **more):
    return {"tokenizer": tokenizer, "filter": list(filters), **more}


def kuromoji(**parameters):
    return {"type": "kuromoji_tokenizer", **parameters}


def nori(**parameters):
    return {"type": "nori_tokenizer", **parameters}


def test_the_plugins_have_the_official_names(local_url, bare_url):
    assert common_plugins(client_for(local_url)) >= OFFICIAL
    assert not common_plugins(client_for(bare_url)) & OFFICIAL


@pytest.mark.parametrize(
    ("analysis", "text", "terms"),
    [
        ({"analyzer": "icu_analyzer"}, "Ｃafé ສະບາຍດີໂລກ", "cafe ສະບາຍດີ ໂລກ"),
        (chain("icu_tokenizer"), "Café ภาษาไทย", "Café ภาษา ไทย"),
        (chain("keyword", "icu_normalizer"), "Ｃerti\ufb01é", "certifié"),
        (chain("keyword", {"type": "icu_normalizer", "name": "nfc"}), "E\u0301\ufb01", "É\ufb01"),
        (chain("keyword", char_filter=["icu_normalizer"]), "Ｅ\u0301", "é"),
        (
            chain(
                "keyword",
                char_filter=[{"type": "icu_normalizer", "name": "nfc", "mode": "decompose"}],
            ),
            "É",
            "E\u0301",
        ),
        (chain("keyword", "icu_folding"), "Bạn", "ban"),
        (chain("keyword", {"type": "icu_folding", "unicode_set_filter": "[^å]"}), "åé", "åe"),
        ({"analyzer": "kuromoji"}, "寿司を飲みました", "寿司 飲む"),
        (chain("kuromoji_tokenizer"), "関西国際空港。", "関西 関西国際空港 国際 空港"),
        (chain(kuromoji(discard_compound_token=True)), "関西国際空港", "関西 国際 空港"),
        (chain(kuromoji(mode="normal", discard_punctuation=False)), "空港。", "空港 。"),
        (chain(kuromoji(mode="normal")), "関西国際空港", "関西国際空港"),
        (chain("kuromoji_tokenizer", "kuromoji_baseform"), "飲み", "飲む"),
        (chain("kuromoji_tokenizer", "kuromoji_stemmer"), "コピー サーバー", "コピー サーバ"),
        (
            chain("kuromoji_tokenizer", "kuromoji_part_of_speech"),
            "寿司がおいしいね",
            "寿司 おいしい",
        ),
        (
            chain(
                "kuromoji_tokenizer",
                {"type": "kuromoji_part_of_speech", "stoptags": ["助詞-終助詞"]},
            ),
            "寿司がおいしいね",
            "寿司 が おいしい",
        ),
        (chain("kuromoji_tokenizer", "ja_stop"), "寿司が", "寿司"),
        ({"analyzer": "nori"}, "학교에서", "학교"),
        (chain("nori_tokenizer"), "가곡역.", "가곡 역"),
        (chain(nori(decompound_mode="mixed")), "가곡역", "가곡역 가곡 역"),
        (chain(nori(decompound_mode="none", discard_punctuation=False)), "가곡역!", "가곡역 !"),
        (chain("nori_tokenizer", "nori_part_of_speech"), "학교에서", "학교"),
        (
            chain("nori_tokenizer", {"type": "nori_part_of_speech", "stoptags": ["NR"]}),
            "여섯 용이",
            "용 이",
        ),
        (chain("nori_tokenizer", "nori_readingform"), "鄕歌", "향가"),
        ({"analyzer": "smartcn"}, "我们是学生。", "我们 是 学生"),
        (chain("smartcn_tokenizer"), "我们。", "我们 ,"),
        (chain("smartcn_tokenizer", "smartcn_stop"), "我们。", "我们"),
        ({"analyzer": "polish"}, "Studenta i studenci", "student student"),
        (chain("standard", "polish_stem"), "studenta", "student"),
        (chain("standard", "polish_stop"), "kot i pies", "kot pies"),
        (chain("standard", {"type": "polish_stop", "stopwords": ["kot"]}), "kot i", "i"),
        ({"analyzer": "ukrainian"}, "Вулицями", "вулиця"),
    ],
)
def test_a_component_gives_the_official_terms(local_url, analysis, text, terms):
    answer = client_for(local_url).indices.analyze(text=text, **analysis)
    assert [token["token"] for token in answer["tokens"]] == terms.split()


def test_a_parameter_that_only_the_official_plugin_has_is_refused(local_url):
    with pytest.raises(BadRequestError, match=r"no parameter \[nbest_cost\]"):
        client_for(local_url).indices.analyze(text="空港", tokenizer=kuromoji(nbest_cost=9))
