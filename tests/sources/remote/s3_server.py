"""SeaweedFS as an S3 server, on loopback alone."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from scripts.ports import free_ports
from tests.programs import installed

KEY, SECRET = "test-key", "hunter2-secret"
PUBLIC, PRIVATE = "public-crawls", "private-crawls"
IDENTITIES = [
    {"name": "anonymous", "actions": [f"Read:{PUBLIC}", f"List:{PUBLIC}"]},
    {
        "name": "owner",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "List", "Write"],
    },
]


def use_only(endpoint, patch):
    """Keeps the AWS libraries from the user's own settings, and from any other address."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        patch.delenv(name)
    patch.setenv("AWS_ENDPOINT_URL", endpoint)
    patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        patch.setenv(name, os.devnull)


@contextmanager
def running_seaweedfs(folder):
    """Gives a client that may write."""
    (folder / "s3.json").write_text(json.dumps({"identities": IDENTITIES}))
    parts = ("s3", "master", "volume", "filer")
    flags = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    command = [
        installed("seaweedfs") / "bin" / "weed",
        *("server", "-s3", "-dir=.", "-s3.config=s3.json"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *("-master.volumeSizeLimitMB=128", "-volume.max=32", "-volume.minFreeSpace=0"),
        *(f"-{flag}={port}" for flag, port in ports.items()),
    ]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with (folder / "log").open("wb") as log, pytest.MonkeyPatch.context() as patch:
        use_only(endpoint, patch)
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        client = client_of(endpoint)
    try:
        deadline = time.monotonic() + 120
        while not is_listening(ports["s3.port"]):
            assert server.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.2)
        for bucket in (PUBLIC, PRIVATE):
            client.create_bucket(Bucket=bucket)
        yield client
    finally:
        server.kill()
        server.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def client_of(endpoint):
    from botocore.config import Config
    from botocore.session import Session

    return Session().create_client(
        "s3",
        "us-east-1",
        endpoint_url=endpoint,
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
        config=Config(signature_version="s3v4"),
    )


def put(client, bucket, key, content):
    client.put_object(Bucket=bucket, Key=key, Body=content)
    return f"s3://{bucket}/{key}"
