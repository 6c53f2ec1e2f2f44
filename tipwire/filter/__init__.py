"""The filter stage: reads each post once, and marks it as news, a reaction or dropped."""

from tipwire.filter.stage import Filter

__all__ = ["Filter"]
