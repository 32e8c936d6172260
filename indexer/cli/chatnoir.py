"""Rewrites the command line of the ChatNoir2 indexer to our own flags."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import typer
from typer.core import TyperOption

from indexer.cli.options.values import byte_size, duration
from indexer.cli.output.sections import SectionedCommand
from indexer.common.errors import SetupError

logger = logging.getLogger(__name__)

_INPUT = "--sequence-files"
_PASSWORD = "es.net.http.auth.pass"
_SHORT = {
    "i": "index",
    "u": "uuid-prefix",
    "f": "sequence-files",
    "s": "spamranks",
    "p": "pageranks",
    "a": "anchortexts",
    "t": "partitions",
    "n": "batches",
    "b": "batch-num",
}
# Hadoop's own options, and one that early versions had. Each takes a value.
_WITHOUT_MEANING = ("conf", "fs", "jt", "files", "libjars", "archives", "langdetect")
_FLAGS = {
    **{f"-{short}": f"--{name}" for short, name in _SHORT.items()},
    **{f"-{name}": f"--{name}" for name in (*_SHORT.values(), *_WITHOUT_MEANING)},
    _INPUT: _INPUT,
    "-batch_num": "--batch-num",
    "--batch_num": "--batch-num",
}
_PATH_FLAGS = (_INPUT, "--spamranks", "--pageranks", "--anchortexts")
_LAUNCHER = re.compile(
    r"(?:(?:(?:hadoop\0|yarn\0)?jar\0)?[^\0-][^\0]*\.jar\0)?(?:[\w.]*(?:ChatNoir|ES)Indexer\0)?"
)


def _entries(value: str) -> str:
    # 0 lifts the bound.
    return str(int(value) if int(value) > 0 else 2**31)


def _retries(value: str) -> str:
    return str(max(int(value), -1))


def _time(value: str) -> str:
    # es-hadoop takes a bare number, and one with a capital S, for milliseconds.
    return f"{duration(re.sub(r'(?<=[0-9])S?$', 'ms', value)):f}"


_SETTINGS: dict[str, tuple[str, Callable[[str], object], str]] = {
    "es.resource": ("--index", lambda value: value.partition("/")[0], "INDEX/TYPE"),
    "es.batch.size.entries": ("--bulk-docs", _entries, "5000"),
    "es.batch.size.bytes": ("--bulk-bytes", byte_size, "2mb"),
    "es.batch.write.retry.count": ("--bulk-retries", _retries, "5"),
    "es.batch.write.retry.wait": ("--bulk-retry-wait", _time, "30s"),
    "es.http.timeout": ("--es-timeout", _time, "1m"),
    "es.http.retries": ("--es-retries", _retries, "5"),
    "es.net.http.auth.user": ("--es-user", str, "NAME"),
    _PASSWORD: ("--es-password", str, "TEXT"),
}
"""Our flag, its value from the setting's, and an example for messages."""


class ServerCommand(SectionedCommand):
    """A command that also takes es-hadoop's `-D` settings."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [one for one in self.get_params(ctx) if isinstance(one, TyperOption)]
        takes_value = {flag: not one.is_flag for one in options for flag in one.opts}
        return super().parse_args(ctx, self.translated(args, takes_value))

    def translated(self, arguments: list[str], takes_value: Mapping[str, bool]) -> list[str]:
        own: list[str] = []
        settings: dict[str, str] = {}
        rest = iter(arguments)
        for argument in rest:
            if argument == "--":
                return [*_with_settings(own, settings, takes_value), "--", *rest]
            if argument.startswith("-D"):
                settings |= [_setting(argument, rest)]
            else:
                own += [argument, *islice(rest, takes_value.get(argument, 0))]
        return _with_settings(own, settings, takes_value)


class ChatNoirCommand(ServerCommand):
    """A command that also takes the rest of the ChatNoir2 indexer's arguments."""

    def translated(self, arguments: list[str], takes_value: Mapping[str, bool]) -> list[str]:
        return translate(arguments, takes_value)


def with_command(arguments: list[str]) -> list[str]:
    """The original has no commands, so a line that begins as its lines do means `index`."""
    first = arguments[0].partition("=")[0] if arguments else ""
    flags = (*_FLAGS, *_FLAGS.values())
    if first in flags or first.startswith("-D") or _without_launcher(arguments) != arguments:
        return ["index", *arguments]
    return arguments


def translate(arguments: list[str], takes_value: Mapping[str, bool]) -> list[str]:
    """`takes_value` has the command's own flags, whose values must pass as they are."""
    own: list[str] = []
    inputs: list[str] = []
    settings: dict[str, str] = {}
    unused: list[str] = []
    given: set[tuple[str, str]] = set()
    for typed, value in _pairs(_without_launcher(arguments), takes_value):
        flag = _FLAGS.get(typed, typed)
        given.add((typed, flag))
        if value is None:
            own.append(flag)
            continue
        if flag in _PATH_FLAGS:
            _refuse_hdfs(value)
        if flag == _INPUT:
            inputs.append(value)
        elif typed.startswith("-D"):
            settings[typed] = value
        elif flag in takes_value:
            own += [flag, value]
        else:
            unused.append(typed)
    if _batches_from_one(given):
        own += ["--batch-num", "1"]
    return [*_with_settings(own, settings, takes_value, unused), "--", *inputs]


