"""The classify stage: says how likely a story is to be false."""

from tipwire.classify.stage import Classify

__all__ = ["Classify"]
