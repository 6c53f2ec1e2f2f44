"""tipwire turns a stream of tweets into breaking stories. docs/python.md describes this API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tipwire.alerts import load_watchlists as load_watchlists
    from tipwire.daemons.deployment import Deployment as Deployment
    from tipwire.daemons.produce import produce as produce
    from tipwire.daemons.reader import stories as stories
    from tipwire.daemons.serve import serve as serve
    from tipwire.daemons.stages import run as run
    from tipwire.daemons.status import status as status
    from tipwire.errors import TipwireError as TipwireError
    from tipwire.evaluation import evaluate as evaluate
    from tipwire.events import StoryEvent as StoryEvent
    from tipwire.fakenews.checking import check as check
    from tipwire.fakenews.checking import load_model as load_model
    from tipwire.fakenews.finding import Check as Check
    from tipwire.fakenews.labelled import Labelled as Labelled
    from tipwire.ingest import read_posts as read_posts
    from tipwire.posts import Deletion as Deletion
    from tipwire.posts import Post as Post
    from tipwire.posts import Purge as Purge
    from tipwire.runners.desk import Desk as Desk
    from tipwire.runners.replay import DEMO as DEMO
    from tipwire.runners.replay import Replay as Replay
    from tipwire.runners.replay import replay as replay
    from tipwire.runners.watch import Watch as Watch
    from tipwire.settings import Settings as Settings
    from tipwire.settings import load_settings as load_settings
    from tipwire.training import list_models as list_models
    from tipwire.training.text_models import evaluate_model as evaluate_model
    from tipwire.training.text_models import train_model as train_model

_EXPORTS = {
    "alerts": ["load_watchlists"],
    "daemons.deployment": ["Deployment"],
    "daemons.produce": ["produce"],
    "daemons.reader": ["stories"],
    "daemons.serve": ["serve"],
    "daemons.stages": ["run"],
    "daemons.status": ["status"],
    "errors": ["TipwireError"],
    "evaluation": ["evaluate"],
    "events": ["StoryEvent"],
    "fakenews.checking": ["check", "load_model"],
    "fakenews.finding": ["Check"],
    "fakenews.labelled": ["Labelled"],
    "ingest": ["read_posts"],
    "posts": ["Deletion", "Post", "Purge"],
    "runners.desk": ["Desk"],
    "runners.replay": ["DEMO", "Replay", "replay"],
    "runners.watch": ["Watch"],
    "settings": ["Settings", "load_settings"],
    "training": ["list_models"],
    "training.text_models": ["evaluate_model", "train_model"],
}
__all__ = [name for names in _EXPORTS.values() for name in names]


def __getattr__(name: str) -> Any:
    """Import on first use, so that each command loads only the libraries it needs."""
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"tipwire.{module}"), name)
    raise AttributeError(f"module 'tipwire' has no attribute {name!r}")
