"""Where models are to run."""

import secrets
from dataclasses import dataclass, field

AUTO, CPU, GPU, TORCH_CPU = DEVICES = ("auto", "cpu", "gpu", "torch-cpu")
HALF, FULL = PRECISIONS = ("half", "full")


@dataclass(frozen=True)
class Placement:
    """Made on the driver. The workers of a host that have the same one share their cards."""

    device: str = AUTO
    precision: str = HALF
    seconds: float = 300
    """That a card may take for a batch."""
    run: str = field(default_factory=lambda: secrets.token_hex(8))
