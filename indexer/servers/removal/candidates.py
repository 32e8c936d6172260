"""Where a server is to look for the pages of a rule.

It has no field with the form in which addresses are compared. So it gives all pages that a rule
might cover, in any spelling, and `Takedowns.covers` decides.
"""

import re
from typing import NamedTuple

from indexer.common.takedowns import DELIMITERS, Rule

URL, HOST = "warc_target_uri", "warc_target_hostname"
PATH, QUERY = "warc_target_path", "warc_target_query_string"

_PARTS = re.compile(r"(\[[^/]*\]|[^:/]*)(?::(\d+))?([^?]*)\??(.*)", re.DOTALL)
_UNIT = re.compile(r"%[0-9A-F]{2}|.", re.DOTALL)
# Elasticsearch takes a pattern of 1,000 characters, and each unit needs up to 13.
_MOST_UNITS = 70
_HIGHEST_PORT = 65535


class Candidates(NamedTuple):
    hosts: list[str]
    domains: list[str]
    """These hosts too, with all below them."""
    patterns: dict[str, str]
    """Lucene's regular expressions, by field. A value that is too long to be indexed passes."""


def candidates_of(rule: Rule) -> Candidates:
    parts = _PARTS.fullmatch(rule.value)
    assert parts
    host, port, path, query = parts.groups("")
    if rule.kind == "host":
        return Candidates(_with_dots(host.removeprefix("www.")), _with_dots(host), {})
    is_open = rule.kind == "prefix"
    patterns = {PATH: _pattern(path, is_open and "?" not in rule.value)}
    if query:
        patterns[QUERY] = _pattern(query, is_open)
    # An address that browsers refuse is compared as it is written, and its fields are not.
    if int(port or 0) > _HIGHEST_PORT or not host.isascii():
        patterns = {}
    return Candidates(_with_dots(host, f"www.{host}"), [], patterns)


def _with_dots(*hosts: str) -> list[str]:
    return [host + end for host in hosts for end in ("", ".")]


def _pattern(text: str, is_open: bool) -> str:
    units = _UNIT.findall(text)
    # A lone % may be the beginning of an escape.
    end = min(units.index("%") if "%" in units else len(units), _MOST_UNITS)
    return "".join(map(_spellings, units[:end])) + ".*" * (is_open or end < len(units))


def _spellings(unit: str) -> str:
    if len(unit) > 1:
        return _escape(unit[1:])
    literal = unit if unit.isalnum() else f"\\{unit}"
    return literal if unit in DELIMITERS else f"({literal}|{_escape(f'{ord(unit):02X}')})"


def _escape(digits: str) -> str:
    return "%" + "".join(one if one.isdigit() else f"[{one}{one.lower()}]" for one in digits)
