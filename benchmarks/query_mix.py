"""A seeded mix of queries, drawn from the texts of the pages that are searched."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import NamedTuple

# The vowel signs of Indic scripts are no letters to `re`.
_WORD = re.compile(r"(?:[^\W\d_]|[\u0900-\u0963\u0981-\u0dff])+")
_COMMON = 200


class Text(NamedTuple):
    host: str
    body: str


def mix(texts: Sequence[Text], count: int, seed: int) -> list[tuple[str, str]]:
    """So many queries, each with its kind. The kinds are equally frequent."""
    chance = random.Random(seed)
    pages = [(one.host, words) for one in texts if len(words := _words(one.body)) > 50]
    holding = Counter(word for _, words in pages for word in sorted(set(words)) if len(word) > 3)
    by_frequency = [word for word, _ in holding.most_common() if len(word) < 15]
    middling = by_frequency[_COMMON : 10 * _COMMON]

    def common() -> str:
        return chance.choice(by_frequency[:_COMMON])

    def run(length: int, shortest: int = 1) -> list[str]:
        """Words that follow each other in a page."""
        words = [one for one in chance.choice(pages)[1] if len(one) >= shortest]
        start = chance.randrange(max(1, len(words) - length))
        return words[start : start + length]

    def operators() -> str:
        forms = "{} OR {}", "{} -{}", "title:{} {}", "({} OR {}) AND {}"
        return chance.choice(forms).format(*run(2, 4), common(), common())

    def filtered() -> str:
        host, words = chance.choice(pages)
        filters = f"site:{host}", "lang:en", "date:2015-2018", "after:2022"
        return f"{chance.choice(words)} {chance.choice(filters)}"

    def misspelt() -> str:
        word = chance.choice([one for one in middling if len(one) > 5])
        at = chance.randrange(1, len(word) - 1)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]

    kinds: dict[str, Callable[[], str]] = {
        "rare word": lambda: chance.choice(by_frequency[len(by_frequency) // 2 :]),
        "common word": common,
        "two or three words": lambda: " ".join(run(chance.randint(2, 3), 4)),
        "five to ten words": lambda: " ".join(run(chance.randint(5, 10))),
        "phrase": lambda: '"' + " ".join(run(chance.randint(2, 4))) + '"',
        "operators": operators,
        "filter": filtered,
        "misspelling": misspelt,
    }
    queries = [(kind, kinds[kind]()) for kind in islice(cycle(kinds), count)]
    chance.shuffle(queries)
    return queries


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
