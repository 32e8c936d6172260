#!/usr/bin/env python3
"""Write the analyzers and the languages' rules into templates/warcdex.json."""

import json
import re
from pathlib import Path

from indexer.servers.elasticsearch.analyzers import analysis_settings, language_rules

TEMPLATE = Path(__file__).resolve().parents[1] / "templates" / "warcdex.json"


def block(opening: str, lines: list[str], indent: int) -> str:
    closing, margin = {"{": "}", "[": "]"}[opening], " " * indent
    inner = ",\n".join(f"{margin}  {line}" for line in lines)
    return f"{opening}\n{inner}\n{margin}{closing}"


def on_one_line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def rewritten(text: str) -> str:
    """The rest of the file is written by hand, and keeps its layout."""
    kinds = [
        f'"{kind}": ' + block("{", [on_one_line(dict([one]))[1:-1] for one in own.items()], 8)
        for kind, own in analysis_settings().items()
    ]
    for key, value in {
        "analysis": block("{", kinds, 6),
        "dynamic_templates": block("[", list(map(on_one_line, language_rules())), 6),
    }.items():
        old = re.search(rf'(?ms)^ {{6}}"{key}": (.*?^ {{6}}[]}}])', text)
        assert old, key
        text = text[: old.start(1)] + value + text[old.end(1) :]
    return text


if __name__ == "__main__":
    TEMPLATE.write_text(rewritten(TEMPLATE.read_text("utf-8")), "utf-8")
