"""Tables of documents: CSV, TSV, JSON lines, Parquet, and our own exports."""
