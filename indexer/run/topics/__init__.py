"""Runs that read Kafka topics."""
