"""Runs the stages on Kafka and Redis. docs/how-it-works.md explains why nothing is lost or repeated."""
