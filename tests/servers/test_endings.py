import re
from itertools import product

from indexer.servers.analysis import _POLISH_ENDINGS, _POLISH_HINT


def test_the_hint_rules_out_no_polish_ending():
    letters = set(filter(str.isalpha, _POLISH_ENDINGS))
    # Longer ones are made of these.
    words = ("".join(each) for length in range(1, 5) for each in product(letters, repeat=length))
    endings = list(filter(re.compile(_POLISH_ENDINGS).fullmatch, words))
    assert {"owie", "ów", "ych", "ią"} <= set(endings)
    assert all(re.match(_POLISH_HINT, ending) for ending in endings)
