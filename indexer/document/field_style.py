"""The two ways to store a document: ChatNoir2's, and the one that chatnoir-web reads."""

import base64
import re
from enum import StrEnum
from uuid import UUID


class FieldStyle(StrEnum):
    DOT = "dot"
    UNDERSCORE = "underscore"

    def ending(self, suffix: str) -> str:
        """What follows `body_lang` and the like in the name of a language's field."""
        return f".{suffix}" if self is FieldStyle.DOT else f"_{suffix}"

    def text_field(self, name: str, suffix: str) -> str:
        return f"{name}_lang{self.ending(suffix)}"

    def uuid(self, canonical: str) -> str:
        if self is FieldStyle.DOT:
            return canonical
        try:
            return base64.urlsafe_b64encode(UUID(canonical).bytes).rstrip(b"=").decode()
        except ValueError:  # An edited export may have any text there.
            return canonical


def canonical_uuid(stored: str) -> str:
    """From either style, or as another program spells it. What is no UUID stays as it is."""
    if re.fullmatch(r"[A-Za-z0-9_-]{21}[AQgw]", stored):
        return str(UUID(bytes=base64.urlsafe_b64decode(f"{stored}==")))
    try:
        return str(UUID(stored.strip()))
    except ValueError:
        return stored
