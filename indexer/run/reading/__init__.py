"""From a shard's records to the documents that a run takes."""
