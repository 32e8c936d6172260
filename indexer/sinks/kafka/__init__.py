"""A Kafka topic as a destination."""
