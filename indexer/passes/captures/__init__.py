"""The capture list of each shard, and the way from revisits to their originals."""
