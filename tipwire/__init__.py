"""tipwire turns a stream of tweets into breaking stories. docs/reference/python.md describes this API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tipwire.alerts import load_watchlists as load_watchlists
    from tipwire.core.errors import TipwireError as TipwireError
    from tipwire.core.events import StoryEvent as StoryEvent
    from tipwire.core.posts import Deletion as Deletion
    from tipwire.core.posts import Post as Post
    from tipwire.core.posts import Purge as Purge
    from tipwire.core.settings import Settings as Settings
    from tipwire.core.settings import load_settings as load_settings
    from tipwire.core.story_posts import RemovedPost as RemovedPost
    from tipwire.core.story_posts import StoryPost as StoryPost
    from tipwire.fakenews import Check as Check
    from tipwire.fakenews.checking import load_model as load_model
    from tipwire.fakenews.labelled import Labelled as Labelled
    from tipwire.ingest import read_posts as read_posts
    from tipwire.ingest.sources.base import Sink as Sink
    from tipwire.ingest.sources.base import Source as Source
    from tipwire.runtime.check import check as check
    from tipwire.runtime.desk import Desk as Desk
    from tipwire.runtime.kafka.deployment import Deployment as Deployment
    from tipwire.runtime.kafka.produce import produce as produce
    from tipwire.runtime.kafka.reader import status as status
    from tipwire.runtime.kafka.reader import stories as stories
    from tipwire.runtime.kafka.reader import story_posts as story_posts
    from tipwire.runtime.kafka.serve import serve as serve
    from tipwire.runtime.kafka.worker import run as run
    from tipwire.runtime.replay import DEMO as DEMO
    from tipwire.runtime.replay import Replay as Replay
    from tipwire.runtime.replay import replay as replay
    from tipwire.runtime.steps import DROP as DROP
    from tipwire.runtime.watch import Watch as Watch
    from tipwire.training import list_models as list_models
    from tipwire.training.adaptation import train_filter as train_filter
    from tipwire.training.evaluation import Evaluation as Evaluation
    from tipwire.training.evaluation import evaluate as evaluate
    from tipwire.training.text_models import evaluate_model as evaluate_model
    from tipwire.training.text_models import train_model as train_model
    from tipwire.training.tuning import tune as tune

_EXPORTS = {
    "alerts": ["load_watchlists"],
    "core.errors": ["TipwireError"],
    "core.events": ["StoryEvent"],
    "core.posts": ["Deletion", "Post", "Purge"],
    "core.settings": ["Settings", "load_settings"],
    "core.story_posts": ["RemovedPost", "StoryPost"],
    "fakenews": ["Check"],
    "fakenews.checking": ["load_model"],
    "fakenews.labelled": ["Labelled"],
    "ingest": ["read_posts"],
    "ingest.sources.base": ["Sink", "Source"],
    "runtime.check": ["check"],
    "runtime.desk": ["Desk"],
    "runtime.kafka.deployment": ["Deployment"],
    "runtime.kafka.produce": ["produce"],
    "runtime.kafka.reader": ["stories", "story_posts", "status"],
    "runtime.kafka.serve": ["serve"],
    "runtime.kafka.worker": ["run"],
    "runtime.replay": ["DEMO", "Replay", "replay"],
    "runtime.steps": ["DROP"],
    "runtime.watch": ["Watch"],
    "training": ["list_models"],
    "training.adaptation": ["train_filter"],
    "training.evaluation": ["Evaluation", "evaluate"],
    "training.text_models": ["evaluate_model", "train_model"],
    "training.tuning": ["tune"],
}
__all__ = [name for names in _EXPORTS.values() for name in names]


def __getattr__(name: str) -> Any:
    """Import on first use, so that each command loads only the libraries it needs."""
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"tipwire.{module}"), name)
    raise AttributeError(f"module 'tipwire' has no attribute {name!r}")
