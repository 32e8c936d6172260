"""The languages that have fields of their own."""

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
