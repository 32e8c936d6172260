"""How well texts answer a query, from a model that reads both at once."""

import math
from collections.abc import Sequence

from indexer.common.errors import SetupError
from indexer.enrich.models.devices import open_network
from indexer.enrich.models.families import most_tokens
from indexer.enrich.models.files import Model, find_model
from indexer.enrich.models.gpu.messages import BatchFailed, Unusable
from indexer.enrich.models.graph import Output
from indexer.enrich.models.tokenizer import Tokenizer
from indexer.enrich.placement import AUTO, FULL, Placement

_EXAMPLE = "cross-encoder/ms-marco-MiniLM-L6-v2"
# Some models take more, at a cost that grows with the square.
_MOST_TOKENS = 512
# Prose has under 6. Only a text of little but white space has more.
_MOST_CHARACTERS_A_TOKEN = 32


class CrossEncoder:
    """A loaded model. Thread-safe."""

    def __init__(self, name: str, threads: int, device: str = AUTO) -> None:
        self._model = model = find_model(name)
        _check_kind(model)
        model.fetch()
        self._tokenizer = Tokenizer(model)
        with model.reading("the tokenizer"):
            self._frame = self._tokenizer.pair_frame()
            stated = model.settings("tokenizer_config.json").get("model_max_length") or math.inf
            tokens = int(min(stated, most_tokens(model.settings("config.json")), _MOST_TOKENS))
        self.room = tokens - self._frame.length
        """The tokens of a query and a text together."""
        # In half precision, close scores would tie, and a ranking would depend on the machine.
        self._network = open_network(model, threads, Output.SCORES, Placement(device, FULL))
        with model.reading(model.weights):
            if self._network.width != 1:
                raise ValueError("its output is not one score")

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """Logits. A query may fill half of what the model reads, and each text the rest."""
        asked = self._ids(query, self.room // 2)
        pairs = [self._frame.around(asked, self._ids(one, self.room - len(asked))) for one in texts]
        try:
            rows = self._network.run([ids for ids, _ in pairs], [types for _, types in pairs])
        except (BatchFailed, Unusable) as error:
            raise SetupError(
                f"Reranking failed: {error.args[0].rstrip('.')}. With CUDA_VISIBLE_DEVICES "
                "empty, the CPU does the work."
            ) from None
        scores = [float(row.item()) for row in rows]
        with self._model.reading(self._model.weights):
            if not all(map(math.isfinite, scores)):
                raise ValueError("it gives scores that are no numbers")
        return scores

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.ids(text))

    def _ids(self, text: str, most: int) -> list[int]:
        return self._tokenizer.ids(text[: most * _MOST_CHARACTERS_A_TOKEN].strip())[:most]


def _check_kind(model: Model) -> None:
    with model.reading("config.json"):
        config = model.settings("config.json")
        kind = str((config.get("architectures") or ["model without a head"])[0])
        # transformers leaves out the labels where it has its usual two.
        labels = len(config.get("id2label") or ()) or config.get("num_labels", 2)
    if kind.endswith("ForSequenceClassification"):
        if labels == 1:
            return
        kind = f"classifier with {labels} labels"
    raise SetupError(
        f"The model {model.name} is a {kind}, which gives no score to a query and a text. "
        f"Give `rerank` a cross-encoder with one label, such as {_EXAMPLE}."
    )
