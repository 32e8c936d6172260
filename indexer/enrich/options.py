"""The enrichers of a run."""

from dataclasses import dataclass

from indexer.common.settings import OnePath, Texts, setting
from indexer.document.vectors import MOST_PASSAGES
from indexer.enrich.placement import AUTO, DEVICES, HALF, PRECISIONS, Placement

USUAL_PASSAGES = 64
_PLACES = "on the Hugging Face hub or in a folder"


@dataclass(frozen=True, kw_only=True)
class EnrichOptions:
    SECTION = "Enrichers"

    enrich: Texts = setting(
        (),
        "NAME",
        "embedding, entities, module:function, grpc://host:port, consul://name, or a pipeline of "
        "warcdex.toml. They run in order.",
        shapes=True,
    )
    embedding_model: str | None = setting(
        None, "NAME", f"A sentence-transformers model, {_PLACES}."
    )
    max_passages: int | None = setting(
        None,
        "N",
        "The most passages of a page that get a vector. With 0, only its opening has one.",
        least=0,
        most=MOST_PASSAGES,
        usual=str(USUAL_PASSAGES),
        kept=True,
    )
    entity_model: str | None = setting(None, "NAME", f"A named-entity model, {_PLACES}.")
    device: str = setting(
        AUTO,
        "NAME",
        "Where models run: cpu, gpu, or auto for a GPU if there is one. torch-cpu tries the "
        "GPU's code on the CPU.",
        choices=DEVICES,
    )
    precision: str = setting(
        HALF, "NAME", "On a GPU: half (16 bits) or full (32).", choices=PRECISIONS, kept=True
    )
    enrich_cache: OnePath | None = setting(
        None, "DIR", "Keep the enrichers' answers for later runs.", kept=True
    )
    enrich_timeout: float = setting(
        300, "TIME", "How long an enricher may take for a batch.", usual="5m", positive=True
    )
    enrich_retries: int | None = setting(None, "N", "Retries in a row for a service.", least=0)
    enrich_ca_file: OnePath | None = setting(
        None, "FILE", "The services' CA. Turns TLS on.", kept=True
    )
    enrich_cert_file: OnePath | None = setting(
        None, "FILE", "The client's certificate, for mutual TLS.", kept=True
    )
    enrich_key_file: OnePath | None = setting(None, "FILE", "Its key.", kept=True)
    consul: str | None = setting(None, "URL", "Consul's agent. Or set CONSUL_HTTP_ADDR.")

    def new_placement(self) -> Placement:
        return Placement(self.device, self.precision, self.enrich_timeout)
