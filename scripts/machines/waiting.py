"""Every wait is for a condition, and has an end."""

import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

PATIENCE = 600
"""Seconds. All hosts share this machine's cores."""


class Failure(Exception):
    pass


def until(what: str, condition: Callable[[], Result | None], seconds: float = PATIENCE) -> Result:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise Failure(f"Waited {seconds:g} s in vain until {what}.")
        time.sleep(0.2)
    return result


def expect(what: str, found: object, wanted: object = True) -> None:
    if found != wanted:
        raise Failure(f"{what}: found {str(found)[:2000]}, and not {str(wanted)[:2000]}.")
