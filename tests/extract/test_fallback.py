"""Extraction never falls back to Python unnoticed."""

import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec

import pytest

MODULE = "indexer.extract.native._native"
READ_PAGES = """
from indexer.extract.html.content import html_content
from indexer.extract.passes import COMPILED
print(COMPILED, html_content(b"<p>One").body, html_content(b"<p>Two").body)
"""

needs_module = pytest.mark.skipif(not find_spec(MODULE), reason="the install had no compiler")


def read_pages(prelude):
    command = [sys.executable, "-c", prelude + READ_PAGES]
    return subprocess.run(command, capture_output=True, text=True, check=True)


@needs_module
def test_a_module_that_was_built_loads_with_the_installed_selectolax():
    import_module(MODULE)  # Its error names the function that selectolax lacks.
    result = read_pages("")
    assert (result.stdout, result.stderr) == ("True One Two\n", "")


@needs_module
def test_a_selectolax_that_hides_lexbors_functions_is_named_once():
    another_library = "import selectolax.lexbor as l, xxhash; l.__file__ = xxhash._xxhash.__file__"
    result = read_pages(another_library)
    assert result.stdout == "False One Two\n"
    (warning,) = result.stderr.splitlines()
    assert "does not export lxb_dom_node_first_child_noi" in warning
    assert "compiler" not in warning


def test_a_module_that_was_not_built_asks_for_a_compiler_once():
    result = read_pages(f"import sys; sys.modules[{MODULE!r}] = None")
    assert result.stdout == "False One Two\n"
    (warning,) = result.stderr.splitlines()
    assert "Install a C compiler" in warning
