"""An inverted index that is only files. docs/postings.md describes its use and its format."""
