"""A collection on Solr as a destination."""
