"""A real pywb on loopback."""

import os
import socket
import subprocess
from contextlib import contextmanager

from scripts.ports import free_port
from tests.programs import installed
from tests.waiting import eventually


@contextmanager
def running_pywb(folder, archives):
    """Gives the address of a collection of these archives."""
    programs, port = installed("pywb") / "bin", free_port()
    # Or its handling of cookies would download the Public Suffix List.
    settings = {"cwd": folder, "env": os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}}

    def is_ready():
        assert process.poll() is None, "pywb has ended; see pywb.log."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (folder / "pywb.log").open("w") as log:
        settings |= {"stdout": log, "stderr": log}
        for step in (["init", "coll"], ["add", "coll", *archives]):
            subprocess.run([programs / "wb-manager", *step], check=True, **settings)
        command = [programs / "wayback", "--bind", "127.0.0.1", "--port", str(port)]
        with subprocess.Popen(command, **settings) as process:
            try:
                eventually(is_ready)
                yield f"http://127.0.0.1:{port}/coll"
            finally:
                process.kill()
