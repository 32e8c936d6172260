"""Makes flags of declared settings, and hands them to a command as one object."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import MISSING, replace
from functools import cache, wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer

from indexer.cli.options.typed_secrets import SECRET_FLAGS
from indexer.cli.options.values import byte_size, duration, percent
from indexer.cli.output.console import flag_of
from indexer.common.settings import Setting, reworded, settings_of

Command = Callable[..., None]

_PARSERS: dict[tuple[type, str], Callable[[str], object]] = {
    (float, "TIME"): duration,
    (float, "PERCENT"): percent,
    (int, "SIZE"): byte_size,
}


def with_settings(
    parameter: str,
    kind: type,
    *only: str | type,
    without: Collection[str] = (),
    prefix: str = "",
) -> Callable[[Command], Command]:
    """Offers the settings of `kind` as flags, in place of a command's `parameter`.

    `only` names some of them, one by one or by the class that declares them. The parameter gets
    `kind(**those given)`.
    """
    wanted = {each for each in only if isinstance(each, str)}
    wanted |= {s.name for each in only if isinstance(each, type) for s in settings_of(each)}
    offered = [
        each
        for each in settings_of(kind)
        if (each.name in wanted or not only) and each.name not in without
    ]
    return with_declared(parameter, kind, offered, prefix)


def with_declared(
    parameter: str, make: Callable[..., object], offered: Collection[Setting], prefix: str = ""
) -> Callable[[Command], Command]:
    """The parameter gets `make(**those given)`."""

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.name != parameter]

        @wraps(command)
        def flagged(**arguments: Any) -> None:
            typed = {each.name: arguments.pop(prefix + each.name) for each in offered}
            given = {name: value for name, value in typed.items() if value is not None}
            given |= {s.name: not given[s.name] for s in offered if s.off and s.name in given}
            command(**{parameter: make(**given)}, **arguments)

        flags = [_flag(each, prefix + each.name) for each in offered]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *flags)]
        flagged.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        flagged.__annotations__ = {p.name: p.annotation for p in parameters}
        return flagged

    return decorate


def option_of(kind: type, name: str) -> Any:
    """For a command that takes one setting as a parameter of its own."""
    (declared,) = (each for each in settings_of(kind) if each.name == name)
    return _option(replace(declared, section=""), name)


@cache  # Several commands have the same ones, and --help waits for all.
def _flag(declared: Setting, name: str) -> inspect.Parameter:
    annotation = Annotated[_typed_as(declared) | None, _option(declared, name)]  # type: ignore[valid-type]
    default = inspect.Parameter.empty if declared.default is MISSING else None
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=annotation)


def _option(declared: Setting, name: str) -> Any:
    if declared.secret:
        SECRET_FLAGS.add(flag_of(name))
    usual = declared.usual or declared.default
    words = [reworded(declared.off or declared.help, flag_of)]
    if declared.is_repeatable:
        words.append("Repeatable.")
    if usual and usual is not MISSING and not declared.off:
        words.append(f"[default: {usual}]")
    return typer.Option(
        flag_of(f"no_{name}" if declared.off else declared.alias or name),
        metavar=declared.value or None,
        help=" ".join(words),
        parser=_PARSERS.get((_typed_as(declared), declared.value)),
        min=declared.least,
        max=declared.most,
        show_default=False,
        rich_help_panel=declared.section or None,
        # Only warcdex.toml knows the pipelines.
        callback=_with_pipelines if name == "enrich" else None,
    )


def _typed_as(declared: Setting) -> Any:
    if declared.choices and not declared.value:
        return Literal[tuple(declared.choices)]
    if declared.is_repeatable:
        return list[str]
    return Path if declared.is_path else (get_args(declared.type) or [declared.type])[0]


def _with_pipelines(context: typer.Context, names: list[str] | None) -> list[str] | None:
    return list(context.obj.expanded(names)) if names and context.obj else names
