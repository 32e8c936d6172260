"""`warcdex remove`"""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.cli.options.run_flags import AsJson
from indexer.cli.options.server_options import EsOption, SolrOption, with_security_flags
from indexer.cli.output.console import printable, show_json, show_notice
from indexer.common.errors import SetupError, WarcdexError
from indexer.run.destinations import named_destination
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import DEFAULT_INDEX
from indexer.sinks.solr.destination import SolrDestination

if TYPE_CHECKING:
    from indexer.common.takedowns import Rule, RuleKind
    from indexer.servers.removal.places import Named

_LONGEST_EXAMPLE, _LONGEST_REASON = 200, 1000


def _values(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{text} Repeatable.")


@with_security_flags
def remove(
    security: Security,
    url: Annotated[list[str] | None, _values("ADDRESS", "Every capture of this address.")] = None,
    prefix: Annotated[list[str] | None, _values("TEXT", "Addresses with this start.")] = None,
    host: Annotated[list[str] | None, _values("NAME", "This host, and those below it.")] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="A note to keep with the rule.")] = "",
    es: EsOption = None,
    solr: SolrOption = None,
    index: Annotated[
        str, typer.Option(metavar="NAME", help="The index or collection, or an alias.")
    ] = DEFAULT_INDEX,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the pages.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even on a terminal.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="Show the index's rules.")] = False,
    lifting: Annotated[
        bool, typer.Option("--lift", help="End the rule, so that a load brings its pages back.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Take pages down, and keep later runs from bringing them back.

    It deletes them from the index, and stores a rule there. The archives stay as they are.
    """
    from indexer.servers.elasticsearch.connection import Server
    from indexer.servers.removal.places import NamedCollection, NamedIndex
    from indexer.servers.removal.typed import typed_rule

    given: dict[RuleKind, list[str] | None] = {"url": url, "prefix": prefix, "host": host}
    rules = [typed_rule(kind, value) for kind, values in given.items() for value in values or ()]
    rules = list(dict.fromkeys(rules))
    if listing and (rules or lifting or reason):
        raise SetupError("`list` shows all rules, and changes none. Give it alone.")
    if not (listing or rules):
        raise SetupError("Say which pages with `url`, `prefix` or `host`, or give `list`.")
    if lifting and reason:
        raise SetupError("A rule that is lifted keeps no `reason`. Leave that out.")
    if len(reason) > _LONGEST_REASON:
        raise SetupError(f"`reason` may have {_LONGEST_REASON:,} characters. Shorten it.")
    if solr == "":
        raise SetupError("`solr` is empty. Give the server's address.")
    place = named_destination(es=es or (), solr=solr or "", index=index, security=security)
    named = (
        NamedCollection(place.server, index)
        if isinstance(place, SolrDestination)
        else NamedIndex(Server.at(es or (), security), index)
    )
    say = show_notice if as_json else lambda line: print(printable(line), flush=True)
    if listing:
        result = _list(named, index, as_json)
    elif lifting:
        result = _lift(named, rules, dry_run, say)
    else:
        result = _remove(named, rules, reason, dry_run, yes, say)
    if as_json:
        show_json({"index": index} | result)


def _remove(
    named: "Named", rules: list["Rule"], reason: str, dry_run: bool, yes: bool, say: Any
) -> dict[str, Any]:
    from indexer.servers.removal.api import find_covered, take_down

    found, deleted, left = find_covered(named, rules), 0, 0
    what = f"the {rules[0]}" if len(rules) == 1 else f"the {len(rules):,} rules"
    say(f"Found {_documents(found.documents)} in {_quoted(found.indexes)} for {what}.")
    for example in found.examples:
        say(f"  {_one_line(example[:_LONGEST_EXAMPLE])}{'…' * (len(example) > _LONGEST_EXAMPLE)}")
    if dry_run:
        say("This was a dry run. Nothing has changed.")
    else:
        if not yes and sys.stdin and sys.stdin.isatty():
            _confirm()
        deleted, left = take_down(named, rules, reason)
        say(f"Deleted {_documents(deleted)}. Later runs skip these addresses.")
    if left:
        show_notice(
            f"Warning: The index still gives {_documents(left)}. A load that is running deletes "
            "its own at the end of each shard. If the name is an alias that this account may not "
            "look up, name each of its collections."
        )
    named_rules = [{"kind": rule.kind, "value": rule.value} for rule in rules]
    counts = {"deleted": deleted, "left": left}
    return {"rules": named_rules, "dry_run": dry_run, **found._asdict(), **counts}


def _confirm() -> None:
    print("Delete them, and keep these addresses out from now on? [y/N] ", end="", file=sys.stderr)
    sys.stderr.flush()
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise WarcdexError("That was no yes. Nothing has changed.")


def _lift(named: "Named", rules: list["Rule"], dry_run: bool, say: Any) -> dict[str, Any]:
    from indexer.servers.removal.api import lift, rules_to_lift

    stored, wider = rules_to_lift(named, rules)
    if not dry_run:
        lift(named, stored)
    for rule in stored:
        say(f"{'Would lift' if dry_run else 'Lifted'} the rule for the {rule}.")
    for rule in wider:
        say(f"The rule for the {rule} still keeps pages of it out.")
    if not dry_run:
        say("To bring the pages back, run their load again.")
    lifted, others = ([rule._asdict() for rule in each] for each in (stored, wider))
    return {"lifted": lifted, "still_covered_by": others, "dry_run": dry_run}


def _list(named: "Named", index: str, as_json: bool) -> dict[str, Any]:
    from indexer.servers.removal.api import listed_rules

    found = listed_rules(named)
    if not as_json:
        for rule, _ in found:
            line = f"{rule.date}  {rule.kind:6}  {rule.value}  {_one_line(rule.reason)}"
            print(printable(line.rstrip()))
        if not found:
            show_notice(f"'{index}' has no takedown rules.")
    return {"rules": [rule._asdict() | {"indexes": indexes} for rule, indexes in found]}


def _documents(count: int) -> str:
    return f"{count:,} document{'s' * (count != 1)}"


def _quoted(names: list[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)


def _one_line(text: str) -> str:
    return " ".join(text.split())
