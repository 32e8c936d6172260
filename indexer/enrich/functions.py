"""A user's Python function as an enricher."""

import copy
import hashlib
import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from indexer.document.document import FLAT_FIELDS, Flat
from indexer.document.errors import EnricherError, SetupError
from indexer.enrich.enricher import Description, Drop, Outcome

ENTRY_POINTS = "warcdex.enrichers"

_MODULE_OR_FILE = re.compile(r"(?P<place>[\w.]+|.+\.py):(?P<function>[\w.]+)", re.DOTALL)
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
            raise SetupError(f"{self.module} has no function {self.function}. Check --enrich.")
        return function


@dataclass
class FunctionEnricher:
    description: Description
    place: _Place
    _function: Callable[[list[Flat]], Any] | None = field(default=None, init=False)

    def start(self, threads: int) -> None:
        self._function = self.place.load()

    def enrich(self, documents: list[Flat]) -> list[Outcome]:
        assert self._function, "start() comes first"
        name, given = self.description.name, [self._filled(each) for each in documents]
        copies = copy.deepcopy(given)
        try:
            returned = self._function(copies)
            returned = list(returned) if inspect.isgenerator(returned) else returned
        except (ConnectionError, TimeoutError) as error:
            raise EnricherError(f"The enricher {name} raised {error!r}.") from error
        returned = copies if returned is None else returned
        if not isinstance(returned, list | tuple) or len(returned) != len(given):
            what = len(returned) if isinstance(returned, list | tuple) else _kind(returned)
            raise SetupError(f"{name} got {len(given)} documents and returned {what}. {_CONTRACT}")
        return [self._outcome(*pair) for pair in zip(given, returned, strict=True)]

    def _filled(self, document: Flat) -> Flat:
        """A function that reads `title` must not fail on each page without one."""
        names = self.description.reads or FLAT_FIELDS
        return {"extra": {}} | {name: FLAT_FIELDS[name]() for name in names} | document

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


def _differ(value: object, original: object) -> bool:
    # An array answers a comparison with another array.
    return type(value) is not type(original) or value != original


def _kind(value: object) -> str:
    return "None" if value is None else f"a {type(value).__name__}"


def open_function(name: str) -> FunctionEnricher:
    place = _place_of(name)
    function = place.load()
    reads = getattr(function, "reads", ())
    reads = (reads,) if isinstance(reads, str) else tuple(reads)
    if unknown := [each for each in reads if each not in FLAT_FIELDS]:
        raise SetupError(
            f"{name} reads {unknown[0]!r}, which is none of the fields {', '.join(FLAT_FIELDS)}."
        )
    version = str(getattr(function, "version", "")) or _source_digest(place.module)
    label = f"{place.module}:{place.function}"
    return FunctionEnricher(Description(label, version, reads), place)


def anchored(name: str) -> str:
    """The name in a form that holds in any working directory."""
    place = _place_of(name) if _MODULE_OR_FILE.fullmatch(name) else None
    if not (place and place.root):
        return name
    return f"{Path(place.root, *place.module.split('.'))}.py:{place.function}"


def _place_of(name: str) -> _Place:
    if not (typed := _MODULE_OR_FILE.fullmatch(name)):
        return _entry_point(name)
    module, function = typed["place"], typed["function"]
    if function.isdecimal():
        raise SetupError(f"{name} looks like the address of a service. Write grpc://{name}.")
    if module.endswith(".py"):
        return _in_file(Path(os.path.abspath(os.path.expanduser(module))), function)  # noqa: PTH100, PTH111
    here = str(Path.cwd())
    found = PathFinder.find_spec(module.partition(".")[0], [here])
    # A plain folder of that name, such as a project's, is no reason to pass over the package.
    is_here = found and (found.origin or Path(f"{module.replace('.', '/')}.py").exists())
    return _Place(module, function, here if is_here else None)


def _in_file(path: Path, function: str) -> _Place:
    if not (path.is_file() or (path.with_suffix("") / "__init__.py").is_file()):
        raise SetupError(f"{path} does not exist. Check the path after --enrich.")
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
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


def _source_digest(module: str) -> str:
    """So that an edited function is run again, and gets nothing stale from the cache."""
    file = getattr(sys.modules[module], "__file__", None)
    known = file and Path(file).is_file()
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16] if file and known else ""
