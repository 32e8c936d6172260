"""CPU time of extraction for a kilobyte, on real pages and on pages ten times their size."""

import argparse
import re
import time
from statistics import median

from labelled_pages import labelled_pages
from measuring import positive

from indexer.extract.html.content import html_content

FACTOR = 10
# The sides take turns of so many pages, so that other load on the machine hits them alike.
TURN = 20
_BODY = re.compile(rb"<body[^>]*>", re.I)


def enlarged(html: bytes) -> bytes:
    """With head and body each repeated, so that the mix of markup and text stays."""
    body = _BODY.search(html)
    start = body.start() if body else 0
    return html[:start].replace(b"</head>", b"") * FACTOR + html[start:] * FACTOR


def microseconds_a_kilobyte(sides: tuple[list[bytes], ...]) -> list[float]:
    seconds = [0.0] * len(sides)
    for start in range(0, len(sides[0]), TURN):
        for side, pages in enumerate(sides):
            started = time.process_time()
            for page in pages[start : start + TURN]:
                html_content(page)
            seconds[side] += time.process_time() - started
    return [1e9 * own / sum(map(len, pages)) for own, pages in zip(seconds, sides, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=positive, default=3)
    rounds = parser.parse_args().rounds
    usual = [page.html for page in labelled_pages("extraction")[::2]]
    sides = usual, [enlarged(html) for html in usual]
    costs = [microseconds_a_kilobyte(sides) for _ in range(rounds)]
    medians = [median(own) for own in zip(*costs, strict=True)]
    for pages, cost in zip(sides, medians, strict=True):
        print(f"Pages of {sum(map(len, pages)) / len(pages) / 1000:5,.0f} kB: {cost:5.1f} µs a kB")
    print(f"Large / usual: {medians[1] / medians[0]:.2f}")


if __name__ == "__main__":
    main()
