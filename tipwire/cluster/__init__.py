"""The cluster stage: groups posts into stories, and decides when a story is worth reporting."""

from tipwire.cluster.ledger import Ledger
from tipwire.cluster.stage import Cluster

__all__ = ["Cluster", "Ledger"]
