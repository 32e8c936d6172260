"""`warcdex enricher`: serve an enricher over gRPC, and print the .proto."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from indexer.cli.options.flag_groups import option_of
from indexer.cli.options.server_options import HostOption, PortOption
from indexer.cli.output.console import printable, show_notice
from indexer.cli.output.sections import SectionedCommand
from indexer.cli.stopping import stoppable
from indexer.common.errors import Stopped
from indexer.common.extras import require_extra
from indexer.common.settings import check_settings
from indexer.common.storage import user_path
from indexer.enrich.options import EnrichOptions

app = typer.Typer(help="Serve an enricher over gRPC, or print the .proto.", no_args_is_help=True)

_RENEWAL_SECONDS = 5


def _count(meaning: str) -> Any:
    return typer.Option(min=1, metavar="N", help=meaning)


def _file(meaning: str) -> Any:
    return typer.Option(metavar="FILE", help=meaning)


@app.command(cls=SectionedCommand)
def serve(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="embedding, entities or module:function.")
    ],
    embedding_model: Annotated[str | None, option_of(EnrichOptions, "embedding_model")] = None,
    max_passages: Annotated[int | None, option_of(EnrichOptions, "max_passages")] = None,
    entity_model: Annotated[str | None, option_of(EnrichOptions, "entity_model")] = None,
    device: Annotated[str, option_of(EnrichOptions, "device")] = EnrichOptions.device,
    precision: Annotated[str, option_of(EnrichOptions, "precision")] = EnrichOptions.precision,
    host: HostOption = "127.0.0.1",
    port: PortOption = 50051,
    processes: Annotated[int, _count("Copies of the enricher that work at once.")] = 1,
    threads: Annotated[int | None, _count("Cores for each. [default: an equal share]")] = None,
    cert_file: Annotated[Path | None, _file("The server's certificate. Turns TLS on.")] = None,
    key_file: Annotated[Path | None, _file("Its key.")] = None,
    ca_file: Annotated[Path | None, _file("Admit only clients that this CA has signed.")] = None,
    register: Annotated[
        str | None, typer.Option(metavar="NAME", help="Register in Consul under this name.")
    ] = None,
    consul: Annotated[str | None, option_of(EnrichOptions, "consul")] = None,
    advertise: Annotated[
        str | None,
        typer.Option(metavar="HOST[:PORT]", help="Its address for others, if not --host."),
    ] = None,
) -> None:
    """Serve an enricher, for --enrich grpc://host:port or consul://name."""
    require_extra("grpc", "Serving an enricher")
    if consul and not register:  # No error, since warcdex.toml may set it for all commands.
        show_notice("Warning: Without --register NAME, the service is not registered in Consul.")
    # Ctrl-C is how a server is meant to end.
    with stoppable(), suppress(Stopped), ExitStack() as stack:
        from dask.system import CPU_COUNT

        from indexer.common.addresses import joined
        from indexer.enrich.registry import open_enricher
        from indexer.enrich.remote.consul import find_agent, service_name
        from indexer.enrich.remote.registration import Registration, advertised
        from indexer.enrich.remote.server import Server
        from indexer.enrich.remote.tls import TlsFiles
        from indexer.servers.elasticsearch.addresses import is_loopback

        host = host.strip("[]")
        tls = TlsFiles(*(str(user_path(f)) if f else None for f in (ca_file, cert_file, key_file)))
        public_host, public_port = advertised(advertise, host)
        if register:
            # A wrong address shows now, and not after the model has loaded.
            (agent := find_agent(consul)).healthy(service_name(register))
        models = EnrichOptions(
            embedding_model=embedding_model,
            max_passages=max_passages,
            entity_model=entity_model,
            device=device,
            precision=precision,
        )
        check_settings(models)
        enricher = open_enricher(name, models)
        threads = threads or max(1, CPU_COUNT // processes)
        server = stack.enter_context(Server(enricher, host, port, tls, processes, threads))
        if not (is_loopback(host) or ca_file):
            show_notice(
                f"Warning: Anyone who can reach port {server.port} of this machine can use this "
                "service. --ca-file admits only your own clients."
            )
        server.load()
        public_port = public_port or server.port
        where = f"{'grpcs' if any(tls) else 'grpc'}://{joined(public_host, public_port)}"
        entry = None
        if register:
            entry = Registration(agent, register, public_host, public_port, tls)
            stack.enter_context(entry).await_passing()
            where += f" and consul://{register}"
        print(printable(f"Serving {name} at {where} (Ctrl-C stops it)"), flush=True)
        while True:
            time.sleep(_RENEWAL_SECONDS)
            if entry:
                entry.renew()


@app.command(cls=SectionedCommand)
def proto() -> None:
    """Print warcdex.proto, from which to build a service in any language."""
    from importlib.resources import files

    print(files("indexer.document").joinpath("warcdex.proto").read_text("utf-8"), end="")
