"""What a link's prefix makes of it."""

import re
from collections.abc import Mapping
from enum import Enum, auto


class Kind(Enum):
    PAGE = auto()
    PICTURE = auto()
    CATEGORY = auto()
    LANGUAGE = auto()
    ELSEWHERE = auto()


_BY_NUMBER = {-2: Kind.ELSEWHERE, -1: Kind.ELSEWHERE, 6: Kind.PICTURE, 14: Kind.CATEGORY}
# The Chinese wikis list the English name as their own, and write these too.
_CANONICAL = {"media": -2, "special": -1, "file": 6, "image": 6, "category": 14} | {
    "分类": 14,
    "分類": 14,
}
_OTHER_SITES = re.compile(
    "[bcdfmnqsvw]|wikt|voy|mw|meta|commons|species|wmf|foundation|phab|bugzilla|incubator|outreach"
    "|wiktionary|mediawikiwiki|metawikimedia|oldwikisource|toollabs|toolforge|tools|mail|mailarchive"
    "|wiki(?:pedia|books|news|quote|source|versity|voyage|species|data|media|tech|mania|functions|a)"
    "|doi|hdl|arxiv|rfc|issn|oeis|imdb(?:name|title)|google|gutenberg|iarchive|translatewiki"
)
# Codes of three letters are told by their shape, and only in lower case: "CSI: Miami" is a title.
_LONG_LANGUAGE = re.compile("[a-z]{3}|[a-z]{2,3}(?:-[a-z]+)+|simple")
_SHORT_LANGUAGE = re.compile(
    "a[abfkmnrsvyz]|b[aeghimnors]|c[aehorsuvy]|d[aevz]|e[elnostu]|f[afijory]|g[adlnuv]|h[aeiortuyz]"
    "|i[adegikostu]|j[av]|k[agijklmnorsuvwy]|l[abginotv]|m[ghiklnorsty]|n[abeglnovy]|o[cmrs]|p[ailst]"
    "|qu|r[mnouw]|s[acdeghiklmnoqrstuvw]|t[aeghiklnorstwy]|u[gkrz]|v[eio]|w[ao]|xh|y[io]|z[ahu]"
)
_MEDIA_FILE = re.compile(
    r"\.(?:jpe?g|png|gif|svg|tiff?|webp|xcf|bmp|pdf|djvu|og[gav]|opus|flac|wav|mp3|midi?|webm|mpe?g"
    r"|stl)$",
    re.IGNORECASE,
)


def kind_of(target: str, namespaces: Mapping[str, int]) -> Kind:
    """`target` holds a colon, but does not begin with one."""
    written, _, rest = target.partition(":")
    prefix = written.replace("_", " ").strip().casefold()
    number = namespaces.get(prefix, _CANONICAL.get(prefix))
    if number is not None:
        return _BY_NUMBER.get(number, Kind.PAGE)
    if _OTHER_SITES.fullmatch(prefix):
        return Kind.ELSEWHERE
    if _LONG_LANGUAGE.fullmatch(written) or (
        _SHORT_LANGUAGE.fullmatch(prefix) and (written.islower() or not rest.startswith(" "))
    ):
        return Kind.LANGUAGE
    # Dumps do not list a namespace's aliases, such as Bild.
    return Kind.PICTURE if _MEDIA_FILE.search(rest) else Kind.PAGE
