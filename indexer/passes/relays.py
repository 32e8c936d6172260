"""Plans how many files reach many receivers, so that no task reads more than a few.

A relay merges a batch of neighbouring files for a share of the receivers. There are as many shares
as files in a batch, so its output is about as large as one of its inputs.
"""

import math
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from indexer.common.parts import in_parts
from indexer.common.storage import fingerprint


class Relay(NamedTuple):
    inputs: list[Path]
    receivers: range
    output: Path


def plan_relays(
    files: list[Path], receivers: int, most: int, folder: Path
) -> tuple[list[list[Relay]], list[list[Path]]]:
    """The rounds of relays, and for each receiver the files, up to `most`, that it then reads."""
    rounds: list[list[Relay]] = []
    shares = [(range(receivers), files)]
    while (count := len(shares[0][1])) > most:
        batch = min(most, math.ceil(math.sqrt(count)))
        former, shares = shares, []
        rounds.append([])
        for wide, inputs in former:
            for narrow in divided(wide, batch):
                relays = [_relay(some, narrow, folder) for some in in_parts(inputs, batch)]
                rounds[-1] += relays
                shares.append((narrow, [each.output for each in relays]))
    return rounds, [inputs for share, inputs in shares for _ in share]


def divided(numbers: range, parts: int) -> list[range]:
    """Evenly, into at most so many."""
    parts = min(parts, len(numbers))
    bounds = (len(numbers) * part // parts for part in range(parts + 1))
    return [numbers[start:stop] for start, stop in pairwise(bounds)]


def _relay(inputs: list[Path], receivers: range, folder: Path) -> Relay:
    name = fingerprint(list(map(str, inputs)), receivers.start, receivers.stop)
    return Relay(inputs, receivers, folder / f"relayed-{name}")
