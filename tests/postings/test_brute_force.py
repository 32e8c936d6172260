"""The index against plain loops over the same documents."""

import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
import Stemmer

from indexer.passes import exchange
from indexer.postings import dumping
from indexer.postings.building import document_parts, duplicates, inverting, merging, term_parts
from indexer.postings.querying.searching import Searcher
from indexer.postings.storage import dictionary, streams
from indexer.postings.storage.numbers import decode, encode
from indexer.postings.text.analysis import Analysis
from indexer.search.request import SearchRequest
from tests.postings.indexes import build, document

STOP_WORDS = frozenset({"the", "of"})
HAN = "硬盘分区"
WORDS = [
    *("the", "of", "run", "runs", "running", "runner", "haus", "häuser", "hause", "kinder", "kind"),
    *("kinds", "disk", "disks", "7", "привет", *HAN, *(f"rare{n}" for n in range(12))),
]
STEMMERS = {
    lang: Stemmer.Stemmer(name)
    for lang, name in {"en": "porter", "de": "german", "zh": "porter"}.items()
}


def random_shards(rng):
    languages = rng.sample(sorted(STEMMERS), rng.randint(1, 3))

    def text(most):
        weights = [1 / (1 + place / 4) for place in range(len(WORDS))]
        return " ".join(rng.choices(WORDS, weights, k=rng.randint(0, most)))

    def one():
        return document(
            f"d{rng.randrange(60)}",
            text(rng.choice([3, 20, 200])),
            rng.choice(languages),
            title=text(2),
            page_rank=rng.choice([None, 0.5, rng.random() * 9]),
            warc_date=rng.choice(["", "2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"]),
        )

    shards = [[one() for _ in range(rng.randint(0, 12))] for _ in range(rng.randint(0, 7))]
    return [*shards, [document("last", "disk", page_rank=1.0)]]


class Plain:
    def __init__(self, shards):
        every = list(enumerate(each for shard in shards for each in shard))
        newest = {d.id: (n, d) for n, d in sorted(every, key=lambda one: one[1].warc_date)}
        self.documents = [each for _, each in sorted(newest.values())]
        self.terms = {each.id: self.positions_in(each) for each in self.documents}
        self.df = Counter(term for terms in self.terms.values() for term in terms)
        self.size = len(self.documents)

    def positions_in(self, page):
        words = [*page.title.split(), *([None] if page.title else []), *page.body.split(), None]
        terms = defaultdict(list)
        for position, word in enumerate(words):
            if word and word not in STOP_WORDS:
                terms[self.stem(word, page)].append(position)
                if word in HAN and (words[position + 1] or "-") in HAN:
                    terms[word + words[position + 1]].append(position)
        return dict(terms)

    def stem(self, word, page):
        return STEMMERS[page.lang].stemWord(word)

    def places(self, word, page):
        return self.terms[page.id].get(self.stem(word, page), [])

    def length(self, page):
        return sum(map(len, self.terms[page.id].values()))

    def holding(self, word):
        return sum(bool(self.places(word, page)) for page in self.documents)

    def has_phrase(self, words, page):
        kept = [(n, word) for n, word in enumerate(words) if word not in STOP_WORDS]
        return set.intersection(*({p - n for p in self.places(word, page)} for n, word in kept))

    def vector(self, page):
        return {
            term: (1 + math.log(len(places))) * math.log(self.size / self.df[term])
            for term, places in self.terms[page.id].items()
        }

    def postings(self, term):
        shown = [
            f"[{page.id},{page.origin.offset},{len(places)},({','.join(map(str, places))})]"
            for page in self.documents
            if (places := self.terms[page.id].get(term))
        ]
        return f"{term},{len(shown)} {' '.join(shown)}\n"

    def bm25(self, words, page):
        mean, score = sum(map(self.length, self.documents)) / self.size, 0
        for word, df in words:
            tf, idf = (
                len(self.places(word, page)),
                math.log(1 + (self.size - df + 0.5) / (df + 0.5)),
            )
            score += idf * tf * 2.2 / (tf + 1.2 * (0.25 + 0.75 * self.length(page) / mean))
        return score

    def tfidf(self, words, page):
        query, own = Counter(), self.vector(page)
        for word, df in words:
            query[self.stem(word, page)] += math.log(self.size / df) if df else 0
        norms = math.hypot(*query.values()) * math.hypot(*own.values())
        return norms and sum(weight * own.get(term, 0) for term, weight in query.items()) / norms

    def pagerank(self, words, page):
        return sum(len(self.places(word, page)) for word, _ in words) * (page.page_rank or 0)


