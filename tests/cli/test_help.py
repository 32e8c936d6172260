import shlex

import pytest

from indexer.cli.main import root_command
from indexer.cli.options.config import commands_in
from indexer.cli.output.examples import EXAMPLES

COMMANDS = dict(commands_in(root_command()))


def parse(name, line):
    words, start = shlex.split(line.partition(" > ")[0]), ["warcdex", *name.split()]
    assert words[: len(start)] == start
    return COMMANDS[name].make_context(name, words[len(start) :])


def test_every_command_has_an_example():
    assert {name for name, lines in EXAMPLES.items() if lines} == set(COMMANDS)


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_parses(name):
    for line in EXAMPLES[name]:
        assert parse(name, line).args == []


def test_a_wrong_example_would_be_noticed():
    with pytest.raises(Exception, match="--too"):
        parse("export", "warcdex export crawl/ --too documents/")


def test_the_examples_stand_whole_before_the_flags(warcdex):
    shown = warcdex("index", "--help", env={"COLUMNS": 50}).stdout.partition("Arguments:")[0]
    assert shown.partition("Examples:\n")[2].split("\n")[:-2] == [
        f"  {line}" for line in EXAMPLES["index"]
    ]
