"""`warcdex serve`: a search page and a JSON API."""

import time
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from indexer.cli.console import show_notice
from indexer.cli.search import QueryModelOption
from indexer.cli.server_options import DEFAULT_INDEX, EsOption, IndexOption, with_security_flags
from indexer.cli.stopping import stoppable
from indexer.document.errors import SetupError, Stopped, WarcdexError
from indexer.engine.security import Security

_EXTRA = ("babel", "fastapi", "jinja2", "uvicorn")


@with_security_flags
def serve(
    security: Security,
    host: Annotated[
        str,
        typer.Option(
            "--host", metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in."
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 picks a free one.")
    ] = 8000,
    es: EsOption = None,
    index: IndexOption = DEFAULT_INDEX,
    embedding_model: QueryModelOption = None,
) -> None:
    """Serve a search page and a JSON API."""
    if not all(map(find_spec, _EXTRA)):
        raise SetupError("The search page needs an extra. Run: pip install 'warcdex[web]'")
    # Ctrl-C is how a server is meant to end.
    with stoppable(), suppress(Stopped):
        from indexer.search.searching import Searcher
        from indexer.search.web.app import create_app
        from indexer.search.web.server import Listener

        with (
            Listener(host, port) as listener,
            Searcher(es or (), index, security, embedding_model) as searcher,
        ):
            # A wrong index or account shows here, and not first in a browser.
            searcher.check(mode="semantic" if embedding_model else "keyword")
            app = create_app(searcher, public=listener.public, own_name=host)
            if listener.public:
                show_notice(
                    f"Warning: Anyone who can reach port {listener.port} of this machine can read "
                    f"all of '{index}', with no password and no encryption."
                )
            with listener.serving(app) as server:
                print(f"Serving '{index}' at {listener.url} (Ctrl-C stops it)", flush=True)
                # Python 3.11 takes a thread for ended once a signal has interrupted `join`.
                while server.is_alive():
                    time.sleep(1)
        raise WarcdexError("The web server ended by itself. The lines above give the cause.")
