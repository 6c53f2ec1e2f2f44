"""The state of the source, as the page's top bar tells it."""

from msgspec import Struct, to_builtins

from tipwire.desk.wording import counted


class Signal(Struct):
    tone: str
    label: str
    detail: str = ""
    trouble: str = ""  # what deserves a banner


def signal(status: object) -> Signal:
    """A desk that reads no source itself has no `connected` in its status, or no status."""
    state = to_builtins(status)
    if not isinstance(state, dict) or "connected" not in state:
        return Signal("good", "Connected")
    source, cause = state.get("source") or "The source", state.get("cause")
    detail = " · ".join([source, f"{counted(state.get('posts') or 0, 'post')} read", *_losses(state)])
    if state["connected"]:
        return Signal("good", "Live", detail)
    if not cause:
        return Signal("medium", "Connecting", detail)
    return Signal("doubtful", "Not receiving", detail, f"No posts are arriving from {source}: {cause}")


def _losses(state: dict[str, int]) -> list[str]:
    gaps, missed = state.get("gaps"), state.get("missed")
    return [*([counted(gaps, "gap")] if gaps else []), *([f"{missed:,} missed"] if missed else [])]
