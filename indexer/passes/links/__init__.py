"""The link graph: PageRank and anchor texts, written as side files."""
