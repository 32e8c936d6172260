"""Other ways in which pages and addresses may spell the words of a query."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

from ada_url import URL

from indexer.servers.respelling import SIGNED_NAMES

_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode does not decompose these, and the servers fold them.
_PLAIN_LETTERS = str.maketrans(
    {
        **dict(zip("đðħıĸłŀŉøŧəŋƒɓɗƙĐÐĦŁĿØŦƏŊƁƊƘ", "ddhiqllnotanfbdkDDHLLOTANBDK", strict=True)),
        "ß": "ss",
        "æ": "ae",
        "œ": "oe",
        "þ": "th",
        "ẞ": "SS",
        "Æ": "AE",
        "Œ": "OE",
        "Þ": "TH",
    }
)
# Latin ligatures, and the forms of Arabic and Hebrew letters that come from PDFs.
_PRINTED_FORMS = re.compile("[\u0132\u0133\u017f\ufb00-\ufdff\ufe70-\ufefc]+")
_SIGNED_NAME = re.compile("|".join(map(re.escape, SIGNED_NAMES)) + "(?![a-z])|[cf]\u266f", re.I)
_WEB_ADDRESS = re.compile(r"\bhttps?://([^\s#]+)\S*", re.IGNORECASE)


@lru_cache(maxsize=1024)
def plain(text: str) -> str:
    """Without accents, as servers also index a word.

    Korean syllables and voiced kana come apart. That finds decomposed text, which no server can
    put together without a plugin.
    """
    unjoined = _PRINTED_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    return _ACCENTS.sub("", unicodedata.normalize("NFD", unjoined)).translate(_PLAIN_LETTERS)


def has_signed_name(text: str) -> bool:
    return bool(_SIGNED_NAME.search(text))


def as_address(text: str) -> str:
    """No field holds the scheme or the fragment of a pasted address."""
    bare = _WEB_ADDRESS.sub(r"\1", text)
    named = _SIGNED_NAME.sub(
        lambda name: SIGNED_NAMES[name[0].lower().replace("\u266f", "#")], bare
    )
    return " ".join(map(_encoded, named.split()))


def _encoded(word: str) -> str:
    """An address is stored in ASCII, and browsers show it decoded."""
    if word.isascii() or not re.match(r"[^/]+\.\w", word):
        return word
    with suppress(ValueError):
        return URL(f"http://{word}").href.removeprefix("http://")
    return word
