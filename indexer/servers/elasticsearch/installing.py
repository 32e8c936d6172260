"""Puts the index template on a cluster."""

import logging
from typing import Any

from elasticsearch import Elasticsearch

from indexer.common.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.cluster_templates import (
    ClusterTemplates,
    Template,
    flat_settings,
    merged,
    without_settings,
)
from indexer.servers.elasticsearch.id_scheme import IdScheme
from indexer.servers.elasticsearch.mapping import check_format_version, restamped, stamp
from indexer.servers.elasticsearch.plugins import (
    common_plugins,
    describe_analyzers,
)
from indexer.servers.elasticsearch.restrictions import send_settings
from indexer.servers.elasticsearch.template import TEMPLATE_NAME, build_template

logger = logging.getLogger(__name__)


def template_for_cluster(
    client: Elasticsearch, pattern: str, style: FieldStyle, scheme: IdScheme = IdScheme.RECORD
) -> dict[str, Any]:
    plugins = common_plugins(client)
    template = build_template(pattern, plugins, style, scheme)
    logger.info(describe_analyzers(plugins))
    return template


def with_theirs(client: Elasticsearch, ours: Template) -> Template:
    """Above the administrator's template for the same names, and with all that it holds."""
    (pattern,) = ours["index_patterns"]
    templates = ClusterTemplates.read(client)
    for name in templates.for_part_of(pattern):
        logger.warning(
            "The cluster's template '%s' is for some of the names '%s'. An index that you create "
            "yourself gets only one of the two, unless you install ours for that pattern as well.",
            name,
            pattern,
        )
    theirs = templates.theirs(pattern)
    copy = merged(theirs.get("template", {}))
    # Their components are named and not copied, so that later changes to them hold.
    components = [one for one in theirs.get("composed_of", ()) if one in templates.components]
    whole = ours | {"priority": ours["priority"] + theirs.get("priority", 0)}
    if components or any(copy.values()):
        own = without_settings(ours["template"], templates.body_of(theirs)["settings"])
        whole["template"], whole["composed_of"] = merged(copy, own), components
        inherited = {"settings": copy["settings"], "aliases": copy["aliases"]}
        whole["_meta"] = restamped(ours, inherited=inherited | {"composed_of": components})
    return whole


def install_template(client: Elasticsearch, ours: Template) -> str:
    """Install it in place of an earlier one for the same pattern, and return its name."""
    name = _template_name(ours["index_patterns"][0])
    if earlier := _installed(client, name):
        if not stamp(earlier):
            raise SetupError(
                f"The server has a template '{name}' that is not from warcdex. "
                "Delete it, or choose another `index`."
            )
        check_format_version(stamp(earlier).get("format_version"), f"The template '{name}'")
    template = with_theirs(client, ours)

    def send(settings: dict[str, Any]) -> None:
        body = template["template"] | {"settings": settings}
        client.indices.put_index_template(name=name, body=template | {"template": body})

    send_settings(send, flat_settings(template["template"]["settings"]))
    return name


def _template_name(pattern: str) -> str:
    # A template's name cannot hold `*`.
    return (
        TEMPLATE_NAME
        if pattern == TEMPLATE_NAME
        else f"{TEMPLATE_NAME}-{pattern.replace('*', '(any)')}"
    )


def _installed(client: Elasticsearch, name: str) -> Template | None:
    answer = client.options(ignore_status=404).indices.get_index_template(name=name)
    return next((one["index_template"] for one in answer.get("index_templates", ())), None)
