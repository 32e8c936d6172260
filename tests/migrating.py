"""Indexes of the first format, and migrations that are caught half-way."""

import threading

from elasticsearch.helpers import scan

from tests.interrupting import running_until
from tests.pages import client_for
from tests.proxy import DROP, proxy
from tests.stored.release import first_template


def create_old(url, index, style="dot", settings=None, aliases=None, edit=None, **stamped):
    """`edit` changes the body beforehand, as its owner might."""
    body = first_template(style)["template"]
    body["settings"] |= {"number_of_replicas": 0} | (settings or {})
    body["mappings"]["_meta"]["warcdex"] |= stamped
    if edit:
        edit(body)
    client_for(url).indices.create(index=index, body=body | {"aliases": aliases or {}})


def contents(url, index):
    """All that a copy must keep of each document."""
    client = client_for(url)
    client.indices.refresh(index=index)
    hits = scan(client, {"version": True}, index=index)
    return {(one["_id"], one.get("_routing")): (one["_version"], one["_source"]) for one in hits}


def described(url, index):
    (found,) = client_for(url).indices.get(index=index).values()
    return found


def indexes_like(url, index):
    return sorted(client_for(url).indices.get(index=f"{index}*", expand_wildcards="all"))


def kill_migration(url, index, is_fatal):
    """With SIGKILL, at the first request for which `is_fatal` holds. That never arrives."""
    reached, killed = threading.Event(), threading.Event()

    def hold(request):
        if reached.is_set() or is_fatal(request):
            reached.set()
            killed.wait()
            return DROP
        return None

    with proxy(url, hold) as address:
        try:
            call = ["migrate", "--es", address, "--index", index, "--parallel", 1]
            with running_until(call, reached.is_set) as process:
                process.kill()
                process.wait()
        finally:
            killed.set()


def is_switch(request):
    return b"remove_index" in request.body
