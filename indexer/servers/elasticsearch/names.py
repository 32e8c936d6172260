"""The servers' rules for index names, checked before a name goes into a request's path."""

import re

from indexer.common.errors import SetupError

_FORBIDDEN = re.compile(r'[\\/*?"<>|,#:\s\x00-\x1f\x7f\ud800-\udfff]|^[-_+.]')
_MAX_BYTES = 255


def check_index_name(name: str, *, wildcards: bool = False) -> None:
    literal = name.replace("*", "x") if wildcards else name
    if not name or _FORBIDDEN.search(literal) or name != name.lower():
        raise SetupError(
            f"{name!r} cannot name an index. Use lower case, no spaces, none of "
            '\\ / * ? " < > | , # : and do not begin with - _ + or a dot.'
        )
    if len(name.encode()) > _MAX_BYTES:
        raise SetupError(f"The index name is longer than {_MAX_BYTES} bytes. Choose a shorter one.")
