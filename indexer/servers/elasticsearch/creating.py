"""Creates an index with our mapping, and with what the cluster's administrator wants for it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from elasticsearch import ApiError, BadRequestError, Elasticsearch

from indexer.common.storage import fingerprint
from indexer.servers.elasticsearch.cluster_templates import (
    SHIELD_PREFIX,
    Body,
    ClusterTemplates,
    Template,
    is_analysis,
    merged,
)
from indexer.servers.elasticsearch.mapping import stamp
from indexer.servers.elasticsearch.restrictions import send_settings

logger = logging.getLogger(__name__)

# These cannot be set later. A server takes the first that it knows: OpenSearch 3 and 2 with the
# k-NN plugin, Elasticsearch from 9.2. The newer ones would otherwise take vectors out of _source.
_VECTOR_SETTINGS: Sequence[Mapping[str, bool]] = (
    {"index.knn": True, "index.knn.derived_source.enabled": False},
    {"index.knn": True},
    {"index.mapping.exclude_source_vectors": False},
)


def create_index(
    client: Elasticsearch,
    name: str,
    body: Body,
    *,
    for_vectors: bool = False,
) -> None:
    """`body` wins over any template. Batches that start together may all call this."""
    templates = ClusterTemplates.read(client)
    ruling = templates.ruling(name)
    # Their mapping in any case, as OpenSearch would drop a legacy template's dynamic templates.
    theirs = {"mappings": templates.wanted_for(name)["mappings"]}
    whole = merged(_handed_on(templates, name, body) if stamp(ruling) else theirs, body)
    with _set_aside(client, ruling, name) if stamp(ruling) else nullcontext():
        try:
            _create(client, name, whole, _VECTOR_SETTINGS if for_vectors else ())
        except BadRequestError as error:
            if error.error != "resource_already_exists_exception":
                raise
            return
    mapping = client.indices.get_mapping(index=name)[name]["mappings"]
    put_rules_first(client, name, mapping, body["mappings"].get("dynamic_templates", ()))


def put_rules_first(
    client: Elasticsearch, name: str, mapping: Mapping[str, Any], first: Sequence[Any]
) -> None:
    """The first dynamic template that fits maps a field, and a server puts a template's first."""
    held = mapping.get("dynamic_templates", [])
    places = {rule: place for place, entry in enumerate(first) for rule in entry}
    rules = sorted(held, key=lambda entry: places.get(next(iter(entry)), len(places)))
    if rules != held:
        client.indices.put_mapping(index=name, dynamic_templates=rules)


def _handed_on(templates: ClusterTemplates, name: str, body: Body) -> Body:
    """What the index is to get from the templates, when one of ours hides the others."""
    wanted, held = templates.wanted_for(name), templates.body_of(templates.ruling(name))["mappings"]
    if _choices(held) == _choices(body["mappings"]):
        wanted = merged({"mappings": held}, wanted)  # For the fields that its owner has added.
    else:
        logger.warning(
            "The template for '%s' was made with %s. The new index has %s.",
            *(name, _choices(held), _choices(body["mappings"])),
        )
    # An analyzer of ours must not get parameters from an earlier one of the same name.
    defined = set(map(_definition, merged(body)["settings"]))
    return wanted | {
        "settings": {k: v for k, v in wanted["settings"].items() if _definition(k) not in defined},
        # A server fills this in only for the template that it applies.
        "aliases": {k.replace("{index}", name): v for k, v in wanted["aliases"].items()},
    }


def _choices(mapping: Mapping[str, Any]) -> str:
    found = stamp(mapping)
    return f"`field_style={found.get('field_style')}` `id_from={found.get('id_scheme')}`"


def _definition(setting: str) -> str:
    return ".".join(setting.split(".")[:4]) if is_analysis(setting) else setting


@contextmanager
def _set_aside(client: Elasticsearch, ours: Template, name: str) -> Iterator[None]:
    """Under an empty template, since ours may be of an earlier format or hold outdated copies."""
    shield = SHIELD_PREFIX + fingerprint(name)
    # If the account may not, the request still overrides all that it names.
    with suppress(ApiError):
        client.indices.put_index_template(
            name=shield, index_patterns=[name], priority=ours.get("priority", 0) + 1
        )
    try:
        yield
    finally:
        with suppress(ApiError):
            client.indices.delete_index_template(name=shield)


def _create(
    client: Elasticsearch, name: str, body: Body, choices: Sequence[Mapping[str, bool]]
) -> None:
    def send(settings: dict[str, Any]) -> None:
        client.indices.create(index=name, body=body | {"settings": settings})

    for settings in choices:
        with suppress(BadRequestError):
            send_settings(send, body["settings"] | settings)
            return
    send_settings(send, body["settings"])
