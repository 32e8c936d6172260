"""The language of a page's text."""

import re
from collections import defaultdict
from operator import itemgetter

from indexer.document.languages import UNKNOWN
from indexer.extract.language.model import Classifier

_SHORT_TEXT = 800
# How many windows on a longer text, of how many characters.
_PEEK = 5, 40
_GLANCE = 5, 80
_VOTE = 9, 250
_PEEK_PROBABILITY = 0.8
_SURE_PROBABILITY = 0.7
_LEAST_PROBABILITY = 0.2
_TWO_LETTERS = re.compile(r"[^\W\d_]{2}")

# The models' labels are mostly Wikipedia's, which are not all ISO 639's. Written varieties of
# Arabic, Chinese and Norwegian, which the models mix up, go under the code that has an analyzer.
_ISO_CODES = {
    "als": "gsw",
    "ary": "ar",
    "arz": "ar",
    "bh": "bho",
    "eml": "egl",
    "gug": "gn",
    "kik": "ki",
    "nb": "no",
    "nn": "no",
    "sh": "hbs",
    "wuu": "zh",
    "yue": "zh",
    "zxx": UNKNOWN,
}


def detect_language(text: str, classify: Classifier) -> str:
    """A peek settles most pages. A mixed page, or a language with close kin, gets a vote."""
    is_short = len(text) <= _SHORT_TEXT
    if not is_short:
        code, probability = _guess(" ".join(_windows(text, *_PEEK)), classify)
        if probability >= _PEEK_PROBABILITY:
            return code
    code, probability = _guess(text if is_short else " ".join(_windows(text, *_GLANCE)), classify)
    if probability < _SURE_PROBABILITY and not is_short:
        votes: defaultdict[str, float] = defaultdict(float)
        windows = _windows(text, *_VOTE)
        for window in windows:
            candidate, weight = _guess(window, classify)
            votes[candidate] += weight / len(windows)
        code, probability = max(votes.items(), key=itemgetter(1))
    return code if probability >= _LEAST_PROBABILITY else UNKNOWN


def declared_language(tag: str) -> str:
    """The code for a BCP 47 tag, as detection would give it."""
    code = tag.partition("-")[0].lower()
    return _ISO_CODES.get(code, code)


def _guess(text: str, classify: Classifier) -> tuple[str, float]:
    if not _TWO_LETTERS.search(text):
        return UNKNOWN, 0.0
    # fastText refuses line breaks, and takes English in capitals for Chinese.
    label, probability = classify(text.replace("\n", " ").lower())
    return _ISO_CODES.get(label, label), probability


def _windows(text: str, most: int, length: int) -> list[str]:
    """Spread over the text, since a page may open with a notice in another language."""
    step = len(text) // min(most, len(text) // length + 1) + 1
    starts = range(max(0, step - length) // 2, len(text), step)
    return [text[start : start + min(step, length)] for start in starts]
