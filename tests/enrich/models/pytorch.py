"""A Python that has the extra `gpu`, without gigabytes of CUDA's libraries.

It takes PyTorch from conda-forge, and all of warcdex's other libraries from this environment. It
stands apart because transformers wants an older tokenizers than the extra `models` gets alone.
Run as a program, this installs it once, as python-with-torch beside the running Python.
"""

import shlex
import shutil
import site
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import platformdirs
from filelock import FileLock

REPOSITORY = Path(__file__).resolve().parents[3]
VERSION = "{}.{}".format(*sys.version_info)


def installed():
    extras = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    wanted = [e for e in extras["optional-dependencies"]["gpu"] if not e.startswith("warcdex")]
    folder = platformdirs.user_cache_path("warcdex-tests", ensure_exists=True)
    home = folder / f"pytorch-{VERSION}"
    receipt = home / "installed"
    with FileLock(folder / "pytorch.lock"):
        if not receipt.exists() or receipt.read_text() != str(wanted):
            shutil.rmtree(home, ignore_errors=True)
            with tempfile.TemporaryDirectory(dir=folder) as work:
                downloader = REPOSITORY / "indexer/servers/local_node/download.py"
                packages = [f"python {VERSION}.*", "pytorch-cpu", "pip"]
                _run(sys.executable, "-P", downloader, home, work, *packages)
            _run(home / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile", *wanted)
            receipt.write_text(str(wanted))
    return home


def write_launcher(path):
    home = installed()
    libraries = [home / f"lib/python{VERSION}/site-packages", REPOSITORY, *site.getsitepackages()]
    path.write_text(
        "#!/bin/sh\nunset PYTHONDONTWRITEBYTECODE\n"
        f"export PYTHONPATH={shlex.quote(':'.join(map(str, libraries)))}\n"
        f'exec {shlex.quote(str(home / "bin/python"))} "$@"\n'
    )
    path.chmod(0o755)
    return path


def _run(*command):
    subprocess.run(command, stdout=sys.stderr, check=True)


if __name__ == "__main__":
    write_launcher(Path(sys.executable).with_name("python-with-torch"))
