import base64
import shlex
import subprocess
import sys

import psutil
import pytest

import indexer.cli.main  # noqa: F401 - its commands declare the secret flags
from indexer.cli.options.typed_secrets import masked
from tests.proxy import proxy


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("--es-password -x --es-api-key=k=", "--es-password *** --es-api-key=***"),
        ("--es https://ann:p@/ss@a,b --es=ann:p@a", "--es https://***@a,b --es=***@a"),
        (
            "-Des.net.http.auth.pass=p=q -Des.nodes=a:p@b",
            "-Des.net.http.auth.pass=*** -Des.nodes=***@b",
        ),
        (
            "-D es.net.ssl.keystore.pass=p -D es.nodes=a:p@b",
            "-D es.net.ssl.keystore.pass=*** -D es.nodes=***@b",
        ),
        ("-Dfs.s3a.secret.key:p", "-Dfs.s3a.secret.key:***"),
        ("https://a:p@b/c --base-url=https://a:p@b", "https://***@b/c --base-url=https://***@b"),
        (
            "http://a:p@b/c?key=k&d --base-url=https://b?k",
            "http://***@b/c?*** --base-url=https://b?***",
        ),
        ("a?.warc kafka://b/c?group=d", None),
        ("a@b.warc https://b/@c my.key=1 --es b --es-user ann -Des.net.ssl=true", None),
    ],
)
def test_secrets_are_masked_and_nothing_else_is(typed, shown):
    assert masked(typed.split()) == (shown or typed).split()


@pytest.mark.parametrize(
    "line",
    [
        "search word --es http://{host} --es-user ann --es-password 'secret ö'",
        "template install --es 'http://ann:secret ö@{host}'",
        "search x --es {host} -D es.net.http.auth.user=ann '-Des.net.http.auth.pass=secret ö'",
    ],
)
def test_a_typed_secret_reaches_the_server_and_not_the_process_list(line):
    seen = []

    def look(request):
        seen.append((request.authorization, " ".join(psutil.Process(process.pid).cmdline())))
        return 401, b"{}"

    with proxy(None, look) as url:
        arguments = shlex.split(line.format(host=url.removeprefix("http://")))
        command = [sys.executable, "-m", "indexer", *arguments]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        _, errors = process.communicate(timeout=120)
    ((authorization, listed),) = seen
    assert base64.b64decode(authorization.removeprefix("Basic ")).decode() == "ann:secret ö"
    assert "***" in listed
    assert "secret" not in listed + errors
    assert (process.returncode, "does not accept the user" in errors) == (2, True)
