"""The parts that turn features into a score."""
