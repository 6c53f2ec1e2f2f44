"""The summarize stage: picks the posts and links that stand for a story."""

from tipwire.summarize.stage import Summarize

__all__ = ["Summarize"]
