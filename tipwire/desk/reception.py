"""The state of the source, as the page's top bar tells it."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, to_builtins

from tipwire.cells import counted


class Signal(Struct):
    tone: str
    label: str
    detail: str = ""
    troubles: list[str] = []  # each deserves a banner


def signal(status: object) -> Signal:
    """A desk that reads no source itself counts no posts, and may have no status at all."""
    state = found if isinstance(found := to_builtins(status), dict) else {}
    heard = _of_source(state)
    heard.troubles += [
        f"Alerts of watchlist {target['watchlist']} are not reaching {target['target']}: {target['cause']}"
        for target in state.get("alerts", ())
        if target["cause"]
    ]
    return heard


def _of_source(state: dict[str, Any]) -> Signal:
    if "connected" not in state:
        return Signal("good", "Connected")
    source, cause = state.get("source") or "The source", state.get("cause")
    detail = " · ".join([source, *_counts(state)])
    if state["connected"]:
        return Signal("good", "Live" if "posts" in state else "Connected", detail)
    if not cause:
        return Signal("medium", "Connecting", detail)
    return Signal("doubtful", "Not receiving", detail, [f"Stories may be late or missing. {source}: {cause}"])


def _counts(state: dict[str, int]) -> Iterator[str]:
    if "posts" in state:
        yield f"{counted(state['posts'], 'post')} read"
    if gaps := state.get("gaps"):
        yield counted(gaps, "gap")
    if missed := state.get("missed"):
        yield f"{missed:,} missed"
