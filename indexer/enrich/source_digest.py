"""The version of a function that states none: a hash of the user's code behind it."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def source_digest(named_module: str, function: object, root: str | None) -> str:
    """So that an edited function is run again, and gets nothing stale from the cache."""
    modules = dict.fromkeys([named_module, getattr(function, "__module__", named_module)])
    named = (Path(getattr(sys.modules.get(name), "__file__", None) or "") for name in modules)
    files = [file for file in named if file.is_file()]
    if not files:
        return ""
    # Of an installed function, the package is the user's code, and all beside it is libraries.
    package = None if root else named_module.partition(".")[0]
    depth = named_module.count(".") + (files[0].stem == "__init__")
    folder = Path(root) if root else files[0].parents[depth]
    for file in files:  # It grows, until no file imports a further one.
        files += [each for each in _imported_files(file, folder, package) if each not in files]
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


def _imported_files(file: Path, folder: Path, package: str | None) -> list[Path]:
    found: list[Path] = []
    for level, parts in _imports(file):
        if level >= len(file.parts) or (package and not level and parts[0] != package):
            continue
        path = file.parents[level - 1] if level else folder
        found += [path / "__init__.py"] if level else []
        for part in parts:
            found += path / f"{part}.py", path / part / "__init__.py"
            path /= part
    return list(filter(Path.is_file, dict.fromkeys(found)))


def _imports(file: Path) -> Iterator[tuple[int, list[str]]]:
    """The leading dots and the names. Read from the source, since a function may import late."""
    with suppress(SyntaxError, ValueError):  # A compiled module has no source.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((0, each.name.split(".")) for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = node.module.split(".") if node.module else []
                yield from ((node.level, [*module, each.name]) for each in node.names)
