"""The examples in each command's help, with the usual case first."""

EXAMPLES = {
    "index": (
        "warcdex index crawl/",
        "warcdex index crawl/ --es node1,node2 --index crawl --spamranks spam.gz",
        "warcdex index /corpus --es node1 --scheduler tcp://head:8786",
    ),
    "export": (
        "warcdex export crawl/ --to documents/",
        "warcdex export crawl/ --to german/ --format parquet --languages de",
        "warcdex export crawl/ --to corpus/ --text-format markdown --drop-near-duplicates",
    ),
    "search": (
        "warcdex search 'hard disk'",
        "warcdex search 'backup site:example.org' --es node1 --index crawl --json",
        "warcdex search --topics topics.tsv --qrels qrels.txt --run run.txt",
    ),
    "serve": (
        "warcdex serve --archives crawl/",
        "warcdex serve --es node1 --index crawl --port 8080",
    ),
    "captures": ("warcdex captures example.org/about --index crawl",),
    "get": (
        "warcdex get example.org/about --index crawl --at 2024",
        "warcdex get example.org/about --format warc --output about.warc.gz --archives /mnt/crawl",
    ),
    "report": ("warcdex report", "warcdex report --es node1 --index crawl --top 100 --json"),
    "inspect": ("warcdex inspect crawl/",),
    "links": ("warcdex links crawl/ --to signals/",),
    "prepare": ("warcdex prepare crawl/ --es node1 --index crawl --spamranks spam.gz",),
    "status": (
        "warcdex status",
        "warcdex status runs/crawl",
        "warcdex status --es node1 --index crawl --verify",
    ),
    "retry": ("warcdex retry --index crawl", "warcdex retry runs/crawl"),
    "finalize": ("warcdex finalize runs/crawl --replicas 1 --alias live",),
    "migrate": (
        "warcdex migrate --index crawl",
        "warcdex migrate --es node1 --index crawl --abandon",
    ),
    "remove": (
        "warcdex remove --url https://example.org/page --index crawl --dry-run",
        "warcdex remove --host example.org --index crawl --reason 'Request 41'",
        "warcdex remove --list --index crawl",
    ),
    "postings build": ("warcdex postings build crawl/ --to index/",),
    "postings search": (
        "warcdex postings search index/ 'disk AND format'",
        "warcdex postings search index/ --topics topics.tsv --qrels qrels.txt",
    ),
    "postings dump": ("warcdex postings dump index/ disk",),
    "enricher serve": ("warcdex enricher serve embedding --port 50051",),
    "enricher proto": ("warcdex enricher proto > warcdex.proto",),
    "template install": ("warcdex template install --es node1 --index 'crawl-*'",),
    "template show": ("warcdex template show > template.json",),
    "node start": ("warcdex node start", "warcdex node start --heap 2g"),
    "node stop": ("warcdex node stop",),
    "node status": ("warcdex node status",),
    "wikipedia download": ("warcdex wikipedia download simplewiki --to dumps/",),
}
