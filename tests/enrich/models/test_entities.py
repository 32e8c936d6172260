import pickle
import random

import pytest

from indexer.common.errors import SetupError
from indexer.enrich.models.entities import MAX_TOKENS, open_entities
from indexer.enrich.models.names import MAX_ENTITIES, Tagged, entities_in
from indexer.enrich.models.words import windows, words_in
from tests.enrich.models import tiny


def found(text, labels, confidence=1.0):
    pairs = zip(words_in(text), labels.split(), strict=True)
    entities = entities_in(text, [Tagged(word, label, confidence) for word, label in pairs])
    return [f"{each['text']}/{each['type']}" for each in entities]


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("Ada  King met", "B-PER I-PER O", ["Ada King/PERSON"]),
        ("Ada King", "I-PER I-PER", ["Ada King/PERSON"]),
        ("Ada King", "PERSON PERSON", ["Ada King/PERSON"]),
        ("Ada Bob", "B-PER B-PER", ["Ada/PERSON", "Bob/PERSON"]),
        ("Ada King Bob", "B-PER E-PER I-PER", ["Ada King/PERSON", "Bob/PERSON"]),
        ("Ada\nBob", "B-PER I-PER", ["Ada/PERSON", "Bob/PERSON"]),
        ("Jean-Paul Roux", "B-PER O B-PER I-PER", ["Jean-Paul Roux/PERSON"]),
        ("Rome-Oslo", "B-LOC O B-GPE", ["Rome/LOCATION", "Oslo/LOCATION"]),
        ("Dutch UN", "B-MISC I-ORG", ["Dutch/OTHER", "UN/ORGANIZATION"]),
        ('"U.S.",', "B-LOC " + "I-LOC " * 6, ["U.S./LOCATION"]),
        ("Jose\u0301 Ber\xadlin", "B-PER B-LOC", ["José/PERSON", "Berlin/LOCATION"]),
        ("在北京", "O B-LOC I-LOC", ["北京/LOCATION"]),
        ("A 1969 - Monday", "B-ORG B-MISC B-PER B-DATE", []),
        ("Oslo Rome Rome", "B-LOC B-LOC B-LOC", ["Rome/LOCATION", "Oslo/LOCATION"]),
    ],
)
def test_labels_become_entities(text, labels, expected):
    assert found(text, labels) == expected


def test_a_doubtful_entity_is_left_out():
    assert found("Ada", "B-PER", confidence=0.7) == []


def test_the_commonest_entities_are_kept():
    names = [f"Town{number}" for number in [*range(150), 149]]
    entities = found(" ".join(names), "B-LOC " * len(names))
    assert (len(entities), entities[0]) == (MAX_ENTITIES, "Town149/LOCATION")


def test_words_keep_their_marks_and_shed_their_signs():
    text = "दिल्ली, O'Neil® x_2"
    assert [text[a:b] for a, b in words_in(text)] == [
        "दिल्ली",
        ",",
        "O",
        "'",
        "Neil",
        "®",
        "x",
        "_",
        "2",
    ]


@pytest.mark.parametrize("seed", range(20))
def test_windows_fit_and_label_each_word_once(seed):
    draw = random.Random(seed)
    room = draw.randint(8, 260)
    sizes = [draw.choice((1, 1, draw.randint(1, room // 4))) for _ in range(draw.randint(0, 400))]
    made = list(windows(sizes, room))
    assert [number for window in made for number in window.labelled] == list(range(len(sizes)))
    for seen, labelled in made:
        assert sum(sizes[seen.start : seen.stop]) <= room
        assert set(labelled) <= set(seen)


def test_a_long_text_is_tagged_up_to_the_limit_in_whole_words(tmp_path):
    tagger = open_entities(str(tiny.entity_model(tmp_path)))
    tagger.start(1)
    long, short, empty, unbroken = tagger.tag(["abc " * 5_000_000, "ab cd", "", "x" * 100_000])()
    assert [each.word for each in long] == [(4 * n, 4 * n + 3) for n in range(MAX_TOKENS // 3)]
    assert short == tagger.tag(["ab cd"])()[0]
    assert (len(short), empty, unbroken) == (2, [], [])


def test_the_enricher_travels_to_a_worker(tmp_path):
    enricher = pickle.loads(pickle.dumps(open_entities(str(tiny.entity_model(tmp_path)))))
    enricher.start(1)
    assert enricher.enrich([{}]) == [{"entities": [], "entity_model": str(tmp_path)}]


def test_a_model_of_another_kind_is_refused(tmp_path):
    tagger = tiny.entity_model(tmp_path / "tagger")
    tiny.change_json(tagger / "config.json", id2label={0: "NOUN", 1: "VERB", 2: "ADJ"})
    for folder in (tagger, tiny.embedding_model(tmp_path / "embedder")):
        with pytest.raises(SetupError, match="no labels for named entities"):
            open_entities(str(folder))
