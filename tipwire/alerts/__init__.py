"""Watchlists, and the delivery of the stories that match them. docs/how-to/alerts.md describes both."""

from tipwire.alerts.config import load_watchlists
from tipwire.alerts.delivery import Deliveries, TargetStatus, delivering
from tipwire.alerts.notices import Notice, Preview
from tipwire.alerts.watchlist import Watchlist

__all__ = ["Deliveries", "Notice", "Preview", "TargetStatus", "Watchlist", "delivering", "load_watchlists"]
