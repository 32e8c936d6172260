"""The names of an export's files."""


def is_export_file(name: str, format: str | None = None) -> bool:
    """Whether it ends as the files of this format do, or as those of any."""
    return name.endswith(".jsonl")
