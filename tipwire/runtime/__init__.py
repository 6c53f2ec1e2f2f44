"""The ways to run the stages."""
