"""Small operations on crawled text."""


def storable(text: str) -> str:
    """Without NULs, and with `?` for lone surrogates, which JSON encoders refuse."""
    return text.encode("utf-8", "replace").decode().replace("\0", "")


def squeeze(text: str) -> str:
    """With single spaces, and without soft hyphens, which hide a word from search."""
    return " ".join(text.replace("\xad", "").split())


def cut_at_word(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    # Scripts without spaces have no word to cut at.
    space = text.rfind(" ", limit // 2, limit + 1)
    return text[: space if space > 0 else limit]
