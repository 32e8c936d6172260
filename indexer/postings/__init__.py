"""An inverted index that is only files. docs/guides/postings.md describes its use."""
