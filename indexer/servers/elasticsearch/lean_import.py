"""The official client, imported without the optional libraries that it would load if it could."""

import importlib
import sys
from typing import Any

_UNUSED = ("aiohttp", "httpx", "requests", "pyarrow")


def import_client_alone() -> None:
    """Only for our own processes: the client's asynchronous half does not work afterwards."""
    if "elastic_transport" in sys.modules:
        return
    hidden = [name for name in _UNUSED if name not in sys.modules]
    # By Python's import rules, None in this table means that a module is not installed.
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(hidden))
    try:
        importlib.import_module("elasticsearch")
    finally:
        for name in hidden:
            del modules[name]


def blank_instance(module: str, name: str) -> object:
    """For unpickling, in a task's process, an object whose module imports the client."""
    import_client_alone()
    return object.__new__(getattr(importlib.import_module(module), name))
