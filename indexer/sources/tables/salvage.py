"""What can be decoded of a file that may be damaged."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from indexer.common.streams import Joined
from indexer.document.capture import Origin
from indexer.document.tally import Damage, Tally
from indexer.sources.compression.codecs import codec_at_start
from indexer.sources.compression.members import Gap, chunks_at

# An export is one member, so there is no place at which to go on.
_NOWHERE = re.compile(rb"(?!)")


def up_to_damage(file: BinaryIO, name: str, tally: Tally) -> io.RawIOBase:
    """The decoded bytes. They end where the file is damaged, which the tally is told."""

    def pieces() -> Iterator[bytes]:
        position = 0
        for chunk in chunks_at(file, 0, codec_at_start(file), _NOWHERE):
            if isinstance(chunk, Gap):
                tally.damage.append(Damage(Origin(name, 0, position), chunk.reason))
            elif chunk.data:
                position += len(chunk.data)
                yield chunk.data

    return Joined(pieces())