def _without_launcher(arguments: list[str]) -> list[str]:
    """Drops `hadoop jar FILE.jar MAIN_CLASS`, or what is left of it. No argument holds a NUL."""
    launcher = _LAUNCHER.match("".join(f"{argument}\0" for argument in arguments))
    assert launcher
    return arguments[launcher[0].count("\0") :]


def _pairs(
    arguments: list[str], takes_value: Mapping[str, bool]
) -> Iterator[tuple[str, str | None]]:
    """Each flag with its value, if it takes one."""
    rest = iter(arguments)
    for argument in rest:
        flag, equals, value = argument.partition("=")
        if argument == "--":
            yield from ((_INPUT, path) for path in rest)
        elif argument == "-" or not argument.startswith("-"):
            yield _INPUT, argument
        elif flag.startswith("-D"):
            yield _setting(argument, rest)
        elif flag in _FLAGS or takes_value.get(flag):
            following = value if equals else next(rest, None)
            if following is None:
                raise SetupError(f"{flag} lacks its value. Write {flag} VALUE.")
            yield flag, following
        elif flag.startswith("--") or flag in takes_value:
            yield argument, None
        else:
            raise SetupError(f"There is no flag {flag}. See --help; its flags have two dashes.")


def _setting(argument: str, rest: Iterator[str]) -> tuple[str, str]:
    if argument == "-D":
        argument += next(rest, "")
    flag, equals, value = argument.partition("=")
    # What follows a mistyped name may be a password.
    name = re.split(r"[^\w.-]", flag)[0]
    if name != flag or not equals:
        raise SetupError(f"{name} lacks its value. Write {name}=VALUE.")
    return flag, value if flag == f"-D{_PASSWORD}" else value.strip()


def _refuse_hdfs(path: str) -> None:
    if path.lower().startswith(("hdfs:/", "viewfs:/")):
        raise SetupError(
            f"{path} lies in HDFS, which warcdex does not read. Copy it out with "
            "`hadoop fs -get`, or mount HDFS, and give that path."
        )


def _batches_from_one(given: set[tuple[str, str]]) -> bool:
    """Told how many batches there are but not which to run, the original runs the first."""
    as_original = any(typed != flag == "--batches" for typed, flag in given)
    return as_original and not any(flag == "--batch-num" for _, flag in given)


def _with_settings(
    own: list[str],
    typed: Mapping[str, str],
    takes_value: Mapping[str, bool],
    unused: Sequence[str] = (),
) -> list[str]:
    settings = {flag.removeprefix("-D"): value for flag, value in typed.items()}
    own = own + _take_settings(settings, takes_value)
    ssl = settings.pop("es.net.ssl", "false").lower() if "--es" in takes_value else "false"
    if ssl == "true":
        own = _over_tls(own)
    elif ssl != "false":
        raise SetupError("-Des.net.ssl is not valid. Write true or false.")
    if ignored := [*unused, *(f"-D{name}" for name in settings)]:
        logger.warning("Ignored, as without meaning here: %s.", ", ".join(ignored))
    return own


def _over_tls(own: list[str]) -> list[str]:
    """With https in each address that `--es` has."""
    words = [word for one in own for word in (one.split("=", 1) if one[:5] == "--es=" else [one])]
    places = [place + 1 for place, word in enumerate(words[:-1]) if word == "--es"]
    if not places:
        raise SetupError("-Des.net.ssl needs a server. Name it with -Des.nodes or --es.")
    for place in places:
        words[place] = ",".join(_https(node.strip()) for node in words[place].split(","))
    return words


def _https(node: str) -> str:
    if node.lower().startswith("http://"):
        raise SetupError("-Des.net.ssl=true contradicts an address with http://. Drop one of them.")
    if not node or "://" in node:
        return node
    return f"https://{_with_port(node, '9200')}"


def _take_settings(settings: dict[str, str], takes_value: Mapping[str, bool]) -> list[str]:
    """The flags for the settings that the command can use. The others stay in `settings`."""
    own = _take_nodes(settings) if "--es" in takes_value else []
    for name, (flag, convert, example) in _SETTINGS.items():
        if name in settings and flag in takes_value:
            try:
                own += [flag, str(convert(settings.pop(name)))]
            except (ValueError, typer.BadParameter):
                raise SetupError(f"-D{name} is not valid. Write it as in {example}.") from None
    return own


def _take_nodes(settings: dict[str, str]) -> list[str]:
    if not settings.keys() & {"es.nodes", "es.port"}:
        return []
    port = settings.pop("es.port", "9200")
    # The original's own start script has `-Des.nodes==a,b`.
    nodes = settings.pop("es.nodes", "localhost").removeprefix("=").replace(",", " ").split()
    if not nodes or not port.isdecimal():
        raise SetupError("Write -Des.nodes=HOST,HOST:PORT and -Des.port=NUMBER, or leave them out.")
    path = settings.pop("es.nodes.path.prefix", "").strip("/")
    with_ports = [_with_port(node, port) for node in nodes]
    return ["--es", ",".join(f"{node.rstrip('/')}/{path}".rstrip("/") for node in with_ports)]


def _with_port(node: str, port: str) -> str:
    if re.search(r":\d+(/|$)", node):
        return node
    return re.sub(r"^(\w+://)?[^/]*", rf"\g<0>:{port}", node, count=1)
