import os
import subprocess
import sys


def test_a_closed_pipe_changes_neither_messages_nor_status():
    reading, writing = os.pipe()
    os.close(reading)
    call = [sys.executable, "-m", "indexer", "template", "show"]
    result = subprocess.run(call, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (0, b"")


def test_an_ascii_locale_loses_only_what_it_cannot_show(warcdex, index_name):
    flags = ["--index", f"{index_name}-é"]
    result = warcdex("template", "install", *flags, env={"PYTHONIOENCODING": "ascii"})
    assert f"named '{index_name}-?'" in result.stdout
