import json
import logging
import subprocess
import sys
from pathlib import Path

import pytest

from indexer.servers.elasticsearch.installing import install_template
from indexer.servers.elasticsearch.plugins import common_plugins
from indexer.servers.elasticsearch.template import build_template
from tests.pages import client_for, count, load, page
from tests.proxy import FORBIDDEN, proxy

REPOSITORY = Path(__file__).parents[2]


def test_a_run_leaves_a_template_for_whoever_makes_the_index_anew(es_url, index_name):
    load(es_url, index_name, [page(1)])
    client = client_for(es_url)
    client.indices.delete(index=index_name)
    client.indices.create(index=index_name)
    assert load(es_url, index_name, [page(1, "Die Festplatten", "de")]).indexed == 1
    assert count(es_url, index_name, {"match": {"body_lang.de": "Festplatte"}}) == 1


def test_a_run_puts_no_template_above_someone_elses(es_url, index_name):
    client = client_for(es_url)
    client.indices.put_index_template(name=index_name, index_patterns=[f"{index_name}*"])
    load(es_url, index_name, [page(1)])
    assert not client.indices.exists_index_template(name=f"warcdex-{index_name}")


def test_templates_of_similar_names_coexist_and_capture_nothing_else(es_url, index_name):
    client = client_for(es_url)
    for name in (index_name, f"{index_name}-2", f"{index_name}-é%+(x)"):
        assert install_template(client, build_template(name)) == f"warcdex-{name}"
        client.indices.create(index=name)
        assert load(es_url, name, [page(1)]).indexed == 1
    client.indices.create(index=f"{index_name}-theirs")
    assert (
        client.indices.get(index=f"{index_name}-theirs")[f"{index_name}-theirs"]["mappings"] == {}
    )
    client.indices.delete(index=f"{index_name}-*")


def test_an_account_without_cluster_rights_gets_the_same_mapping(es_url, index_name, caplog):
    def deny(request):
        return FORBIDDEN if request.path == "/" or request.path.startswith("/_") else None

    with proxy(es_url, deny) as url, caplog.at_level(logging.INFO, "indexer"):
        load(url, index_name, [page(1, "Die Festplatten", "de")])
    assert count(es_url, index_name, {"match": {"body_lang.de": "Festplatte"}}) == 1
    assert "does not list its plugins" in caplog.text


def test_someone_elses_template_is_never_replaced(warcdex, es_url, index_name):
    client, name = client_for(es_url), f"warcdex-{index_name}"
    client.indices.put_index_template(name=name, index_patterns=[f"{index_name}-theirs"])
    refused = warcdex("template", "install", "--es", es_url, "--index", index_name)
    assert refused.returncode == 2
    assert "not from warcdex" in refused.stderr
    assert load(es_url, index_name, [page(1)]).indexed == 1
    (theirs,) = client.indices.get_index_template(name=name)["index_templates"]
    assert theirs["index_template"]["index_patterns"] == [f"{index_name}-theirs"]


def test_command_and_script_install_overlapping_patterns(warcdex, es_url, index_name):
    installed = warcdex("template", "install", "--es", es_url, "--index", f"{index_name[:-1]}*")
    assert installed.stderr.startswith("Analyzers: ")
    script = REPOSITORY / "scripts" / "install_template.py"
    subprocess.run(
        [sys.executable, script, "--es", es_url, "--index", f"{index_name}*"], check=True
    )
    client_for(es_url).indices.create(index=index_name)
    assert load(es_url, index_name, [page(1)]).indexed == 1


@pytest.mark.parametrize("with_server", [False, True])
def test_show_prints_the_template(warcdex, es_url, with_server):
    shown = warcdex("template", "show", *(["--es", es_url] if with_server else []))
    plugins = common_plugins(client_for(es_url)) if with_server else None
    assert json.loads(shown.stdout) == build_template(plugins=plugins)
