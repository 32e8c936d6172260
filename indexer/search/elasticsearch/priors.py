"""The priors as a script of Elasticsearch and OpenSearch."""

from collections.abc import Sequence
from typing import Any

from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.priors import Prior

_SCRIPT = """
double factor = 1;
for (def prior : params.priors) {
    def stored = doc[prior.field];
    if (stored.size() == 0) { continue; }
    double value = stored.value;
    List values = prior['values'];
    List factors = prior['factors'];
    int low = 0;
    int high = values.size() - 1;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if ((double) values[middle] <= value) { low = middle; } else { high = middle; }
    }
    double start = values[low];
    double end = values[high];
    double way = Math.max(0.0, Math.min(1.0, (value - start) / (end - start)));
    factor *= (1 - way) * (double) factors[low] + way * (double) factors[high];
}
return factor;
"""


def script(priors: Sequence[Prior]) -> dict[str, Any]:
    """Gives the product of a page's factors."""
    return {"script": {"source": _SCRIPT, "params": {"priors": [vars(one) for one in priors]}}}


def with_priors(match: Clause, priors: Sequence[Prior]) -> Clause:
    return {"function_score": {"query": match, "script_score": script(priors)}} if priors else match
