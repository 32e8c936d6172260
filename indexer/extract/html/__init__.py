"""From a page's bytes to its tree, its metadata and its blocks of text."""
