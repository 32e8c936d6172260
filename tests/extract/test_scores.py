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


def test_main_content_meets_its_goals(score):
    """Guards against a break. The model knows these pages, so this is no measure of quality."""
    figures = score("extraction")
    assert figures["articles_f1"] >= 0.955
    assert figures["snippets_f1"] >= 0.915
    assert figures["snippets_recall"] >= 0.93


def test_news_that_the_model_has_never_seen_meets_its_goals(score):
    figures = score("news")
    assert figures["f1"] >= 0.895
    assert figures["Russian"] >= 0.78


@pytest.mark.parametrize("options", [(), ("--language-model", "py3langid")])
def test_either_detector_gets_99_pages_in_100_right(score, options):
    assert score("language", *options)["accuracy"] >= 0.99
