"""Values as users type them."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import typer

_SECONDS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def byte_size(text: str) -> int:
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([kmg]?)(?:i?b)?\s*", text.lower())
    size = int(float(found[1]) * 1024 ** " kmg".index(found[2] or " ")) if found else 0
    if size < 1:
        raise typer.BadParameter(f"{text!r} is not a size such as 500000, 512kb or 5mb.")
    return size


def duration(text: str) -> float:
    """In seconds, which is also the unit of a bare number."""
    found = re.fullmatch(r"\s*(\d{1,9}(?:\.\d+)?)\s*(ms|[smhdw]?)\s*", text.lower())
    if not found:
        raise typer.BadParameter(f"{text!r} is not a time such as 500ms, 30s or 2m.")
    # Sockets and timers overflow on times far beyond any run.
    return min(float(found[1]) * _SECONDS[found[2]], _SECONDS["w"])


def percent(text: str | float) -> float:
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*%?\s*", str(text))
    if not found or float(found[1]) > 100:
        raise typer.BadParameter(f"{text!r} is not a percentage between 0 and 100, such as 0.5.")
    return float(found[1])


def own_command(arguments: list[str]) -> str:
    """A call of this installation of warcdex, which need not be on the PATH."""
    script, on_path = Path(sys.argv[0]), shutil.which("warcdex")
    if script.name == "__main__.py":
        return shlex.join([sys.executable, "-m", "indexer", *arguments])
    is_on_path = on_path and script.exists() and script.samefile(on_path)
    return shlex.join(["warcdex" if is_on_path else sys.argv[0], *arguments])
