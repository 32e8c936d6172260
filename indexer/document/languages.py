"""The languages that have fields of their own."""

import re

from indexer.common.errors import SetupError

UNKNOWN = "unknown"

# ChatNoir2's 27, every language that Elasticsearch has an analyzer for, and Ukrainian.
# Adding one would rename stored fields, so the list is part of the format.
FIELD_LANGUAGES = (
    *("ar", "bg", "bn", "ca", "ckb", "cs", "da", "de", "el", "en", "es", "et", "eu"),
    *("fa", "fi", "fr", "ga", "gl", "hi", "hu", "hy", "id", "it", "ja", "ko", "lt"),
    *("lv", "nl", "no", "pl", "pt", "ro", "ru", "sr", "sv", "th", "tr", "uk", "zh"),
)


def field_suffix(lang: str) -> str:
    return lang if lang in FIELD_LANGUAGES else UNKNOWN


def language_code(typed: str, flag: str) -> str:
    """The value of `lang` for a code as users type it: de, DE, de-AT."""
    code = re.split("[-_]", typed.strip().lower())[0]
    if not re.fullmatch(f"[a-z]{{2,3}}|{UNKNOWN}", code):
        raise SetupError(f"{flag} {typed!r} is not a language code. Give one such as de or ja.")
    return "no" if code in ("nb", "nn") else code
