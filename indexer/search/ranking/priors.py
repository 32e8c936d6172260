"""Page rank and spam rank, as bounded factors of the text score."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from indexer.search.operators import Clause

_REACH = 0.1
"""The best page gains this share of its score by one signal, and the worst loses it."""
_STEPS = 50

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


@dataclass(frozen=True)
class Prior:
    """A field's values and their factors, with straight lines between them."""

    field: str
    values: tuple[float, ...]
    factors: tuple[float, ...]

    @classmethod
    def by_standing(cls, field: str, sample: Sequence[float], ends: Sequence[float]) -> Self | None:
        """Only the order of the values counts, so neither their scale nor an outlier matters.

        `ends` are the index's least and greatest. None if the values tell no pages apart.
        """
        ordered = sorted(sample)
        values = sorted({*ordered[:: max(len(ordered) // _STEPS, 1)], *ordered[-1:], *ends})
        if not ordered or len(values) < 2:
            return None
        # Equal values share the middle of their places.
        places = [bisect_left(ordered, one) + bisect_right(ordered, one) for one in values]
        return cls(field, tuple(values), tuple(_factor(one / 2 / len(ordered)) for one in places))


def _factor(standing: float) -> float:
    """The median page has 1, like a page without the signal."""
    return 1 + _REACH * (2 * standing - 1)


# A spam rank is a percentile already, and one of the whole web.
SPAM = Prior("spam_rank", (0.0, 100.0), (_factor(0), _factor(1)))


def script(priors: Sequence[Prior]) -> dict[str, Any]:
    """Gives the product of a page's factors."""
    return {"script": {"source": _SCRIPT, "params": {"priors": [vars(one) for one in priors]}}}


def with_priors(match: Clause, priors: Sequence[Prior]) -> Clause:
    return {"function_score": {"query": match, "script_score": script(priors)}} if priors else match
