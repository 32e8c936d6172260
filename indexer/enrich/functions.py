"""A user's Python function as an enricher."""

import copy
import importlib
import inspect
import math
import os
import re
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from indexer.common.errors import EnricherError, SetupError
from indexer.common.storage import user_path
from indexer.document.document import FIELDS, Flat
from indexer.enrich.enricher import HTML, Description, Drop, Outcome, check_reads
from indexer.enrich.source_digest import source_digest

ENTRY_POINTS = "warcdex.enrichers"

_MODULE_OR_FILE = re.compile(r"(?P<place>[\w.]+|.+\.py):(?P<function>[\w.]+)", re.DOTALL)
_LONGEST_CHAIN = 10
_ROOT_MARK = "/./"
_CONTRACT = "It must return a list with each document, or a Drop in its place."


@dataclass(frozen=True)
class _Place:
    module: str
    function: str
    root: str | None = None
    """The folder to import from, for a module that is not installed."""

    def load(self) -> Any:
        if self.root and self.root not in sys.path:
            # Last, so that the user's own random.py or email.py breaks no library.
            sys.path.append(self.root)
        try:
            with redirect_stdout(sys.stderr):
                module = importlib.import_module(self.module)
        except (Exception, SystemExit) as error:
            raise SetupError(
                f"Cannot import the enricher {self.module}: {type(error).__name__}: {error}. It "
                "must be installed or lie in this folder, and every worker must see it."
            ) from error
        if self.root and not Path(module.__file__ or "").is_relative_to(self.root):
            raise SetupError(f"A library has the name {self.module} too. Rename your file.")
        function: Any = module
        for name in self.function.split("."):
            function = getattr(function, name, None)
        if not callable(function):
            raise SetupError(f"{self.module} has no function {self.function}. Check `enrich`.")
        return function


@dataclass
class FunctionEnricher:
    description: Description
    place: _Place

    def start(self, threads: int) -> None:
        self._function = self.place.load()

    def enrich(self, documents: list[Flat]) -> list[Outcome]:
        name, given = self.description.name, [self._filled(each) for each in documents]
        copies = copy.deepcopy(given)
        try:
            with redirect_stdout(sys.stderr):
                returned = self._function(copies)
                returned = list(returned) if inspect.isgenerator(returned) else returned
        except Exception as error:
            if _is_outage(error):
                raise EnricherError(
                    f"The enricher {name} could not connect: {error!r:.300}. Start what it calls, "
                    "or have it catch that error."
                ) from error
            raise
        returned = copies if returned is None else returned
        if not isinstance(returned, list | tuple) or len(returned) != len(given):
            what = len(returned) if isinstance(returned, list | tuple) else _kind(returned)
            raise SetupError(f"{name} got {len(given)} documents and returned {what}. {_CONTRACT}")
        return [self._outcome(*pair) for pair in zip(given, returned, strict=True)]

    def _filled(self, document: Flat) -> Flat:
        """A function that reads `title` must not fail on each page without one."""
        names = self.description.reads or FIELDS
        empty = {name: "" if name == HTML else FIELDS[name].empty() for name in names}
        return {"extra": {}} | empty | document

    def _outcome(self, given: Flat, returned: object) -> Outcome:
        name = self.description.name
        if isinstance(returned, Drop):
            return returned
        if not isinstance(returned, dict):
            raise SetupError(f"{name} returned {_kind(returned)} for a document. {_CONTRACT}")
        for key, value in returned.items():
            if key != "extra" and (key not in given or _differ(value, given[key])):
                raise SetupError(
                    f"{name} set the field {key!r}. A function may only add to document['extra']."
                )
        return {"extra": returned.get("extra", {})}


def _is_outage(error: BaseException) -> bool:
    """HTTP clients have errors of their own, with the system's behind them."""
    cause: BaseException | None = error
    for _ in range(_LONGEST_CHAIN):
        cause = cause and (cause.__cause__ or cause.__context__)
        if isinstance(cause, ConnectionRefusedError):
            return True
    return isinstance(error, ConnectionError)


def _differ(value: Any, original: object) -> bool:
    """A data frame gives arrays for lists, floats for numbers, and NaN for None."""
    value = value.tolist() if hasattr(value, "tolist") else value
    is_missing = isinstance(value, float) and math.isnan(value)
    return bool((None if is_missing else value) != original)


def _kind(value: object) -> str:
    return "None" if value is None else f"a {type(value).__name__}"


def open_function(name: str) -> FunctionEnricher:
    place = _place_of(name)
    function = place.load()
    reads = getattr(function, "reads", ())
    reads = (reads,) if isinstance(reads, str) else tuple(reads)
    check_reads(name, reads)
    stated = str(getattr(function, "version", ""))
    version = stated or source_digest(place.module, function, place.root)
    label = f"{place.module}:{place.function}"
    return FunctionEnricher(Description(label, version, reads), place)


def anchored(name: str) -> str:
    """The name in a form that holds in any working directory."""
    place = _place_of(name) if _MODULE_OR_FILE.fullmatch(name) else None
    if not (place and place.root):
        return name
    return f"{place.root}{_ROOT_MARK}{place.module.replace('.', '/')}.py:{place.function}"


def _place_of(name: str) -> _Place:
    if not (typed := _MODULE_OR_FILE.fullmatch(name)):
        return _entry_point(name)
    module, function = typed["place"], typed["function"]
    if function.isdecimal():
        raise SetupError(f"{name} looks like the address of a service. Write grpc://{name}.")
    if module.endswith(".py"):
        return _in_file(module, function)
    if module == "__main__":
        raise SetupError("Workers cannot import __main__. Name the script, as in script:function.")
    here = str(Path.cwd())
    found = PathFinder.find_spec(module.partition(".")[0], [here])
    # A plain folder of that name, such as a project's, is no reason to pass over the package.
    is_here = found and (found.origin or Path(f"{module.replace('.', '/')}.py").exists())
    return _Place(module, function, here if is_here else None)


def _in_file(typed: str, function: str) -> _Place:
    path = Path(os.path.abspath(user_path(typed)))  # noqa: PTH100 - It also resolves "..".
    if not (path.is_file() or (path.with_suffix("") / "__init__.py").is_file()):
        raise SetupError(f"{path} does not exist. Check the path after `enrich`.")
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    if typed.startswith("/") and _ROOT_MARK in typed:
        root = Path(os.path.abspath(typed.rpartition(_ROOT_MARK)[0] or "/"))  # noqa: PTH100
    return _Place(".".join(path.with_suffix("").relative_to(root).parts), function, str(root))


def _entry_point(name: str) -> _Place:
    installed = entry_points(group=ENTRY_POINTS)
    for each in installed.select(name=name):
        return _Place(each.module, each.attr or "")
    known = ", ".join(["embedding", "entities", *sorted(installed.names)])
    raise SetupError(
        f"There is no enricher {name!r}. Give {known}, module:function, grpc://host:port, "
        "consul://name, or a pipeline of warcdex.toml."
    )
