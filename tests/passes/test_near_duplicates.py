"""The pass alone: which pages form a group. `tests/run` takes it through runs."""

import random
from collections import defaultdict
from itertools import count
from unicodedata import normalize

import pytest

from indexer.document.tally import Tally
from indexer.passes import exchange
from indexer.passes.corpus import Table, write_table
from indexer.passes.duplicates import near_duplicates
from indexer.passes.duplicates.near_duplicates import NearDuplicates
from indexer.passes.duplicates.shingles import shingles
from tests.copies import ALPHABETS, hashed_page, text
from tests.inline import InlinePool

_FOLDERS = count()


def reduced(own, shards, pool):
    paths = [own.folder / f"table-{number}" for number in range(len(shards))]
    for path, pages in zip(paths, shards, strict=True):
        write_table(path, map(own.row_of, pages), Tally())
    return own.reduce(pool, list(map(Table.at, paths)), own.folder / "work")


@pytest.fixture
def kept(tmp_path):
    def kept(*shards, drops=False):
        own, tally = NearDuplicates(tmp_path / str(next(_FOLDERS)), drops), Tally()
        results = zip(shards, reduced(own, shards, InlinePool()), strict=True)
        pages = [page for pages, name in results for page in own.apply(pages, name, tally)]
        assert len(pages) + tally.skipped["near_duplicate"] == sum(map(len, shards))
        return pages

    return kept


def groups(pages):
    found = defaultdict(list)
    for page in pages:
        found[page.duplicate_group].append(page.id)
    return sorted(map(sorted, found.values()))


