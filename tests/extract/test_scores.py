"""Quality on real pages, by the scorer that comes with them."""

import json
import subprocess
import sys

import pytest


@pytest.fixture
def score(warcdex, shared_data, tmp_path):
    def run(kind, *options):
        output = tmp_path / "export"
        result = warcdex("export", shared_data / kind, "--to", output, "--workers", 1, *options)
        assert result.returncode == 0, result.stderr
        scorer = shared_data.parent / "tools" / "score.py"
        return json.loads(subprocess.check_output([sys.executable, scorer, kind, output]))

    return run


def test_main_content_is_at_least_as_good_as_resiliparses(score):
    figures = score("extraction")
    assert figures["articles_f1"] >= 0.934
    assert figures["snippets_f1"] >= 0.855
    assert figures["snippets_recall"] >= 0.949


@pytest.mark.parametrize("options", [(), ("--language-model", "py3langid")])
def test_either_detector_gets_99_pages_in_100_right(score, options):
    assert score("language", *options)["accuracy"] >= 0.99
