"""Spam labels and scores on the scale of the index: 0 is spam, and 100 is clean."""

import re
from collections.abc import Callable

from indexer.common.text_files import BadLine
from indexer.signals.numbers import count_in, number_in

_SPAM, _CLEAN = 0, 100
_VERDICTS = {"spam": _SPAM} | dict.fromkeys(
    ("ham", "nonspam", "non-spam", "not spam", "not_spam", "normal", "clean"), _CLEAN
)
_ANSWERS = {
    **dict.fromkeys(("true", "t", "yes", "y"), _SPAM),
    **dict.fromkeys(("false", "f", "no", "n"), _CLEAN),
}
LABELS = _VERDICTS.keys() | _ANSWERS.keys()

_PERCENTILE_NAME = r".*percentile.*|.*spamranks?"
_PROBABILITY_NAME = r"(?:p|prob|proba|probability)spam|spam(?:prob|proba|probability|likelihood)"
_LABEL_NAME = r"isspam|spam(?:label|flag)"
_OPPOSITE_LABEL_NAME = r"(?:is)?(?:no[nt]spam|ham)"
_UNCLEAR_NAME = r".*spam.*|label|class|prob(?:ability)?"
SPAM_NAMES = (
    *(_PERCENTILE_NAME, _PROBABILITY_NAME, "spamminess", "spam", _LABEL_NAME, _OPPOSITE_LABEL_NAME),
    *(".*spam.*", ".*(?:score|value)", "rank", _UNCLEAR_NAME),
)
"""The best first."""

_ADVICE = (
    "in a first line, name the column 'percentile' if 0 is spam, 'spamminess' if 100 is, "
    "'is_spam' if it holds labels, or 'spam_probability'"
)


def spam_scale(name: str) -> Callable[[str], int]:
    """What reads the values of a column, by its name. They raise ValueError as `number_in` does."""
    return next(scale for pattern, scale in _SCALES if re.fullmatch(pattern, name))


def refuse_labels(seen: set[int], name: str, first_line: int) -> None:
    """Only all values of a file tell, since sorted percentiles also begin with 0 and 1."""
    scale = spam_scale(name)
    if name == "spamminess" and seen and min(seen) >= _CLEAN - 1:
        raise BadLine(first_line, f"no value is above 1, so they may be probabilities; {_ADVICE}")
    if (seen == {0, 1} and scale is _percentile_or_verdict) or (
        seen in ({1}, {0, 1}) and name == "spam"
    ):
        raise BadLine(first_line, f"all values are 0 or 1, so they may be labels; {_ADVICE}")


def is_percentile(text: str) -> bool:
    try:
        _percentile(text)
    except ValueError:
        return False
    return True


def _percentile(text: str) -> int:
    value = number_in(text)
    if not (0 <= value <= 100 and value.is_integer()):
        raise ValueError(f"is not a percentile, a whole number from 0 to 100; {_ADVICE}")
    return int(value)


def _percentile_or_verdict(text: str) -> int:
    return _verdict(text) if text.lower() in LABELS else _percentile(text)


def _percentile_or_answer(text: str) -> int:
    return _label(text) if text.lower() in LABELS else _percentile(text)


def _verdict(text: str) -> int:
    if text.lower() not in _VERDICTS:
        raise ValueError(f"does not say which values are spam; {_ADVICE}")
    return _VERDICTS[text.lower()]


def _label(text: str) -> int:
    word = text.lower()
    if word in LABELS:
        return _ANSWERS[word] if word in _ANSWERS else _VERDICTS[word]
    if (number := count_in(word)) not in (0, 1):
        raise ValueError("is not a label such as 1 or 0, true or false, spam or ham")
    return _SPAM if number else _CLEAN


def _opposite_label(text: str) -> int:
    return _VERDICTS.get(text.lower(), _CLEAN - _label(text))


def _reversed(text: str, most: int) -> int:
    value = number_in(text.removesuffix("%"))
    most = 100 if text.endswith("%") else most
    if not 0 <= value <= most:
        raise ValueError(f"is not a number from 0 to {most}")
    return round(_CLEAN * (1 - value / most))


_SCALES: tuple[tuple[str, Callable[[str], int]], ...] = (
    (_PERCENTILE_NAME, _percentile),
    (_PROBABILITY_NAME, lambda text: _reversed(text, 1)),
    ("spamminess", lambda text: _reversed(text, 100)),
    ("spam", _percentile_or_answer),
    (_LABEL_NAME, _label),
    (_OPPOSITE_LABEL_NAME, _opposite_label),
    # Waterloo's "spam score" falls with spam, and Moz's rises.
    (_UNCLEAR_NAME, _verdict),
    (".*", _percentile_or_verdict),
)
