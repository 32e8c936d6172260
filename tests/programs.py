"""What all servers that tests start have in common."""

import subprocess
import sys
from pathlib import Path

import pytest

INSTALLER = Path(__file__).parent.parent / "scripts" / "install_server.py"


def installed(name):
    """The server's folder."""
    install = subprocess.run([sys.executable, INSTALLER, name], capture_output=True, text=True)
    if install.returncode:
        pytest.skip(install.stderr)
    return Path(install.stdout.strip())
