"""Every recipe on its real corpus. Each page here lists its ROWS; `python -m benchmarks.fakenews` runs them."""

from benchmarks.fakenews.row import Row

__all__ = ["Row"]
