"""`warcdex wikipedia`: fetch a wiki's dump."""

import glob
from pathlib import Path
from typing import Annotated

import typer

from indexer.cli.options.run_flags import AsJson
from indexer.cli.options.values import own_command
from indexer.cli.output.console import show_error, show_json, show_notice
from indexer.cli.output.sections import SectionedCommand
from indexer.common.storage import user_path

DEFAULT_MIRROR = "https://dumps.wikimedia.org"
# Wikimedia's limit for one address.
MOST_CONNECTIONS = 3

app = typer.Typer(help="Download a dump of Wikipedia or a sister wiki.", no_args_is_help=True)


@app.command(cls=SectionedCommand)
def download(
    wiki: Annotated[str, typer.Argument(metavar="WIKI", help="Such as en, enwiki or dewikiquote.")],
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the files.")],
    date: Annotated[
        str | None,
        typer.Option(
            metavar="YYYYMMDD", help="The dump's date. [default: the newest finished one]"
        ),
    ] = None,
    mirror: Annotated[
        str, typer.Option(metavar="URL", help="A mirror of the dumps, with a folder for each wiki.")
    ] = DEFAULT_MIRROR,
    max_downloads: Annotated[
        int, typer.Option(metavar="N", min=1, max=MOST_CONNECTIONS, help="Connections at once.")
    ] = MOST_CONNECTIONS,
    as_json: AsJson = False,
) -> None:
    """Download a wiki's articles and check them. The same command resumes."""
    from rich.filesize import decimal

    from indexer.cli.output.progress import progress_display
    from indexer.cluster.progress import Progress
    from indexer.sources.wikimedia.dumps import find_dump
    from indexer.sources.wikimedia.fetching import fetch_files

    folder = user_path(to).absolute()
    with progress_display() as show:
        dump = find_dump(wiki, date, mirror)
        size = sum(file.size for file in dump.files)
        show_notice(f"Dump of {dump.wiki} from {dump.date}: {decimal(size)}.")
        outcome = fetch_files(
            dump.files,
            folder,
            max_downloads,
            lambda stage, done, total: show(Progress(stage, done, total, None)),
        )
    whole = {*outcome.downloaded, *outcome.present}
    names = [file.name for file in dump.files]
    command = None if outcome.errors else own_command(["index", _articles(folder, names)])
    if as_json:
        show_json(
            {
                "wiki": dump.wiki,
                "date": dump.date,
                "files": [str(folder / name) for name in names if name in whole],
                "files_downloaded": len(outcome.downloaded),
                "files_present": len(outcome.present),
                "files_left": len(names) - len(whole),
                "bytes": size,
                "bytes_fetched": outcome.bytes_fetched,
                "errors": outcome.errors,
                "index_command": command,
            }
        )
    else:
        print(
            f"Files checked in {folder}: {len(whole):,} of {len(names):,}. "
            f"Fetched now: {decimal(outcome.bytes_fetched)}."
        )
        if command:
            print(f"Index them with:\n  {command}")
    for error in outcome.errors:
        show_error(error)
    if outcome.errors:
        raise typer.Exit(1)


def _articles(folder: Path, names: list[str]) -> str:
    """An input that names this dump's pages alone, though the folder may hold other dumps."""
    pages = [name for name in names if ".xml" in name] or names
    if len(pages) == 1:
        return str(folder / pages[0])
    stem = pages[0].partition(".xml")[0].rstrip("0123456789")
    return glob.escape(str(folder / stem)) + "[0-9]*.xml*"
