"""Small wiki dumps, for tests."""

import bz2
from itertools import islice
from xml.sax.saxutils import escape, quoteattr

END = "</mediawiki>\n"
GERMAN = {4: "Wikipedia", 6: "Datei", 10: "Vorlage", 14: "Kategorie", 118: "Entwurf"}


def head(language="de", names=GERMAN, base=None, case="first-letter"):
    base = base or f"https://{language}.wikipedia.org/wiki/Wikipedia:Hauptseite/Neu"
    listed = "".join(f'<namespace key="{key}">{name}</namespace>' for key, name in names.items())
    return (
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="{language}">\n'
        f"  <siteinfo><dbname>{language}wiki</dbname><base>{base}</base><case>{case}</case>"
        f'<namespaces><namespace key="0" />{listed}</namespaces></siteinfo>\n'
    )


def revision(text, number=1, year=2020, model="wikitext"):
    return (
        f"<revision><id>{number}</id><timestamp>{year}-01-02T03:04:05Z</timestamp>"
        f"<contributor><id>99</id></contributor><model>{model}</model>"
        f'<text xml:space="preserve">{escape(text)}</text></revision>'
    )


def page(number, title=None, text="Ein Text.", namespace=0, redirect=None, revisions=None):
    mark = f"<redirect title={quoteattr(redirect)} />" if redirect else ""
    return (
        f"  <page>\n<title>{escape(title or f'Seite {number}')}</title><ns>{namespace}</ns>"
        f"<id>{number}</id>{mark}{revisions or revision(text, 1000 + number)}\n  </page>\n"
    )


def dump(*pages, **site):
    return (head(**site) + "".join(pages) + END).encode()


def multistream(pages, pages_a_stream):
    pages = iter(pages)
    streams = iter(lambda: "".join(islice(pages, pages_a_stream)), "")
    return b"".join(bz2.compress(text.encode(), 1) for text in (head(), *streams, END))
