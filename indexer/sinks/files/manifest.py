"""The file that says what an export is: its format, its field style, its version and fields."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from indexer.common.errors import SetupError
from indexer.common.storage import EXPORT_MANIFEST, open_manifest, parse_manifest
from indexer.document.document import FORMAT_VERSION, LATER_FIELDS
from indexer.document.exports import is_export_file
from indexer.document.field_style import FieldStyle


class Edition(NamedTuple):
    """What an export began with. It keeps that, so that all of its files can be read as one."""

    version: int
    later_fields: list[str]


def open_export(folder: Path, format: str, compression: str | None, style: FieldStyle) -> str:
    """Makes the export if it is new, and refuses one of another kind. Returns its identity."""
    manifest = open_manifest(
        folder / EXPORT_MANIFEST,
        FORMAT_VERSION,
        id=secrets.token_hex(8),
        field_style=style,
        format=format,
        compression=compression,
        later_fields=_later_fields(folder, format),
    )
    if unknown := set(manifest.get("later_fields", ())) - set(LATER_FIELDS):
        raise SetupError(
            f"The export in {folder} has the field {min(unknown)}, from a newer warcdex. "
            "Upgrade warcdex, or choose another folder."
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
            f"{style}. Give `field_style={found}`, or choose another folder."
        )
    return str(manifest["id"])


def edition_around(file: Path) -> Edition:
    """Of the export in which a file lies, at any depth."""
    for path in filter(Path.exists, (folder / EXPORT_MANIFEST for folder in file.parents)):
        manifest = parse_manifest(path.read_bytes(), path, FORMAT_VERSION)
        return Edition(manifest["format_version"], manifest.get("later_fields", []))
    return Edition(FORMAT_VERSION, list(LATER_FIELDS))


def _later_fields(folder: Path, format: str) -> list[str]:
    """An export's Parquet files may have been copied here without its hidden folder."""
    if format == "parquet" and not (folder / EXPORT_MANIFEST).exists():
        from pyarrow.parquet import read_schema

        for path in folder.glob("*.parquet"):
            if is_export_file(path.name):
                with suppress(OSError, ValueError), path.open("rb") as file:
                    return [name for name in read_schema(file).names if name in LATER_FIELDS]
    return list(LATER_FIELDS)


def _flags(format: str, compression: str | None) -> str:
    return f"`format={format}` " + (
        f"`compression={compression}`" if compression else "without `compression`"
    )
