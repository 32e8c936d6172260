import random

from indexer.sources.remote import Access, list_remote, open_remote

MB = 2**20


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def shard_of(url):
    ((shard, named),) = list_remote(url)
    assert named
    return shard


def read_all(shard, **access):
    """As the archive readers do: a few looks at the start, then forward in small steps."""
    with open_remote(shard, Access(**access)) as file:
        for count in (4, 2**16):
            file.read(count)
            file.seek(0)
        return b"".join(iter(lambda: file.read(2**16), b""))
