"""The language of a page's text."""

from indexer.document.languages import UNKNOWN
from indexer.extract.language import Classifier

_SAMPLE_CHARACTERS = 600
_LEAST_PROBABILITY = 0.3

# The models' labels are mostly Wikipedia's, which are not all ISO 639's.
_ISO_CODES = {
    "als": "gsw",
    "bh": "bho",
    "eml": "egl",
    "gug": "gn",
    "kik": "ki",
    "nb": "no",
    "nn": "no",
    "zxx": UNKNOWN,
}


def detect_language(text: str, classify: Classifier) -> str:
    label, probability = classify(text[:_SAMPLE_CHARACTERS].replace("\n", " ").lower())
    return _ISO_CODES.get(label, label) if probability >= _LEAST_PROBABILITY else UNKNOWN
