"""What the head of a dump says of its wiki."""

import re
from urllib.parse import urlsplit
from xml.etree import ElementTree

from indexer.document.wiki import Wiki

_ENGLISH_NAMES = {
    -2: "Media",
    -1: "Special",
    1: "Talk",
    2: "User",
    3: "User talk",
    4: "Project",
    5: "Project talk",
    6: "File",
    7: "File talk",
    8: "MediaWiki",
    9: "MediaWiki talk",
    10: "Template",
    11: "Template talk",
    12: "Help",
    13: "Help talk",
    14: "Category",
    15: "Category talk",
}
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# The main page's title may hold a slash.
_ARTICLE_PATH = re.compile(r"[^/]*//[^/]+(?:.*?(?:/wiki/|[?&]title=|/index\.php/)|.*/)")
_ONE_LANGUAGE_HOST = re.compile(
    r"(?!www\.|test)([a-z-]+)\."
    r"(wik(?:ipedia|tionary|ibooks|inews|iquote|isource|iversity|ivoyage))\.org"
)


def wiki_of(head: str) -> Wiki:
    """Takes all before the first page. Raises ValueError or ParseError if it is malformed."""
    root = ElementTree.fromstring(f"{head.partition('</mediawiki>')[0]}</mediawiki>")
    language = root.get(_LANG, "")
    # Excerpts often lack the siteinfo.
    base = root.findtext("{*}siteinfo/{*}base") or f"https://{language or 'en'}.wikipedia.org/wiki/"
    host = urlsplit(base).hostname or ""
    known = _ONE_LANGUAGE_HOST.fullmatch(host)
    derived = f"{known[1].replace('-', '_')}{known[2].removesuffix('pedia')}" if known else host
    listed = {int(each.get("key", "")): each for each in root.iterfind(".//{*}namespace")}
    names = _ENGLISH_NAMES | {number: each.text for number, each in listed.items() if each.text}
    usual_case = root.findtext("{*}siteinfo/{*}case")
    cases = {0: usual_case} | {n: each.get("case", usual_case) for n, each in listed.items()}
    path = _ARTICLE_PATH.match(base)
    return Wiki(
        dbname=root.findtext("{*}siteinfo/{*}dbname") or derived,
        article_path=path[0] if path else f"{base}/",
        language=(language or known[1]) if known else "",
        namespaces={
            name.casefold(): number
            for number, name in (*_ENGLISH_NAMES.items(), (6, "Image"), *names.items())
        },
        local_names=names,
        case_sensitive=frozenset(n for n, case in cases.items() if case == "case-sensitive"),
    )
