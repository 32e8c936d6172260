"""What all servers that tests start have in common."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

INSTALLER = Path(__file__).parent.parent / "scripts" / "install_server.py"


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def installed(name):
    """The server's folder. Under CI, a failure is not skipped."""
    install = subprocess.run([sys.executable, INSTALLER, name], capture_output=True, text=True)
    if install.returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(install.stderr)
    return Path(install.stdout.strip())
