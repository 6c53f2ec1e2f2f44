"""Watchlists, and the delivery of what they catch."""
