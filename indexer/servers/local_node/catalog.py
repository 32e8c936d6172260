"""The node's plugins, and the exact files that they are made of.

Maven Central lacks the official analysis plugins, but has the Lucene modules that do their work.
A class of ours in `java/` registers each module under the official names.
"""

from typing import NamedTuple

from indexer.servers.local_node.maven import Artifact


class Plugin(NamedTuple):
    name: str
    artifacts: tuple[Artifact, ...]
    """Jars, or the archive of a finished plugin."""
    classes: tuple[str, ...] = ()
    """Ours, with the plugin's own class first."""
    languages: str = ""
    """Those that it analyzes."""
    module: str = ""
    """The module of OpenSearch that it is built on, and takes the place of."""


GUARD = Plugin(
    "warcdex-guard", (), ("Guard", "HttpGate", "TransportGate", "Key"), module="transport-netty4"
)
FASTER = Plugin(
    "warcdex-faster", (), ("Faster", "Respelling", "NormsInMemory"), module="analysis-common"
)


# The archive lacks the native libraries, so only the Lucene engine works.
KNN = Plugin(
    "opensearch-knn",
    (
        Artifact(
            "org.opensearch.plugin:opensearch-knn:3.5.0.0",
            "99fdf3ac9ef95974e276298b83a58532bf21ba13bd5fd96a4b59465b7e613309",
            "zip",
        ),
    ),
)

DOWNLOADED = (
    Plugin(
        "analysis-icu",
        (
            Artifact(
                "org.apache.lucene:lucene-analysis-icu:10.3.2",
                "1c06fabb744beeca33dc42312667080b072bfb03b71aaebd519e17368296a71a",
            ),
            Artifact(
                "com.ibm.icu:icu4j:77.1",
                "b3640b9f416a4411fd33c59abbeea8fd57d024c23e1819bf9673220a97499fe3",
            ),
        ),
        ("Icu", "Parts"),
        languages="Lao, Khmer, Burmese",
    ),
    Plugin(
        "analysis-kuromoji",
        (
            Artifact(
                "org.apache.lucene:lucene-analysis-kuromoji:10.3.2",
                "d729a1d2066338f01f66ddeb94ff2173cdc8ba34b09af89dd82aed5714a594fc",
            ),
        ),
        ("Kuromoji", "Parts"),
        languages="Japanese",
    ),
    Plugin(
        "analysis-nori",
        (
            Artifact(
                "org.apache.lucene:lucene-analysis-nori:10.3.0",
                "34ba4d86d838fb8c3d65d58a58b6631a4502b7225272654a26237824316dd71c",
            ),
        ),
        ("Nori", "Parts"),
        languages="Korean",
    ),
    Plugin(
        "analysis-smartcn",
        (
            Artifact(
                "org.apache.lucene:lucene-analysis-smartcn:10.3.2",
                "28d4f4f1d31562b40a66473fd44df71d36a25f149124f1cf8fbd442a278ae1b5",
            ),
        ),
        ("Smartcn", "Parts"),
        languages="Chinese",
    ),
    Plugin(
        "analysis-stempel",
        (
            Artifact(
                "org.apache.lucene:lucene-analysis-stempel:10.3.0",
                "d0abf7d4c95a3bc29228eab8a9211c024694dfa340cf094c5fd38db9ff0a2518",
            ),
        ),
        ("Stempel", "Parts"),
        languages="Polish",
    ),
    Plugin(
        "analysis-ukrainian",
        (
            Artifact(
                "org.apache.lucene:lucene-analysis-morfologik:10.3.0",
                "2bfb28600f650eed1a75154ef64ef0187b34d4cc771ceb1d3139f6df6ae80b22",
            ),
            Artifact(
                "org.carrot2:morfologik-fsa:2.1.9",
                "1bfefce937df14cc94d32a98ce59c33f4d5b6c0eddbb436b6bfe27ff2120a23d",
            ),
            Artifact(
                "org.carrot2:morfologik-stemming:2.1.9",
                "6170895b2315b697f4da5630caf57c6c441f1cb419d89d1cb5326b0673293e8a",
            ),
            Artifact(
                "ua.net.nlp:morfologik-ukrainian-search:4.9.1",
                "463d9054b8d4cfacb9cd69566395826a6fe32fb6e7da91dbf79d37ddf7d56ba0",
            ),
        ),
        ("Ukrainian", "Parts"),
        languages="Ukrainian",
    ),
    KNN,
)
DOWNLOAD_MB = 42
