"""Made-up texts, and near copies of them."""

import random

from indexer.extract.content_hash import content_hash
from tests.pages import page

ALPHABETS = {
    "Latin": ("abcdefghijklmnopqrstuvwxyz", 6, " "),
    "Cyrillic": ("абвгдежзиклмнопрстуфхцчшэюя", 6, " "),
    "Chinese": ([chr(code) for code in range(0x4E00, 0x5600)], 2, ""),
    "Japanese": ([chr(code) for code in range(0x3042, 0x3094)], 3, ""),
    "Thai": ([chr(code) for code in range(0x0E01, 0x0E2F)], 5, ""),
}


def text(seed, copy=0, words=200, script="Latin"):
    """Each `copy` but 0 has another word changed."""
    letters, length, space = ALPHABETS[script]

    def word(rng):
        return "".join(rng.choices(letters, k=length))

    rng, editor = random.Random(seed), random.Random(f"{seed} {copy}")
    chosen = [word(rng) for _ in range(words)]
    if copy:
        chosen[editor.randrange(words)] = word(editor)
    return space.join(chosen)


def hashed_page(name, body, title="", **fields):
    document = page(name, body, title=title, **fields)
    document.content_hash = content_hash(title, body, document.url)
    return document


NEAR_COPY_HITS = [
    ("wren-big00", 30),
    ("wren-exact0", 1),
    ("wren-pair0", 2),
    ("wren-only0", 0),
    ("wren-bare0", 0),
]
"""What a search for "wren" among `near_copies` shows, each with its further copies."""


def near_copies(make):
    """A group that outranks all else, and pages that were loaded without groups."""
    kinds = [
        *((f"big{n:02}", 0, {"content_hash": f"w{n}", "duplicate_group": "w0"}) for n in range(30)),
        *((f"exact{n}", 1, {"content_hash": "wx"}) for n in range(2)),
        *((f"pair{n}", 2, {"content_hash": f"wp{n}", "duplicate_group": "wp"}) for n in range(3)),
        ("only0", 3, {"content_hash": "wo", "duplicate_group": "wo"}),
        ("bare0", 4, {}),
        ("ungrouped", 5, {"content_hash": "w0"}),
    ]
    return [make(f"wren-{name}", "wren" + " nest" * 3 * n, **fields) for name, n, fields in kinds]
