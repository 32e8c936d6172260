"""CPU time of turning a dump's wikitext into text, for warcdex and for wikiextractor."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from xml.etree import ElementTree

from measuring import SAMPLE, positive
from wikiextractor.extract import Extractor
from xopen import xopen

from indexer.extract.wikitext.content import parse_wikitext

DUMP = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def read_dump(dump: Path) -> tuple[dict[str, int], list[tuple[str, str]]]:
    """The namespaces, and the title and wikitext of each article."""
    with xopen(dump, "rb") as stream:
        root = ElementTree.parse(stream).getroot()
    names = root.iterfind(".//{*}namespace")
    return {name.text.casefold(): int(name.attrib["key"]) for name in names if name.text}, [
        (page.findtext("{*}title", ""), page.findtext(".//{*}text", ""))
        for page in root.iterfind("{*}page")
        if page.findtext("{*}ns") == "0" and page.find("{*}redirect") is None
    ]


def peer(title: str, source: str, expand_templates: bool) -> str:
    """It has no definitions of templates here, which is its quickest case."""
    extractor = Extractor("1", "1", "", title, [])
    return "\n".join(
        extractor.clean_text(source, expand_templates=expand_templates, html_safe=False)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=positive, default=7)
    parser.add_argument(
        "--dump",
        type=Path,
        default=SAMPLE.parents[1] / "wikipedia" / DUMP,
        help="an XML dump that fits into memory",
    )
    options = parser.parse_args()
    namespaces, articles = read_dump(options.dump)
    if not articles:
        parser.error("This dump holds no article.")

    sides: dict[str, Callable[[str, str], str]] = {
        "warcdex": lambda title, source: parse_wikitext(source, namespaces, title).text,
        "wikiextractor": lambda title, source: peer(title, source, True),
        "wikiextractor, templates dropped": lambda title, source: peer(title, source, False),
    }
    costs: dict[str, list[float]] = {name: [] for name in sides}
    kept = {}
    for _ in range(options.rounds):
        for name, to_text in sides.items():
            started = time.process_time()
            kept[name] = sum(len(to_text(*article)) for article in articles)
            costs[name].append(1e3 * (time.process_time() - started) / len(articles))
    size = sum(len(source) for _, source in articles)
    print(f"{len(articles):,} articles, {size:,} characters: median of {options.rounds} rounds")
    print(f"{'':34}{'CPU ms an article':>18}{'/ warcdex':>11}{'characters kept':>17}")
    for name, rounds in costs.items():
        ratio = median(rounds) / median(costs["warcdex"])
        print(f"{name:34}{median(rounds):18.2f}{ratio:11.2f}{kept[name]:17,}")


if __name__ == "__main__":
    main()
