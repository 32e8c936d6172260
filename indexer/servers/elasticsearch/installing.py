"""Puts the index template on a cluster."""

import logging
import re
from typing import Any

from elasticsearch import ApiError, Elasticsearch

from indexer.common.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.analyzers import (
    common_plugins,
    describe_analyzers,
)
from indexer.servers.elasticsearch.connection import refusal
from indexer.servers.elasticsearch.id_scheme import IdScheme
from indexer.servers.elasticsearch.mapping import check_format_version, stamp
from indexer.servers.elasticsearch.template import TEMPLATE_NAME, build_template

logger = logging.getLogger(__name__)


def template_for_cluster(
    client: Elasticsearch, pattern: str, style: FieldStyle, scheme: IdScheme = IdScheme.RECORD
) -> dict[str, Any]:
    plugins = common_plugins(client)
    template = build_template(pattern, plugins, style, scheme)
    logger.info(describe_analyzers(plugins))
    return template


def install_template(client: Elasticsearch, template: dict[str, Any]) -> str:
    """Install it in place of an earlier one for the same pattern, and return its name."""
    name = _template_name(template["index_patterns"][0])
    if earlier := _installed(client).get(name):
        if not stamp(earlier):
            raise SetupError(
                f"The server has a template '{name}' that is not from warcdex. "
                "Delete it, or choose another `index`."
            )
        check_format_version(stamp(earlier).get("format_version"), f"The template '{name}'")
    client.indices.put_index_template(name=name, body=template)
    return name


def offer_template(client: Elasticsearch, template: dict[str, Any]) -> None:
    """Install the template of one index, unless one like it covers it or the server refuses."""
    (index,) = template["index_patterns"]
    try:
        covering = [
            one for one in _installed(client).values() if stamp(one) and _covers(one, index)
        ]
        ruling = max(covering, key=lambda one: one.get("priority", 0), default=None)
        if ruling and _flags(ruling) == _flags(template):
            return
        if ruling:
            logger.warning(
                "The template for '%s' was made with %s. The new index has %s.",
                index,
                _flags(ruling),
                _flags(template),
            )
        install_template(client, template)
    except (ApiError, SetupError) as error:
        cause = refusal(error) if isinstance(error, ApiError) else "its name is taken"
        logger.info(
            "The template was not installed (%s). The index gets the same mapping without it.",
            cause,
        )


def _covers(template: dict[str, Any], index: str) -> bool:
    patterns = (re.escape(one).replace(r"\*", ".*") for one in template["index_patterns"])
    return any(re.fullmatch(pattern, index) for pattern in patterns)


def _flags(template: dict[str, Any]) -> str:
    found = stamp(template.get("template", {}).get("mappings", {}))
    return f"`field_style={found.get('field_style')}` `id_from={found.get('id_scheme')}`"


def _template_name(pattern: str) -> str:
    # A template's name cannot hold `*`.
    return (
        TEMPLATE_NAME
        if pattern == TEMPLATE_NAME
        else f"{TEMPLATE_NAME}-{pattern.replace('*', '(any)')}"
    )


def _installed(client: Elasticsearch) -> dict[str, Any]:
    answer = client.options(ignore_status=404).indices.get_index_template(name=f"{TEMPLATE_NAME}*")
    return {one["name"]: one["index_template"] for one in answer.get("index_templates", ())}
