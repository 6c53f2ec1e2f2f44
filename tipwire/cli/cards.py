"""Stories as people read them in a terminal."""

from datetime import datetime

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from tipwire.core.display import (
    FirstStory,
    counted,
    doubted_claim,
    factcheck_words,
    place_name,
    plain,
    shortened,
    toll_words,
)
from tipwire.core.events import Credibility, Development, Reach, Reason, Sentiment, StoryEvent

TEXT_LENGTH, FOLLOWED_LENGTH = 400, 140
REASONS, COUNTRIES = 4, 5
NOTABLE_VOTERS, NOTABLE_SHIFT = 20, 0.25


def turning_points(event: StoryEvent) -> tuple[object, ...]:
    """A story gets a new card when one of these changes."""
    return event.severity, event.credibility.verdict, event.toll.dead and event.toll.dead.count


def card(event: StoryEvent, follows: FirstStory | None = None) -> RenderableType:
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim")
    facts.add_column(overflow="fold")
    for label, fact in _facts(event, follows):
        if fact:
            facts.add_row(Text(label), Text(plain(fact)))
    title = Text.assemble(
        ("BREAKING", "bold red") if event.type == "opened" else ("UPDATE", "bold yellow"),
        f"  {event.at:%Y-%m-%d %H:%M:%S} UTC  ",
        (event.story_id, "dim"),
    )
    return Panel(Group(Text(headline(event), "bold"), facts), title=title, title_align="left", border_style="dim")


def line(event: StoryEvent) -> RenderableType:
    """What became of a story that already has a card."""
    change = f"merged into {event.merged_into}" if event.merged_into else event.type
    text = f"  {event.at:%H:%M}  {event.story_id} {change}, {counted(event.posts, 'post')}: {headline(event)}"
    return Text(text, "dim", no_wrap=True, overflow="ellipsis")


def ranking(stories: list[tuple[float, StoryEvent]]) -> RenderableType:
    """Each story comes with its highest rank."""
    table = Table(box=None, header_style="dim", title="Top stories", title_justify="left", title_style="bold")
    for heading in ("rank", "posts", "authors", "sources"):
        table.add_column(heading, justify="right")
    table.add_column("headline")
    for rank, event in stories:
        counts = [f"{count:,}" for count in (event.posts, event.authors, event.sources)]
        table.add_row(f"{rank:.1f}", *counts, Text(headline(event)))
    return table


def headline(event: StoryEvent) -> str:
    return _short(event.headline.text) if event.headline else "(deleted)"


def followed(first: FirstStory) -> str:
    return _short(first.text, FOLLOWED_LENGTH) + first.warning


def _short(text: str, length: int = TEXT_LENGTH) -> str:
    return shortened(plain(text), length)


def _facts(event: StoryEvent, follows: FirstStory | None) -> list[tuple[str, str]]:
    """Labelled lines. Those that are empty are left out."""
    best, claim = event.headline, doubted_claim(event)
    size = f"{counted(event.posts, 'post')}, {counted(event.authors, 'author')}, "
    return [
        ("by", " ".join(filter(None, (best.user, best.url))) if best else ""),
        ("follows", followed(follows) if follows else ""),
        ("beat", ", ".join(filter(None, (event.category, f"{event.severity} severity", f"rank {event.rank:g}")))),
        ("where", place_name(event.place) if event.place else ""),
        ("toll", toll_words(event.toll)),
        ("size", f"{size}{counted(event.sources, 'source')} since {_time(event.first_seen, event)}"),
        ("last post", _time(event.last_post_at, event) if event.last_post_at else ""),
        ("crowd", _reach(event.reach) if event.reach else ""),
        ("mood", _mood(event.sentiment) if event.sentiment else ""),
        ("names", ", ".join(entity.name for entity in event.entities)),
        ("link", event.links[0].url if event.links else ""),
        *((step.kind, _development(step)) for step in event.developments if step.kind == "denial"),
        ("claim", _short(claim.text) if claim else ""),
        ("trust", _trust(event.credibility)),
        *(("", reason.text) for reason in _evidence(event.credibility)),
        *(("checked", factcheck_words(lead)) for lead in event.credibility.factchecks[:1]),
        *((plain(name), _short(str(value))) for name, value in (event.extra or {}).items()),
    ]


def _time(time: datetime, event: StoryEvent) -> str:
    return f"{time:%H:%M}" if time.date() == event.at.date() else f"{time:%d %b %H:%M}"


def _reach(reach: Reach) -> str:
    return (
        f"{reach.scale}: {counted(reach.located, 'located author')} in {', '.join(list(reach.countries)[:COUNTRIES])}"
    )


def _mood(mood: Sentiment) -> str:
    shares = f"{mood.positive:.0%} positive, {mood.neutral:.0%} neutral, {mood.negative:.0%} negative of {mood.voters}"
    if mood.voters < NOTABLE_VOTERS or not mood.shift or abs(mood.shift) < NOTABLE_SHIFT:
        return shares
    return f"{shares}, {'brightening' if mood.shift > 0 else 'souring'}"


def _development(step: Development) -> str:
    return f"{step.post.created_at:%H:%M} {_short(step.post.text)}"


def _evidence(credibility: Credibility) -> list[Reason]:
    """What a reader can check. The built-in reader of wording is too weak for a card."""
    return [reason for reason in credibility.reasons if reason.kind != "wording"][:REASONS]


def _trust(credibility: Credibility) -> str:
    chances = {"fake": credibility.fake_probability, "rumour": credibility.rumour_probability}
    known = ", ".join(f"{name} {chance:.0%}" for name, chance in chances.items() if chance is not None)
    return f"{credibility.verdict} ({known}; facts unchecked)" if known else credibility.verdict
