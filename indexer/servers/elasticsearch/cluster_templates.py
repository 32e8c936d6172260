"""The templates that a cluster has, and what they give to a new index.

A server applies only the composable template of the highest priority, and legacy templates only
if there is none. So one of ours hides the administrator's, and we must hand on what that holds.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from elasticsearch import ApiError, Elasticsearch

from indexer.servers.elasticsearch.mapping import stamp

Body = dict[str, Any]
"""`settings`, `mappings` and `aliases`, as in the request that creates an index."""
Template = dict[str, Any]

SHIELD_PREFIX = "warcdex.creating."
"""Of an empty template that is there only while an index is being created."""

# From an account that may not read them, or a server without that kind.
_NOT_TOLD = (400, 403, 404, 405, 410)


@dataclass(frozen=True)
class ClusterTemplates:
    """By name. A `pattern` may also be the name of one index."""

    composable: dict[str, Template]
    components: dict[str, Body]
    legacy: dict[str, Template]
    is_complete: bool
    """Whether the server has listed every kind."""

    @classmethod
    def read(cls, client: Elasticsearch) -> Self:
        untold = []

        def listed(path: str) -> Any:
            try:
                return client.perform_request("GET", path).body
            except ApiError as error:
                if error.status_code not in _NOT_TOLD:
                    raise
                untold.append(path)
                return {}

        composable = listed("/_index_template").get("index_templates", ())
        components = listed("/_component_template").get("component_templates", ())
        legacy = listed("/_template")
        return cls(
            {
                one["name"]: one["index_template"]
                for one in composable
                if not one["name"].startswith(SHIELD_PREFIX)
            },
            {one["name"]: one["component_template"]["template"] for one in components},
            legacy,
            is_complete=not untold,
        )

    def ruling(self, pattern: str) -> Template:
        """The composable one that the server would apply. Empty if there is none."""
        return _highest(list(self.composable.values()), pattern)

    def has_any_for(self, pattern: str) -> bool:
        every = (*self.composable.values(), *self.legacy.values())
        return any(_covers(one, pattern) for one in every)

    def theirs(self, pattern: str) -> Template:
        """What the server would apply without ours, in the form of a composable one."""
        if found := _highest(list(self._foreign().values()), pattern):
            return found
        covering = [one for one in self.legacy.values() if _covers(one, pattern)]
        return {"template": merged(*sorted(covering, key=lambda one: one.get("order", 0)))}

    def wanted_for(self, index: str) -> Body:
        """What theirs holds today, below what the owner has put into one of ours."""
        theirs, ruling = self.body_of(self.theirs(index)), self.ruling(index)
        if not stamp(ruling):
            return theirs
        inherited = stamp(ruling).get("inherited", {})
        parts = [
            c for c in ruling.get("composed_of", ()) if c not in inherited.get("composed_of", ())
        ]
        own = merged(ruling.get("template", {}))
        edits = {
            kind: {k: v for k, v in own[kind].items() if inherited.get(kind, {}).get(k) != v}
            for kind in ("settings", "aliases")
        }
        return merged(theirs, self.body_of({"composed_of": parts, "template": edits}))

    def for_part_of(self, pattern: str) -> list[str]:
        """Other people's templates for some of these names, but not for all."""
        return sorted(
            name
            for name, one in (self.legacy | self._foreign()).items()
            if not _covers(one, pattern)
            and any(_overlap(other, pattern) for other in one["index_patterns"])
        )

    def body_of(self, template: Template) -> Body:
        parts = (self.components.get(name, {}) for name in template.get("composed_of", ()))
        return merged(*parts, template.get("template", {}))

    def _foreign(self) -> dict[str, Template]:
        # The settings of a data stream do not suit an index.
        return {
            name: one
            for name, one in self.composable.items()
            if not stamp(one) and "data_stream" not in one
        }


def merged(*bodies: Mapping[str, Any]) -> Body:
    """The later wins. Settings come out by their full dotted names."""
    whole: Body = {"settings": {}, "mappings": {}, "aliases": {}}
    for body in bodies:
        whole["settings"] |= flat_settings(body.get("settings", {}))
        whole["aliases"] |= body.get("aliases", {})
        mapping = body.get("mappings", {})
        whole["mappings"] = _merged_mapping(whole["mappings"], mapping.get("_doc", mapping))
    return whole


def without_settings(ours: Body, theirs: Collection[str]) -> Body:
    """Our analyzers belong to our mapping. Any other setting is the administrator's to choose."""
    settings = flat_settings(ours["settings"]).items()
    return ours | {"settings": {k: v for k, v in settings if k not in theirs or is_analysis(k)}}


def is_analysis(setting: str) -> bool:
    return setting.startswith("index.analysis.")


def flat_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        # A setting that has settings below it is spelt with a dot at the end in some answers.
        name = prefix + key.rstrip(".")
        if isinstance(value, dict):
            flat |= flat_settings(value, f"{name}.")
        else:
            flat[f"index.{name.removeprefix('index.')}"] = value
    return flat


def _merged_mapping(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    whole = {**lower, **upper}
    if "_meta" in lower and "_meta" in upper:
        whole["_meta"] = lower["_meta"] | upper["_meta"]
    if "properties" in lower and "properties" in upper:
        whole["properties"] = dict(lower["properties"])
        for name, field in upper["properties"].items():
            held = lower["properties"].get(name, {})
            are_objects = "properties" in held and "properties" in field
            whole["properties"][name] = _merged_mapping(held, field) if are_objects else field
    if rules := upper.get("dynamic_templates"):
        names = {name for entry in rules for name in entry}
        others = [entry for entry in lower.get("dynamic_templates", ()) if names.isdisjoint(entry)]
        whole["dynamic_templates"] = [*rules, *others]
    return whole


def _highest(templates: list[Template], pattern: str) -> Template:
    covering = [one for one in templates if _covers(one, pattern)]
    return max(covering, key=lambda one: one.get("priority", 0), default={})


def _covers(template: Template, pattern: str) -> bool:
    return any(_matches(one, pattern) for one in template["index_patterns"])


def _matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*"), name))


def _overlap(theirs: str, ours: str) -> bool:
    """Whether a name of an ordinary index can match both."""
    if theirs.startswith(".") or "*" not in ours:
        return False
    if "*" not in theirs:
        return _matches(ours, theirs)
    starts = sorted((one.partition("*")[0] for one in (theirs, ours)), key=len)
    ends = sorted((one.rpartition("*")[2] for one in (theirs, ours)), key=len)
    return starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])
