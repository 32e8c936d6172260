"""All that calls PyTorch and transformers. Only a card's process imports it."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from indexer.enrich.models.batching import Batch
from indexer.enrich.models.gpu.messages import Copy, Unusable
from indexer.enrich.models.graph import Output
from indexer.enrich.models.pooling import Pooling
from indexer.enrich.models.weights import Floats

_HEADS = {
    Output.LABELS: "AutoModelForTokenClassification",
    Output.SCORES: "AutoModelForSequenceClassification",
}
# CUDA's libraries allocate past PyTorch, and their errors have no class of their own.
_NO_MEMORY = ("out of memory", "_ALLOC_FAILED", "can't allocate memory")


def count_cards() -> int:
    if not torch.cuda.is_available():
        raise Unusable(
            f"PyTorch {torch.__version__} finds no GPU. Check that it is a build for the "
            "machine's driver, and what CUDA_VISIBLE_DEVICES says."
        )
    return int(torch.cuda.device_count())


class Module:
    """Raises MemoryError when its card is full."""

    def __init__(self, copy: Copy) -> None:
        torch.set_num_threads(copy.threads)
        # PyTorch prefers it on newer cards. It compiles anew for each shape, and ours all differ.
        torch.backends.cuda.enable_cudnn_sdp(False)
        kind = getattr(transformers, _HEADS.get(copy.output, "AutoModel"))
        model, report = kind.from_pretrained(
            copy.model.folder,
            dtype=torch.float16 if copy.half else torch.float32,
            local_files_only=True,
            output_loading_info=True,
            trust_remote_code=False,
            use_safetensors=True,
        )
        # It would fill them with random numbers. Embeddings do not use BERT's pooler.
        if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
            raise ValueError(f"{min(missing)} is missing")
        self._has_types = getattr(model.config, "type_vocab_size", 0) > 1
        with _memory_errors():
            if copy.card is None:
                self._device, self.place = "cpu", "the CPU with PyTorch"
            else:
                torch.cuda.set_device(copy.card)  # Or the first card would get a context too.
                self._device = f"cuda:{copy.card}"
                self.place = f"GPU {copy.card} ({torch.cuda.get_device_name(copy.card)})"
            self._model = model.eval().to(self._device)

    def run(self, batch: Batch, pooling: Pooling | None) -> Floats:
        with _memory_errors(), torch.inference_mode():
            rows: Floats = self._output(batch, pooling).cpu().numpy()
        return rows

    def _output(self, batch: Batch, pooling: Pooling | None) -> Any:
        arrays = {"input_ids": batch.ids, "attention_mask": batch.mask}
        if self._has_types:
            arrays["token_type_ids"] = batch.types
        inputs = {name: torch.from_numpy(each).to(self._device) for name, each in arrays.items()}
        output = self._model(**inputs)[0].float()
        # On the card, so that one row for each text comes back, and not one for each token.
        return pooling.of(output, batch.lengths, torch) if pooling else output


@contextmanager
def _memory_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not any(sign in str(error) for sign in _NO_MEMORY):
            raise
        traceback.clear_frames(error.__traceback__)  # They hold the batch's tensors.
        torch.cuda.empty_cache()
        raise MemoryError from None
