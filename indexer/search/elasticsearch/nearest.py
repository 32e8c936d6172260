"""The pages whose vectors are nearest to a query's, on each kind of vector field."""

from collections.abc import Sequence

from indexer.search.elasticsearch.exchange import Request
from indexer.search.ranking.clauses import Clause
from indexer.servers.elasticsearch.vectors import EMBEDDING, PACKED, VectorType

# Both vectors have unit length. Like the servers' own scores, this one is never negative.
_SCRIPT = f"""
BytesRef stored = doc['{PACKED}'].value;
byte[] bytes = stored.bytes;
int at = stored.offset;
List query = params.vector;
double cosine = 0;
for (int i = 0; i < query.size(); i++) {{
    int bits = bytes[at] << 24 | (bytes[at + 1] & 255) << 16
        | (bytes[at + 2] & 255) << 8 | bytes[at + 3] & 255;
    cosine += Float.intBitsToFloat(bits) * (double) query.get(i);
    at += 4;
}}
return Math.max(0.0, (1 + cosine) / 2);
"""


def nearest_request(
    kind: VectorType, vector: Sequence[float], allowed: Clause, depth: int
) -> Request:
    wanted = {"k": depth, "filter": allowed}
    if kind is VectorType.OPENSEARCH:
        return {"size": depth, "query": {"knn": {EMBEDDING: {"vector": vector, **wanted}}}}
    if kind is VectorType.ELASTICSEARCH:
        wanted |= {"field": EMBEDDING, "query_vector": vector, "num_candidates": depth}
        return {"size": depth, "knn": wanted}
    scored = {"bool": {"filter": [allowed, {"exists": {"field": PACKED}}]}}
    script = {"source": _SCRIPT, "params": {"vector": vector}}
    return {"size": depth, "query": {"script_score": {"query": scored, "script": script}}}
