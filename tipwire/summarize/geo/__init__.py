"""Where a story happened, and where its authors are. docs/places.md describes the method."""

from tipwire.summarize.geo.authors import reach
from tipwire.summarize.geo.scene import locate

__all__ = ["locate", "reach"]
