import pickle
import random

import pytest

from indexer.cli.main import root_command
from indexer.cli.options.config import Config
from indexer.cli.options.flag_defaults import defaults_for
from indexer.common.errors import SetupError
from indexer.common.takedowns import Rule, Takedowns
from indexer.servers.removal.holder import rules_in
from indexer.servers.removal.typed import typed_rule
from tests.servers.removal.cases import CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.kind} {case.typed[:40]}")
def test_a_rule_covers_every_spelling_and_no_neighbour(case):
    takedowns = pickle.loads(pickle.dumps(Takedowns([case.rule])))
    assert [url for url in case.gone + case.kept if takedowns.covers(url)] == case.gone


@pytest.mark.parametrize(
    ("kind", "typed", "why"),
    [
        ("host", "", "begin with a host"),
        ("host", " . ", "begin with a host"),
        ("host", "org", "public suffix"),
        ("host", "CO.UK.", "public suffix"),
        ("host", "公司.cn", "public suffix"),
        ("host", "*.example.org", "no wildcards"),
        ("host", "https://example.org/page", "host alone"),
        ("host", "example.org:8080", "host alone"),
        ("host", "example.org example.com", "begin with a host"),
        ("prefix", "https://", "begin with a host"),
        ("prefix", "/news/", "begin with a host"),
        ("prefix", "http:/example.org", "begin with a host"),
        ("prefix", "mailto:ann@example.org", "begin with a host"),
        ("prefix", "example.org/news/*", "no wildcards"),
        ("prefix", "example.org/#/private", "without the part from #"),
        ("url", "example.org/a\nexample.org/b", "line break"),
        ("url", "example.org/\udcff", "control character"),
    ],
)
def test_what_may_mean_something_else_is_refused(kind, typed, why):
    with pytest.raises(SetupError, match=why):
        typed_rule(kind, typed)


def test_many_rules_cover_what_any_one_of_them_does():
    chance = random.Random(1)

    def host():
        return ".".join([*chance.choices("abc", k=chance.randint(1, 4)), "org"])

    def address():
        return f"{host()}/{''.join(chance.choices('ab/', k=chance.randint(0, 4)))}"

    for _ in range(20):
        urls, prefixes = ({address() for _ in range(40)} for _ in range(2))
        hosts = {f"a.{host()}" for _ in range(3)}
        kinds = {"url": urls, "prefix": prefixes, "host": hosts}
        takedowns = Takedowns(Rule(kind, one) for kind, each in kinds.items() for one in each)
        for key in (address() for _ in range(200)):
            below = any(f".{key.partition('/')[0]}".endswith(f".{one}") for one in hosts)
            expected = key in urls or key.startswith(tuple(prefixes)) or below
            assert takedowns.covers(f"https://{key}") == expected, key


def test_names_are_stable_and_no_rule_covers_a_page_without_an_address():
    takedowns = Takedowns([Rule("host", "example.org", "2024-01-01T00:00:00Z", "Asked")])
    assert takedowns.names == {"94e370e5887dcc88"}
    assert not any(map(takedowns.covers, ["", "urn:x", "http://", "\udcff"]))
    assert not Takedowns()


def test_rules_of_a_later_release_are_not_passed_over():
    with pytest.raises(SetupError, match="newer warcdex"):
        rules_in({"version": 2, "rules": []})


def test_a_configured_host_is_no_takedown():
    config = Config(flags={"defaults": {"host": "archive.example.org", "index": "crawl"}})
    command = root_command().commands["remove"]
    assert defaults_for(config, "remove", command, ["--url", "a.org"]) == {"index": "crawl"}
