"""Takes secrets out of the command line, which every user of a machine can read."""

import os
import re
import sys

SECRET_FLAGS: set[str] = set()
"""Filled as the commands declare their flags."""
_VARIABLE = "WARCDEX_ES_TYPED_"
MASK = "***"
_SECRET_NAME = r"[\w.-]*\.(?:pass\w*|secret|key|token|authorization)"
_SECRET_SETTING = re.compile(rf"((?:{_SECRET_NAME})[=:\s]).+", re.IGNORECASE | re.DOTALL)
_ADDRESS_FLAGS = ("--es", "--solr")
_NODES = re.compile(r"((?:--es|--solr|(?:-D)?es\.nodes)=+(?:\w+://)?).*@", re.DOTALL)
_ACCOUNT_IN_NODES = re.compile(r"(\w+://|).*@", re.DOTALL)
# A URL may follow a flag's name, or the OLD of OLD=NEW.
_ACCOUNT_IN_URL = re.compile(r"((?:[^?@]*=)?\w+://)[^/]*@")
_QUERY_IN_URL = re.compile(r"(?:[^?]*=)?https?://[^?]*\?(?=.)", re.IGNORECASE)


def masked(arguments: list[str]) -> list[str]:
    return [_mask(*pair) for pair in zip(["", *arguments], arguments, strict=False)]


def _mask(before: str, argument: str) -> str:
    if before in SECRET_FLAGS:
        return MASK
    flag = re.match(r"([\w-]+)[=:\s].", argument, re.DOTALL)
    if flag and flag[1].lower() in SECRET_FLAGS:
        return flag[0][:-1] + MASK
    setting = _SECRET_SETTING.fullmatch(argument)
    if setting and (before == "-D" or argument.startswith("-")):
        return setting[1] + MASK
    account = (
        _ACCOUNT_IN_NODES.match(argument) if before in _ADDRESS_FLAGS else _NODES.match(argument)
    )
    if account := account or _ACCOUNT_IN_URL.match(argument):
        argument = f"{account[1]}{MASK}@{argument[account.end() :]}"
    query = _QUERY_IN_URL.match(argument)
    return query[0] + MASK if query else argument


def private_arguments() -> list[str]:
    """The arguments as they were typed, while `sys.argv` and the process list show no secret.

    A process cannot change its own command line, so one with secrets starts itself again, under
    the same process id, and hands them over in the environment.
    """
    arguments = sys.argv[1:]
    if handed_over := [name for name in os.environ if name.startswith(_VARIABLE)]:
        for name in handed_over:
            arguments[-int(name.removeprefix(_VARIABLE))] = os.environ.pop(name)
        return arguments
    # Places count from the end, where `sys.argv` and the interpreter's own list agree.
    secrets, command = {}, list(sys.orig_argv)
    for place, shown in enumerate(masked(arguments), start=-len(arguments)):
        if shown != arguments[place] and command[place:] == arguments[place:]:
            secrets[f"{_VARIABLE}{-place}"] = arguments[place]
            command[place] = shown
    if secrets:
        # Python finds its virtual environment by the first word.
        command[0] = sys.executable
        os.execve(sys.executable, command, os.environ | secrets)
    return arguments
