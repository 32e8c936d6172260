"""What every stage shares: shards, captures, documents, counts and errors."""
