"""Flags that several commands share, and that reach them as one object."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

Command = Callable[..., None]


def flag_group(
    parameter: str, kind: Callable[..., object], flags: Sequence[inspect.Parameter]
) -> Callable[[Command], Command]:
    """Offers `flags` in place of a command's `parameter`, which gets `kind(**those given)`."""

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.name != parameter]

        @wraps(command)
        def flagged(**arguments: Any) -> None:
            given = {f.name: value for f in flags if (value := arguments.pop(f.name)) is not None}
            command(**{parameter: kind(**given)}, **arguments)

        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *flags)]
        flagged.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        flagged.__annotations__ = {p.name: p.annotation for p in parameters}
        return flagged

    return decorate
