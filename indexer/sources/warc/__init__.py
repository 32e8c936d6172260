"""WARC and ARC files, and the HTTP responses in them."""
