"""Runs the stages on Kafka and Redis. docs/failures.md explains why nothing is lost or repeated."""