def random_queries(rng, plain):
    """Each with its scored words, and a test of whether a page matches."""
    a, b, c = rng.choices([word for word in WORDS[:20] if word not in STOP_WORDS], k=3)
    x, y = rng.choices(WORDS[2:10], k=2)
    has, phrase = plain.places, plain.has_phrase
    pair = "".join(rng.choices(HAN, k=2))
    return [
        (f"{a} the {b} {c}", [a, b, c], lambda d: has(a, d) or has(b, d) or has(c, d)),
        (f"{a} AND {b}", [a, b], lambda d: has(a, d) and has(b, d)),
        (f"{a} OR {b} AND {c}", [a, b, c], lambda d: has(a, d) or (has(b, d) and has(c, d))),
        (f"({a} OR {b}) AND {c}", [a, b, c], lambda d: (has(a, d) or has(b, d)) and has(c, d)),
        (f"{a} {b} -{c}", [a, b], lambda d: (has(a, d) or has(b, d)) and not has(c, d)),
        (f'"{x} {y}" {a}', [x, y, a], lambda d: phrase([x, y], d)),
        (f'"{x} of {y}"', [x, y], lambda d: phrase([x, "of", y], d)),
        (f'{a} AND NOT "{x} {y} {x}"', [a], lambda d: has(a, d) and not phrase([x, y, x], d)),
        (pair, [pair], lambda d: phrase(list(pair), d)),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_postings_and_all_rankers_equal_brute_force(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    # Limits so small that runs spill, lists are cut, and the merge takes several rounds.
    for module, name, values in [
        (inverting, "CAPACITY", [150, 600, 2**20]),
        (streams, "STRETCH", [9, 60, 2**16]),
        (merging, "FAN_IN", [2, 3, 24]),
        (dictionary, "TERMS_A_BLOCK", [1, 5, 128]),
        (duplicates, "KEYS_AT_ONCE", [4, 2**18]),
        (term_parts, "PART_BYTES", [300, 1500, 2**22]),
        (document_parts, "PART_DOCUMENTS", [8, 16, 2**14]),
        (document_parts, "SQUARES_AT_ONCE", [20, 2**20]),
        (exchange, "FAN_IN", [2, 128]),
    ]:
        monkeypatch.setattr(module, name, rng.choice(values))
    shards = random_shards(rng)
    index, plain = build(tmp_path, *shards, analysis=Analysis("auto", STOP_WORDS)), Plain(shards)

    assert "".join(dumping.all_postings(index)) == "".join(map(plain.postings, sorted(plain.df)))
    for term in plain.df:
        assert plain.postings(term) in "".join(dumping.postings_of(index, [term]))
    occurrences = Counter()
    for terms in plain.terms.values():
        occurrences.update({term: len(places) for term, places in terms.items()})
    listed = [f"{term},{plain.df[term]},{occurrences[term]}" for term in sorted(plain.df)]
    assert "".join(dumping.vocabulary(index)).split() == listed
    page = rng.choice(plain.documents)
    rows = [line.split(",") for line in dumping.vector(index, page.id)]
    assert {term: float(w) for term, _, w in rows} == pytest.approx(plain.vector(page), abs=1e-6)

    for query, words, matches in random_queries(rng, plain) + random_queries(rng, plain):
        pages, with_df = (
            list(filter(matches, plain.documents)),
            [(w, plain.holding(w)) for w in words],
        )
        for ranker in ("bm25", "tfidf", "pagerank"):
            expected = {page.id: getattr(plain, ranker)(with_df, page) for page in pages}
            searcher = Searcher(index, ranker)
            found = searcher.find(SearchRequest(query, size=1000))
            scores = {record.id: score for record, score in found.hits}
            assert (found.total, scores) == (len(pages), pytest.approx(expected)), (query, ranker)
            assert list(scores.values()) == sorted(scores.values(), reverse=True)
            assert searcher.find(SearchRequest(query, size=3, page=2)).hits == found.hits[3:6]


def test_numbers_of_every_width_survive_their_bytes():
    rng = np.random.default_rng(1)
    for size in [0, 1, 2, 3, *[50] * 40]:
        values = rng.integers(2**63, size=size) >> rng.integers(63, size=size)
        coded, ends = encode(values)
        assert decode(coded).tolist() == values.tolist()
        assert ends.tolist() == (np.flatnonzero(coded < 128) + 1).tolist()
    assert bytes(encode(np.array([0, 127, 128, 300]))[0]) == b"\x00\x7f\x80\x01\xac\x02"
