import pytest

from indexer.common.web_addresses import address_key, registered_domain


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("news.bbc.co.uk", "bbc.co.uk"),
        ("www.council.test.", "council.test"),
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        *((host, host) for host in ("192.0.2.1", "[::1]", "localhost", "gov.uk", "")),
    ],
)
def test_the_registered_domain(host, domain):
    assert registered_domain(host) == domain


def test_spellings_of_one_address_have_one_key():
    same = ["example.org", " HTTPS://user@WWW.Example.org:443/#top ", "http://example.org:80"]
    others = ["example.org/?a", "example.org:8080", "http://example.org:99999/", "example.org/A"]
    assert {address_key(each) for each in same} == {"example.org/"}
    assert len({address_key(each) for each in [*same, *others]}) == 1 + len(others)
