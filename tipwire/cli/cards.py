"""Stories as people read them in a terminal."""

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from tipwire.cli.terminal import plain
from tipwire.events import StoryEvent

HEADLINE_LENGTH = 400


def card(event: StoryEvent) -> RenderableType:
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim")
    facts.add_column(overflow="fold")
    for label, fact in _facts(event).items():
        if fact:
            facts.add_row(label, Text(plain(fact)))
    title = Text.assemble(("BREAKING", "bold red"), f"  {event.at:%Y-%m-%d %H:%M:%S} UTC  ", (event.story_id, "dim"))
    return Panel(Group(Text(_headline(event), "bold"), facts), title=title, title_align="left", border_style="dim")


def line(event: StoryEvent) -> RenderableType:
    """What became of a story that already has a card."""
    change = f"merged into {event.merged_into}" if event.merged_into else event.type
    text = f"  {event.at:%H:%M}  {event.story_id} {change}, {counted(event.posts, 'post')}: {_headline(event)}"
    return Text(text, "dim", no_wrap=True, overflow="ellipsis")


def ranking(events: list[StoryEvent]) -> RenderableType:
    table = Table(box=None, header_style="dim", title="Largest stories", title_justify="left", title_style="bold")
    for heading in ("posts", "authors", "sources"):
        table.add_column(heading, justify="right")
    table.add_column("headline")
    for event in events:
        table.add_row(f"{event.posts:,}", f"{event.authors:,}", f"{event.sources:,}", Text(_headline(event)))
    return table


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def _headline(event: StoryEvent) -> str:
    text = plain(event.headline.text) if event.headline else "(deleted)"
    return text if len(text) <= HEADLINE_LENGTH else text[:HEADLINE_LENGTH] + "…"


def _facts(event: StoryEvent) -> dict[str, str]:
    headline, credibility = event.headline, event.credibility
    chance = (
        ""
        if credibility.fake_probability is None
        else f" (facts unchecked; wording alone: {credibility.fake_probability:.0%} fake)"
    )
    since = "%H:%M" if event.first_seen.date() == event.at.date() else "%d %b %H:%M"
    return {
        "by": " ".join(filter(None, (headline.user, headline.url))) if headline else "",
        "size": f"{counted(event.posts, 'post')}, {counted(event.authors, 'author')}, "
        f"{counted(event.sources, 'independent source')} since {event.first_seen:{since}}",
        "names": ", ".join(entity.name for entity in event.entities),
        "link": event.links[0].url if event.links else "",
        "trust": credibility.verdict + chance,
    }
