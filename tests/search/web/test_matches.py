import pytest

from indexer.search.web.matches import MOST_MARKED, Marker


def shown(query, text, lang="en"):
    parts = Marker(query, lang).parts(text)
    return "".join(f"[{part}]" if is_match else part for part, is_match in parts)


@pytest.mark.parametrize(
    ("query", "lang", "marked"),
    [
        ("backups", "en", "A [backup], more [Backups], no backupper."),
        ("cafe", "en", "[Café] or [cafe\u0301]"),
        ("Häuser", "de", "Ein [Haus], zwei [Häu\xadser]"),
        ("книга", "ru", "Две [книги]"),
        ("किताब", "hi", "यह [किताब] है।"),
        ('"royal charter"', "en", "A royal seal on the [Royal  Charter]"),
        ("the history of tape", "en", "The end of [the history of tapes] and the [tape]"),
        ("tax reform", "en", "A [tax] and its [reform]"),
        ("who runs the BBC", "en", "The man who left: a [BBC] film"),
        ("node.js", "en", "A node in [Node.js]"),
        ("tape -disk site:example.org lang:en", "en", "A [tape], a disk, example.org"),
        ("写真のバックアップ", "ja", "[写真]を[バックアップ]する"),
        ("tape", "unknown", "A [tape]"),
        ("", "en", "Nothing"),
        ("x " * 600, "en", "x is too long a query"),
        ("(*", "en", "Nothing (*"),
    ],
)
def test_the_words_of_a_query_are_marked(query, lang, marked):
    assert shown(query, marked.replace("[", "").replace("]", ""), lang) == marked


def test_past_the_limit_text_is_kept_but_not_marked():
    marker, text = Marker("tape", "en"), "tape" + " " * MOST_MARKED + "tape"
    assert list(marker.parts(text)) == [("", False), ("tape", True), (text[4:], False)]
    assert list(marker.parts("tape")) == [("tape", False)]
