"""Two cards in PyTorch's place, for the faults that a CPU cannot show.

ONNX Runtime computes their rows. A text with the word X crashes the process, Y stalls it, Z spoils
it for all further work, and W waits until the pipe `gate` in the folder CARDS is opened.
"""

import os
import signal
import sys
from pathlib import Path
from types import SimpleNamespace


def note(event):
    with Path(os.environ["CARDS"], "events").open("a") as file:
        file.write(f"{event}\n")


class Module:
    is_spoilt = False

    def __init__(self, copy):
        from indexer.enrich.models.network import Network

        note(f"load {copy.card} {os.getpid()}")
        self.place = f"GPU {copy.card}"
        self._network = Network(copy.model, 1, copy.output)
        self._words = (copy.model.folder / "vocab.txt").read_text().split()

    def run(self, batch, pooling):
        import numpy as np

        if batch.ids.size > int(os.environ.get("CARD_TOKENS", 10**9)):
            raise MemoryError
        words = {self._words[number] for number in batch.ids.flat}
        if "X" in words:
            os.kill(os.getpid(), signal.SIGKILL)
        if "Y" in words:
            signal.pause()
        if "W" in words:
            Path(os.environ["CARDS"], "gate").read_bytes()
        if "Z" in words or self.is_spoilt:
            self.is_spoilt = True
            raise RuntimeError("CUDA error: device-side assert triggered")
        rows = self._network.run(_ids(batch), (), pooling)
        if rows[0].ndim == 2:
            rows = [np.pad(each, [(0, batch.ids.shape[1] - len(each)), (0, 0)]) for each in rows]
        return np.array(rows)


def _ids(batch):
    return [ids[:length] for ids, length in zip(batch.ids, batch.lengths, strict=True)]


sys.modules["indexer.enrich.models.gpu.pytorch"] = SimpleNamespace(
    Module=Module, count_cards=lambda: 2
)
