"""What all servers that tests start have in common."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

INSTALLER = Path(__file__).parent.parent / "scripts" / "install_server.py"


def installed(name):
    """The server's folder. Under CI, a failure is not skipped."""
    install = subprocess.run([sys.executable, INSTALLER, name], capture_output=True, text=True)
    if install.returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(install.stderr)
    return Path(install.stdout.strip())
