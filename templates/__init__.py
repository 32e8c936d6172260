"""The index template, shipped in the wheel as `indexer.templates`."""
