"""Runs the `console` blocks of docs/tutorial.md, and compares what they print."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from doctest import ELLIPSIS, OutputChecker
from pathlib import Path

import pytest

from scripts.ports import free_port

REPOSITORY = Path(__file__).parent.parent
TUTORIAL = REPOSITORY / "docs" / "tutorial.md"
SHOWN_NODE, SHOWN_PORT = "127.0.0.1:9250", "8786"
SHOWN_FOLDER, SHOWN_DATA = "/home/you/tutorial", "/home/you/.local/share/warcdex"
_STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_PROGRESS = re.compile(r"^[A-Z][\w ]+: \d+%, .*\n", re.MULTILINE)
# Seconds, and the pages a second at the end of a row of `status`.
_TIMES = re.compile(r"(?<= in )[\d.]+(?= s,)|(?<=  0 {7})[\d,]+$", re.MULTILINE)


def steps():
    """Each command with the output that is shown for it, or None with a warcdex.toml to save."""
    page = TUTORIAL.read_text(encoding="utf-8")
    for kind, block in re.findall(r"```(console|toml)\n(.*?)```", page, re.DOTALL):
        yield from _STEP.findall(block) if kind == "console" else [(None, block)]


def wait_for(port, process):
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    pytest.fail("The scheduler or the worker has ended.")


def outcomes(folder, node_url, data_folder):
    """Each step, with its status and output as the tutorial's reader would see them."""
    shutil.copytree(REPOSITORY / "examples", folder / "examples")
    port, node = free_port(), node_url.removeprefix("http://")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "WARCDEX_DATA_DIR": str(data_folder)}
    place = {"cwd": folder, "env": environment, "stderr": subprocess.STDOUT}

    def with_our_addresses(text):
        return text.replace(SHOWN_PORT, str(port)).replace(SHOWN_NODE, node)

    with ExitStack() as background:
        for command, shown in steps():
            if command is None:
                (folder / "warcdex.toml").write_text(with_our_addresses(shown))
                continue
            line = f"exec {with_our_addresses(command)}"
            if line.endswith("&"):
                process = subprocess.Popen(["sh", "-c", line[:-1]], **place)
                background.enter_context(process)
                background.callback(process.terminate)
                wait_for(port, process)
                continue
            result = subprocess.run(
                ["sh", "-c", line], stdout=subprocess.PIPE, encoding="utf-8", timeout=600, **place
            )
            output = result.stdout.replace(node, SHOWN_NODE).replace(str(folder), SHOWN_FOLDER)
            output = _PROGRESS.sub("", output.replace(str(data_folder), SHOWN_DATA))
            yield command, shown, result.returncode, output


@pytest.mark.long
def test_the_commands_print_what_the_tutorial_shows(start_node, tmp_path):
    node, ran = start_node(plugins=True), set()
    for command, shown, status, output in outcomes(tmp_path, node.url, node.data_folder):
        wanted, got = _TIMES.sub("N", shown), _TIMES.sub("N", output)
        if not OutputChecker().check_output(wanted, got, ELLIPSIS):
            assert got == wanted, command
        assert bool(status) == ("Error: " in shown), command
        ran.add(command.split()[1])
    assert ran >= {"index", "search", "prepare", "status", "finalize"}