@pytest.mark.parametrize("script", ALPHABETS)
def test_an_edit_leaves_a_copy_and_another_half_does_not(kept, script):
    original, other = text(0, script=script), text(1, script=script)
    half = len(original) // 2
    bodies = {
        "original": original,
        "edited": text(0, 1, script=script),
        "shifted": other[:7] + original,
        "half": original[:half] + other[half:],
        "longer": original + other[: half // 2],
        "other": other,
    }
    pages = kept([hashed_page(*each) for each in bodies.items()])
    assert groups(pages) == [["edited", "original", "shifted"], ["half"], ["longer"], ["other"]]


def test_two_workers_may_deal_out_the_same_results_at_once(kept, monkeypatch):
    deal, write_results = near_duplicates.deal, near_duplicates.write_results

    def overtaken(*task):
        def write(*arguments):
            name = write_results(*arguments)
            monkeypatch.setattr(near_duplicates, "write_results", write_results)
            deal(*task)
            return name

        monkeypatch.setattr(near_duplicates, "write_results", write)
        return deal(*task)

    monkeypatch.setattr(near_duplicates, "deal", overtaken)
    assert groups(kept([hashed_page("a", text(0)), hashed_page("b", text(0, 1))])) == [["a", "b"]]


def test_case_punctuation_and_markdown_make_no_difference(kept):
    marked = "# " + text(0).upper().replace(" ", ", **", 100)
    assert groups(kept([hashed_page("a", text(0)), hashed_page("b", marked)])) == [["a", "b"]]


@pytest.mark.parametrize("words", ["Café über Việt", "한국어 문서 입니다", "がぎぐげご、パピプ"])
def test_composed_and_decomposed_letters_are_alike(words):
    assert shingles(normalize("NFD", words)).tolist() == shingles(words).tolist() != []


def test_shingles_are_shared_just_as_runs_of_three_words_are():
    rng = random.Random(0)

    def runs(words):
        return set(zip(words, [*words[1:], ""], [*words[2:], "", ""], strict=False))

    for _ in range(200):
        lists = [rng.choices(["a", "b", "ab", "ba", "ü1"], k=rng.randrange(40)) for _ in "ab"]
        texts = ("".join(rng.choice([" ", ", ", "\n"]) + word for word in each) for each in lists)
        (one, other), (own, others) = (set(shingles(t).tolist()) for t in texts), map(runs, lists)
        assert (len(one), len(one & other)) == (len(own), len(own & others))


@pytest.mark.parametrize("notice", ["Sold out", "已售完", text(0, words=30), "★", ""])
def test_a_notice_joins_only_pages_with_one_title(kept, notice):
    titles = {"kettle": "Kettle", "kettle2": "Kettle", "toaster": "Toaster"}
    pages = kept([hashed_page(name, notice, title) for name, title in titles.items()])
    kettles = [["kettle", "kettle2"]] if notice else [["kettle"], ["kettle2"]]
    assert groups(pages) == [*kettles, ["toaster"]]


def test_markdown_does_not_lengthen_a_notice_into_a_text(kept):
    table = "| " + " | ".join(text(0, words=30).split()) + " |\n" + "|---" * 30 + "|"
    pages = [hashed_page(title, text(0, words=30), title) for title in ("Kettle", "Toaster")]
    for each in pages:
        each.body = table
    assert groups(kept(pages)) == [["Kettle"], ["Toaster"]]


def test_the_earliest_capture_is_kept_and_names_the_group(kept):
    dates = {"late": "2024-03-01T00:00:00Z", "early": "2021-01-01T00:00:00Z", "undated": ""}
    pages = [
        hashed_page(name, text(0, copy), warc_date=date)
        for copy, (name, date) in enumerate(dates.items())
    ]
    (one,) = kept(pages[:1], [], pages[1:], drops=True)
    assert (one.id, one.duplicate_group) == ("early", pages[1].content_hash)


def test_a_page_that_drifts_forms_no_chain(kept):
    words = text(0, words=1000).split()
    pages = [
        hashed_page(f"{n:03}", " ".join(words[4 * n :][:200]), warc_date=f"{1971 + n}-01-01")
        for n in range(150)
    ]
    found = groups(kept(pages))
    # Pages that are 25 steps apart share a third of their text.
    assert max(int(group[-1]) - int(group[0]) for group in found) < 25
    assert len(found) < 30


@pytest.mark.parametrize("seed", range(8))
def test_groups_are_those_made_however_the_pages_are_divided(kept, monkeypatch, seed):
    rng, made = random.Random(seed), defaultdict(list)
    pages = []
    for number in range(rng.randint(1, 150)):
        family = int(rng.paretovariate(0.4))
        made[family].append(str(number))
        pages.append(hashed_page(number, text(family, rng.randrange(8))))
    names = [page.duplicate_group for page in kept(pages)]

    monkeypatch.setattr(near_duplicates, "BLOCK_PAGES", rng.randint(5, 40))
    monkeypatch.setattr(exchange, "FAN_IN", 2 + seed)
    shards = [[] for _ in range(rng.randint(1, 9))]
    for page in rng.sample(pages, len(pages)):
        rng.choice(shards).append(page)
    assert groups(kept(*shards)) == sorted(map(sorted, made.values()))
    assert [page.duplicate_group for page in pages] == names
    assert sorted(page.duplicate_group for page in kept(*shards, drops=True)) == sorted({*names})


def test_a_reduction_that_is_cut_off_anywhere_goes_on_from_there(tmp_path, monkeypatch):
    monkeypatch.setattr(near_duplicates, "BLOCK_PAGES", 8)
    shards = [[hashed_page(f"{s}-{n}", text(n, s)) for n in range(7)] for s in range(3)]
    whole = InlinePool()
    expected = reduced(NearDuplicates(tmp_path / "whole", False), shards, whole)
    for tasks in range(len(whole.stages)):
        own, rest = NearDuplicates(tmp_path / str(tasks), False), InlinePool()
        with pytest.raises(KeyboardInterrupt):
            reduced(own, shards, InlinePool(tasks=tasks))
        assert reduced(own, shards, rest) == expected
    assert set(rest.stages) == {"Forming groups", "Dealing out groups"}


def test_pages_find_their_groups_in_any_order_and_a_stranger_fails(tmp_path):
    own, tally = NearDuplicates(tmp_path, False), Tally()
    pages = [hashed_page(n, text(n // 2, n % 2)) for n in range(6)]
    (results,) = reduced(own, [pages], InlinePool())
    some = [pages[5], hashed_page("stranger", text(9)), pages[0], pages[4]]
    assert groups(own.apply(some, results, tally)) == [["0"], ["4", "5"]]
    assert len(tally.failures) == 1
