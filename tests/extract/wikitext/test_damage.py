import random
import sys

import pytest

from indexer.extract.wikitext.content import parse_wikitext

OPENINGS = [
    *("{{", "{{{", "{{cite web|title=", "{{nowrap|", "{{Infobox\n| a = b\n", "[[", "[[a|"),
    *("[[File:a.jpg|thumb|", "[http://example.org ", "\n{|\n|", "<ref>", "<ref name=", "<!--"),
    *("<nowiki>", "<math>", "<gallery>", "<pre>", "<div ", "''", "'''", "(", "-{", "\n=="),
]
CLOSINGS = ["}}", "}}}", "]]", "]", "\n|}", "</ref>", "-->", "</nowiki>", "</math>", ")", "}-"]
OTHERS = [*"|=:;*#!&<>_ ,.\n\x02\x03\x05", "word", "&#", "__", "{{convert|", "{{coord|", "{{!}}"]


def soup(seed, pieces, count):
    return "".join(random.Random(seed).choices(pieces, k=count))


@pytest.mark.parametrize("opening", OPENINGS)
def test_an_unclosed_construct_does_not_swallow_the_page(opening):
    content = parse_wikitext(
        f"Start {opening}broken\n\nNext [[link]].<ref>a</ref>{{{{x}}}}\n== Head ==\n"
        "End <math>y</math>.\n[[Category:C]]",
        {},
    )
    assert content.text.startswith("Start")
    assert content.text.endswith("\n\nNext link.\n\nHead\n\nEnd y.")
    assert content[1:] == (["Head"], ["C"], [("link", "link")])


@pytest.mark.parametrize("pair", ["{{cite web|a=b ... }}", "[[File:a.jpg|b ... |c]]"])
def test_stray_brackets_in_two_sections_are_no_pair(pair):
    assert parse_wikitext(pair.replace("...", "\n\nKept.\n== Head ==\n"), {}).headings == ["Head"]


def test_any_mixture_gives_tidy_blocks():
    for seed in range(3000):
        content = parse_wikitext(soup(seed, OPENINGS + CLOSINGS + OTHERS, seed % 40), {})
        blocks = content.text.split("\n\n") if content.text else []
        assert all(block and block == block.strip() for block in blocks), seed
        assert all(character >= " " for character in "".join(blocks)), seed
        assert set(content.headings) <= set(blocks), seed
        assert all(target and "#" not in target for target, _ in content.links), seed


def work(source):
    """Calls, and the characters that they are handed. Unlike time, this is the same in each run."""
    total = 0

    def count(frame, event, function):
        nonlocal total
        if event == "call":
            local = frame.f_locals
            total += 1 + sum(len(value) for value in local.values() if isinstance(value, str))
        elif event == "c_call":
            total += 1

    sys.setprofile(count)
    try:
        parse_wikitext(source, {})
    finally:
        sys.setprofile(None)
    return total


@pytest.mark.parametrize("seed", range(40))
def test_work_grows_in_step_with_nesting(seed):
    opening = soup(seed, ["{{nowrap|a", "{{lang|fr|b", "[[c|d", "[[File:e.png|F g", "(", "<b>"], 3)
    closing = soup(seed, ["}}", "]]", "}}]]", ")", ""], 3)
    small, large = (work(opening * count + closing * count) for count in (100, 400))
    assert large < 5 * small


@pytest.mark.slow
def test_long_repetitions_end():
    """At this length, a search that starts over at each repetition would take many minutes."""
    pieces = OPENINGS + CLOSINGS + OTHERS
    for unit in pieces + [soup(seed, pieces, 2 + seed % 3) for seed in range(60)]:
        source = f"Start.\n\n{unit * (500_000 // len(unit))}"
        assert parse_wikitext(source, {}).text.startswith("Start."), unit
