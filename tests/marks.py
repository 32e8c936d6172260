"""Marks each test by what it needs, and lets no test be skipped under CI."""

import os

import pytest

# A test gets a mark from the fixtures that it uses. One that starts a server of its own, and a
# parameter that chooses a server, are marked by hand. `quick` by hand wins over any other mark,
# and `long` by hand over the `slow` that a fixture would give.
NEEDS = {
    "node": ("the local OpenSearch node", {"local_url", "bare_url", "start_node"}),
    "elasticsearch": ("Elasticsearch, with TLS and accounts", {"elastic", "elastic_8"}),
    "solr": ("Solr", {"solr_server"}),
    "kafka": ("Kafka", {"kafka"}),
    "consul": ("Consul", {"consul"}),
    "s3": ("SeaweedFS, as an S3 server", {"seaweedfs"}),
    "slurm": ("Slurm", {"slurm_folder"}),
    "hosts": ("root on Linux, to make hosts from namespaces", {"site"}),
    "pywb": ("pywb", {"pywb"}),
    "browser": ("Chromium", {"browser"}),
    "models": ("models from Hugging Face", set()),
    "shared_data": ("../shared/data", {"shared_data"}),
    "processes": ("seconds to start commands or Dask workers", {"warcdex", "scheduler"}),
    "long": ("much time, which it can spend beside other tests", set()),
    "slow": ("the cores to itself", {"start_node"}),
}
# Each process would start these for itself, so one process gets all the tests of each.
_STARTED_ONCE = ("elasticsearch", "solr", "kafka")


def pytest_configure(config):
    for mark, (need, _) in NEEDS.items():
        config.addinivalue_line("markers", f"{mark}: needs {need}")
    config.addinivalue_line("markers", "quick: runs by default, as all unmarked tests do")


def pytest_itemcollected(item):
    for mark, (_, fixtures) in NEEDS.items():
        is_waived = mark == "slow" and item.get_closest_marker("long")
        if fixtures.intersection(item.fixturenames) and not is_waived:
            item.add_marker(mark)
    if not any(mark.name in NEEDS for mark in item.iter_markers()):
        item.add_marker("quick")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """With `--dist loadgroup`, a process takes all tests of a server, or the rest of a file."""
    if not config.getoption("loadgroup", False):
        return (yield)
    groups = {item: _group_of(item) for item in items}
    for item, group in groups.items():
        item.add_marker(pytest.mark.xdist_group(group))
    result = yield
    # Large groups come first, so that neither process is left working alone at the end.
    large = {*_STARTED_ONCE, *(groups[item] for item in items if item.get_closest_marker("long"))}
    items.sort(key=lambda item: groups[item] not in large)
    return result


def _group_of(item):
    return next(filter(item.get_closest_marker, _STARTED_ONCE), item.nodeid.partition("::")[0])


def _no_skip_under_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        _, _, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"No test may be skipped under CI. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skip_under_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skip_under_ci((yield))
