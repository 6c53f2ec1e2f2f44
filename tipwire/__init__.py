"""tipwire turns a stream of tweets into breaking stories. docs/python.md describes this API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tipwire.errors import TipwireError
    from tipwire.evaluation import evaluate
    from tipwire.events import StoryEvent
    from tipwire.ingest import read_posts
    from tipwire.posts import Deletion, Post
    from tipwire.runners.replay import DEMO, Replay, replay
    from tipwire.settings import Settings, load_settings

__all__ = [
    "DEMO", "Deletion", "Post", "Replay", "Settings", "StoryEvent", "TipwireError",
    "evaluate", "load_settings", "read_posts", "replay",
]  # fmt: skip

_MODULES = ("errors", "events", "posts", "settings", "ingest", "runners.replay", "evaluation")


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts without numba and spaCy."""
    for module in (import_module(f"tipwire.{module}") for module in _MODULES if name in __all__):
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module 'tipwire' has no attribute {name!r}")
