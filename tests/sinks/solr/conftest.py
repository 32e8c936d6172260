from tests.solr import collection, solr

__all__ = ["collection", "solr"]
