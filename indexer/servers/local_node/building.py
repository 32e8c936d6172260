"""Makes the folder of one plugin, with the node's own compiler."""

import io
import shutil
import subprocess
import tempfile
import textwrap
import zipfile
from collections.abc import Mapping
from pathlib import Path

from indexer.common.errors import SetupError
from indexer.common.storage import fingerprint
from indexer.servers.local_node.catalog import Plugin
from indexer.servers.local_node.install import OPENSEARCH_VERSION, Install
from indexer.servers.local_node.maven import Artifact

_DESCRIPTOR = "plugin-descriptor.properties"
_JAVA_RELEASE = "21"


def folder_of(plugin: Plugin, install: Install) -> Path:
    """Named for its contents, so that several versions of warcdex can share an install."""
    sources = [source.read_text() for source in _sources(plugin)]
    return install.plugins / f"{plugin.name}-{fingerprint(plugin.artifacts, sources)}"


def is_built(plugin: Plugin, install: Install) -> bool:
    return (folder_of(plugin, install) / _DESCRIPTOR).exists()


def build(plugin: Plugin, install: Install, contents: Mapping[Artifact, bytes]) -> None:
    """The folder appears whole or not at all. The caller holds the install's lock."""
    install.plugins.mkdir(exist_ok=True)
    draft, folder = install.plugins / "draft", folder_of(plugin, install)
    for leftover in (draft, folder):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir()
    if plugin.module:
        shutil.copytree(install.opensearch / "modules" / plugin.module, draft, dirs_exist_ok=True)
    for artifact, content in contents.items():
        if artifact.type == "zip":
            zipfile.ZipFile(io.BytesIO(content)).extractall(draft)
        else:
            (draft / artifact.file_name).write_bytes(content)
    if plugin.classes:
        _compile(plugin, install, draft)
        # After a module's own lines, which name what it extends. The last of a key counts.
        with (draft / _DESCRIPTOR).open("a") as descriptor:
            descriptor.write(f"\n{_descriptor(plugin)}")
    # Whatever the umask, since root's node runs as another user.
    for path in (install.plugins, draft, *draft.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    draft.rename(folder)


def _sources(plugin: Plugin) -> list[Path]:
    return [Path(__file__).with_name("java") / f"{name}.java" for name in plugin.classes]


def _compile(plugin: Plugin, install: Install, draft: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        # Links, since Java gives ':' in a class path a meaning.
        Path(work, "lib").symlink_to(install.opensearch / "lib")
        Path(work, "own").symlink_to(draft)
        options = ["-proc:none", "--release", _JAVA_RELEASE, "-cp", "lib/*:own/*", "-d", "classes"]
        compiler = subprocess.run(
            [install.javac, "-J-XX:TieredStopAtLevel=1", *options, *_sources(plugin)],
            cwd=work,
            env={"LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if compiler.returncode != 0:
            raise SetupError(
                f"Could not compile {plugin.name} for the local node "
                f"({textwrap.shorten(compiler.stderr, 400)}). Delete {install.prefix}, and it is "
                "installed anew."
            )
        classes = Path(work, "classes")
        with zipfile.ZipFile(draft / f"{plugin.name}.jar", "w") as jar:
            for file in classes.rglob("*.class"):
                jar.write(file, file.relative_to(classes))


def _descriptor(plugin: Plugin) -> str:
    properties = {
        "name": plugin.name,
        "description": "Built by warcdex for its local node",
        "version": OPENSEARCH_VERSION,
        "opensearch.version": OPENSEARCH_VERSION,
        "java.version": _JAVA_RELEASE,
        "classname": f"warcdex.{plugin.classes[0]}",
    }
    return "".join(f"{key}={value}\n" for key, value in properties.items())
