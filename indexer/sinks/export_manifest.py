"""The file that says what an export is: its format, its field style and its version."""

import secrets
from pathlib import Path

from indexer.document.document import FORMAT_VERSION
from indexer.document.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.document.storage import EXPORT_MANIFEST, open_manifest


def open_export(folder: Path, format: str, compression: str | None, style: FieldStyle) -> str:
    """Makes the export if it is new, and refuses one of another kind. Returns its identity."""
    manifest = open_manifest(
        folder / EXPORT_MANIFEST,
        FORMAT_VERSION,
        id=secrets.token_hex(8),
        field_style=style,
        format=format,
        compression=compression,
    )
    kind = manifest.get("format", "jsonl"), manifest.get("compression")
    if kind != (format, compression):
        raise SetupError(
            f"The export in {folder} was made with {_flags(*kind)}, and this call has "
            f"{_flags(format, compression)}. Give the earlier flags, or choose "
            "another folder."
        )
    if (found := manifest.get("field_style", FieldStyle.DOT)) != style:
        raise SetupError(
            f"The export in {folder} has the field style {found}, and this call has "
            f"{style}. Give --field-style {found}, or choose another folder."
        )
    return str(manifest["id"])


def _flags(format: str, compression: str | None) -> str:
    return f"--format {format} " + (
        f"--compression {compression}" if compression else "without --compression"
    )
