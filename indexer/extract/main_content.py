"""Chooses the blocks that are a page's main content."""

from indexer.extract.walk import Layout


def main_blocks(layout: Layout) -> list[str]:
    return [b for b, n in zip(layout.blocks, layout.linked, strict=True) if 2 * n < len(b)]
