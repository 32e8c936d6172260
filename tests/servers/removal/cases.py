"""Rules as they are typed, with addresses that they take and addresses that they leave."""

from typing import NamedTuple

from indexer.servers.removal.typed import typed_rule

LONG = "x" * 9000


class Case(NamedTuple):
    kind: str
    typed: str
    gone: list[str]
    kept: list[str]

    @property
    def rule(self):
        return typed_rule(self.kind, self.typed)


CASES = [
    Case(
        "url",
        " <HTTPS://www.One.org:443/a#top>\u00a0",
        ["http://one.org/a", "https://ann@WWW.ONE.ORG.:443/b/../%61#x", "http://one.org:443/a?"],
        ["http://one.org/a/", "http://one.org/A", "http://one.org/a?b", "http://one.org:81/a"],
    ),
    Case(
        "url",
        "two.org/Köln (Stadt)?q=ä&r=*",
        [
            "http://two.org/K%c3%b6ln%20%28Stadt%29?q=%C3%A4&r=%2a",
            "http://two.org/Köln (Stadt)?q=ä&r=*",
        ],
        ["http://two.org/Köln (Stadt)?q=ä%26r=*", "http://two.org/Köln (Stadt)?q=ä&r=s"],
    ),
    Case(
        "url",
        'two.org/a"b%5C~[c]|${d}@<1-2>.+/*',
        ['http://two.org/a"b%5c%7E[c]|${d}@<1-2>.+/*'],
        ['http://two.org/a"b%5c%7E[c]|${d}@<1-2>.+%2F*'],
    ),
    Case("url", f"two.org/{LONG}", [f"https://two.org/{LONG}"], [f"https://two.org/{LONG}y"]),
    Case("url", "two.org/s?" + LONG, [f"http://two.org/s?{LONG}"], ["http://two.org/s"]),
    Case("url", "two.org:99999/a/../b", ["http://two.org:99999/a/../b"], ["http://two.org/b"]),
    Case(
        "prefix",
        "three.org",
        ["http://three.org", "https://www.three.org/a?b", f"http://three.org/{LONG}"],
        ["http://three.org.evil/", "http://three.organic/", "http://a.three.org/"],
    ),
    Case(
        "prefix",
        "https://four.org/~ann/",
        ["http://four.org/%7eann/", f"http://four.org/~ann/{LONG}", "http://four.org/~ann/a?b"],
        ["http://four.org/~ann", "http://four.org/~anna/", f"http://four.org/{LONG}"],
    ),
    Case("prefix", "four.org/page?", ["http://four.org/page?a=1"], ["http://four.org/pages"]),
    Case("prefix", "four.org/p?id=1", ["http://four.org/p?id=12"], ["http://four.org/p?id=2"]),
    Case("prefix", "four.org/100%", ["http://four.org/100%", "http://four.org/100%20"], []),
    Case(
        "host",
        "https://Five.org./",
        ["http://five.org:8080/", "https://a.b.FIVE.org./c", f"http://www.five.org/{LONG}"],
        ["http://notfive.org/", "http://five.org.evil/", "http://five.org@evil.org/five.org"],
    ),
    Case(
        "host",
        "www.six.org",
        ["http://six.org/", "http://www.six.org/", "http://a.www.six.org/"],
        ["http://blog.six.org/"],
    ),
    Case(
        "host",
        "Bücher.example",
        ["http://xn--bcher-kva.example/", "http://a.BÜCHER.example/"],
        ["http://bucher.example/"],
    ),
    Case("host", "[2001:DB8::0:1]", ["http://[2001:db8::1]:81/"], ["http://[2001:db8::2]/"]),
    Case("host", "192.0.2.1", ["http://192.0.2.1/a"], ["http://192.0.2.11/a"]),
    Case(
        "host", "intranet", ["http://intranet/", "http://wiki.intranet/"], ["http://intranet.org/"]
    ),
]
