"""Kafka topics as input."""
