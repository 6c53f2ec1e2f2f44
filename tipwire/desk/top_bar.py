"""Puts what the runner says of its source and its alerts into words, for the top bar and the banners."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, to_builtins

from tipwire.core.display import counted


class Signal(Struct):
    """The state of the source, as the top bar shows it."""

    tone: str
    label: str
    detail: str = ""
    troubles: list[str] = []  # each deserves a banner
    ended: bool = False  # there is no present, so times are given as dates
    fictional: bool = False


def signal(status: object) -> Signal:
    """A desk that reads no source itself counts no posts, and may have no status at all."""
    state = to_builtins(status)
    if not isinstance(state, dict):
        state = {}
    shown = _of_replay(state) if "replay" in state else _of_source(state)
    targets = state.get("alerts", ())
    if watchlists := list(dict.fromkeys(target["watchlist"] for target in targets)):
        watching = f"{'Watchlist' if len(watchlists) == 1 else 'Watchlists'} on: {', '.join(watchlists)}"
        shown.detail = " · ".join(filter(None, [shown.detail, watching]))
    shown.troubles += [
        f"Alerts of watchlist {target['watchlist']} are not reaching {target['target']}: {target['cause']}"
        for target in targets
        if target["cause"]
    ]
    return shown


def _of_replay(state: dict[str, Any]) -> Signal:
    ended = state["replay"] == "ended"
    tone, label = ("unknown", "Replay ended") if ended else ("low", "Replaying")
    return Signal(tone, label, state["source"], ended=ended, fictional=bool(state.get("fictional")))


def _of_source(state: dict[str, Any]) -> Signal:
    if "connected" not in state:
        return Signal("good", "Connected")
    source = state.get("source") or "The source"
    cause = state.get("cause")
    detail = " · ".join([source, *_counts(state)])
    if state.get("compiling") and not cause:
        return Signal("medium", "Preparing", f"Compiling, on the first run only · {detail}")
    if state["connected"]:
        troubles = [f"Stories may be missing. {state['limit']}"] if state.get("limit") else []
        return Signal("good", "Live" if "posts" in state else "Connected", detail, troubles)
    if not cause:
        return Signal("medium", "Connecting", detail)
    return Signal("doubtful", "Not receiving", detail, [f"Stories may be late or missing. {source}: {cause}"])


def _counts(state: dict[str, int]) -> Iterator[str]:
    if "posts" in state:
        yield f"{counted(state['posts'] + state.get('waiting', 0), 'post')} read"
    if gaps := state.get("gaps"):
        yield counted(gaps, "gap")
    if missed := state.get("missed"):
        yield f"{missed:,} missed"
