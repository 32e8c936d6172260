"""Tables of documents: CSV, TSV, JSON lines and Parquet."""
