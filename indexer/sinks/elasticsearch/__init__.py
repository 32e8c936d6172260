"""An index on Elasticsearch or OpenSearch as a destination."""
