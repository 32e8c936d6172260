"""When the language that a page declares overrules the detector's choice."""

import re

# The detectors confuse these even on long texts, and are sure of it.
_TWINS = ({"id", "ms"}, {"bs", "hbs", "hr", "sr"})
# These they confuse on short ones.
_KIN = (
    *_TWINS,
    *({"da", "no", "sv"}, {"cs", "sk"}, {"af", "nl"}, {"hr", "bs", "hbs", "sr", "sl"}),
    *({"ast", "es", "gl", "pt"}, {"ca", "es", "oc"}, {"be", "bg", "mk", "ru", "sr", "uk"}),
    *({"hi", "mr", "ne"}, {"az", "tr"}, {"ja", "zh"}),
)
_UNSURE = 0.5
_UNSURE_OF_KIN = 0.9
# The share of the likeliest language's probability that a declared one needs.
_LEAST_SUPPORT = 0.02
# Templates say English, whatever is written into them.
_LEAST_SUPPORT_FOR_ENGLISH = 0.5

_KANA = re.compile("[\u3041-\u30fa]")
_CYRILLIC = re.compile("[а-я]")


def may_correct(declared: str, detected: str, probability: float) -> bool:
    pair = {declared, detected}
    if declared == detected:
        return probability < _UNSURE
    if probability < _UNSURE or pair == {"ja", "zh"} or any(pair <= each for each in _TWINS):
        return True
    return probability < _UNSURE_OF_KIN and any(pair <= each for each in _KIN)


def supported(
    declared: list[str], detected: str, ranking: dict[str, float], text: str
) -> tuple[str, float] | None:
    """The first declared language that the text may well be in, and its probability."""
    best = max(ranking.values(), default=1.0)
    for code in sorted(declared, key=lambda code: code == "en"):
        pair, probability = {code, detected}, ranking.get(code, 0.0)
        if pair == {"ja", "zh"}:
            # Only kana set Japanese apart.
            if (code == "ja") == bool(_KANA.search(text)):
                return code, sum(ranking.get(each, 0.0) for each in pair)
        elif twins := next((each for each in _TWINS if pair <= each), None):
            if code != "hr" or not _CYRILLIC.search(text):
                return code, sum(ranking.get(each, 0.0) for each in twins)
        elif probability >= best * (_LEAST_SUPPORT_FOR_ENGLISH if code == "en" else _LEAST_SUPPORT):
            return code, probability
    return None
