"""How the templates put a story's values into words."""

import re
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from tipwire.cells import plain
from tipwire.events import Excerpt, Sentiment, StoryEvent
from tipwire.stores.citations import excerpts

# The tones are CSS classes. No verdict is green, because none confirms a story.
VERDICT_TONES = {
    "likely false": "bad",
    "disputed": "doubtful",
    "suspicious spread": "doubtful",
    "widely reported, not verified": "reported",
}
DEVELOPMENTS = {
    "first": ("First report", "low"),
    "toll": ("New toll", "critical"),
    "denial": ("Denial", "high"),
    "name": ("New name", "low"),
    "detail": ("New detail", "low"),
}
LEANING = 0.2  # the lead that one feeling needs over the other to name the mood
HANDLE_LENGTH, ADDRESS_LENGTH = 40, 48

_LINK = re.compile(r"https?://\S+")
_REPOST = re.compile(r"^RT @\w+:? ")


def headline(event: StoryEvent, length: int = 1000) -> str:
    """Its links and "RT @name:" are left out, unless nothing else is there."""
    if not event.headline:
        return "Its posts have been deleted"
    text = " ".join(event.headline.text.split())
    return shortened(without_links(_REPOST.sub("", text)) or text or "(no text)", length)


def without_links(text: str) -> str:
    return " ".join(_LINK.sub("", text).split())


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rstrip() + "…"


def handle(user: str) -> str:
    """Bluesky names many authors only by a DID."""
    user = plain(user)
    if user.startswith("did:plc:"):
        return f"{user[:14]}…{user[-4:]}" if len(user) > 20 else user
    return shortened("@" + user.removeprefix("did:web:").removeprefix("@"), HANDLE_LENGTH)


def address(url: str) -> str:
    """Without what comes before an "@", which would pass for the host."""
    parts = urlsplit(url.replace("\\", "/"))
    shown = (parts.hostname or "").removeprefix("www.") + shortened(parts.path.rstrip("/"), ADDRESS_LENGTH)
    return plain(shown)


def moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M %Z}"


def age(time: datetime, now: datetime | None) -> str:
    """A date, if it is two days old or there is no present to count from."""
    if now is None or now - time >= timedelta(days=2):
        return moment(time)
    minutes = (now - time) // timedelta(minutes=1)
    return "just now" if minutes < 1 else f"{minutes} min ago" if minutes < 60 else f"{minutes // 60} h ago"


def figure(number: int) -> str:
    return f"{number:,}"


def percent(share: float) -> str:
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def mood(crowd: Sentiment) -> str:
    if crowd.neutral > 0.5:
        return "Neutral"
    lead = crowd.positive - crowd.negative
    return "Mixed" if abs(lead) < LEANING else "Positive" if lead > 0 else "Negative"


def tone(verdict: str) -> str:
    return VERDICT_TONES.get(verdict, "unknown")


def doubt(event: StoryEvent) -> str:
    """Its verdict, if that speaks against it."""
    verdict = event.credibility.verdict
    return verdict if tone(verdict) in ("bad", "doubtful") else ""


def cited(event: StoryEvent, post_ids: list[str]) -> list[Excerpt]:
    """Those of the posts that the event quotes. Of the rest it has only the ids."""
    quoted = {excerpt.post_id: excerpt for excerpt in excerpts(event)}
    return [quoted[post_id] for post_id in post_ids if post_id in quoted]
