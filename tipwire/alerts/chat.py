"""Chat and mail, through apprise."""

import re
from urllib.parse import quote

from apprise import Apprise, AppriseAsset, NotifyFormat

from tipwire.alerts.notices import Notice
from tipwire.alerts.outbox import Letter
from tipwire.alerts.sender import Sender, SendError, overheard
from tipwire.alerts.targets import Target, expanded
from tipwire.cells import plain
from tipwire.errors import TipwireError
from tipwire.events import StoryEvent
from tipwire.sources.handles import Handles, is_did
from tipwire.text import is_web_address

LONGEST_LINE = 500

_LOOKALIKES = str.maketrans("<>*`", "‹›∗ˋ")
_OPENING_UNDERSCORE = re.compile(r"(?<![^\W_])_")
_WITHIN_MARKUP = re.compile(r"(?<=@)|(?<=\])(?=[(\[])|(?<=~)(?=~)|(?<=\|)(?=\|)|(?<=&)(?=#?\w+;)")
_MENTION_IN_LINK = re.compile(r"(?<!/)@|@(?=(?:everyone|here|channel|all|room)\b)", re.IGNORECASE)
_STATUS = re.compile(r"\b(?:error|status(?:[ _]code)?)[=: ]+([345]\d\d)\b")


class Chat(Sender):
    seconds = 60  # long, since a message that arrives after it is given up would be sent again

    def __init__(self, target: Target, desk_url: str | None, handles: Handles | None = None) -> None:
        super().__init__(desk_url)
        self._handles = handles or Handles(None)
        self._apprise = Apprise(asset=AppriseAsset(async_mode=False, http_redirects=False, interpret_emojis=False))
        url, listening = expanded(target.url), overheard.set([])
        try:
            understood = self._apprise.add(url)
        finally:
            overheard.reset(listening)
        if not understood or len(self._apprise) != 1:
            raise TipwireError("apprise cannot read this as one service's URL; a signed webhook goes under webhooks")
        if any(len(service) > service.retry + 1 for service in self._apprise):
            raise TipwireError(
                "give each recipient its own URL, or a retry for one would repeat the notice to the rest"
            )

    def _deliver(self, letter: Letter, notice: Notice) -> None:
        body = "\n".join(filter(None, [*_lines(notice.event, self._handles), self._page(notice)]))
        if not self._apprise.notify(body, _title(notice), body_format=NotifyFormat.TEXT):
            status = _STATUS.search("\n".join(overheard.get() or ()))
            raise SendError(f"HTTP {status[1]}" if status else "the service refused it, or could not be reached")


def _title(notice: Notice) -> str:
    """It becomes a mail's header, so it has nothing from a post."""
    event = notice.event
    news = {
        "new": "new story",
        "escalated": f"severity now {event.severity}",
        "verdict": f"verdict now {event.credibility.verdict}",
    }
    return _inert(f"{notice.watchlist}: {news[notice.why]}" + (f" ({event.place.name})" if event.place else ""))


def _lines(event: StoryEvent, handles: Handles) -> list[str]:
    """The post is in quotes, so it cannot begin a bot's command."""
    assert event.headline
    author = handles.shown(event.headline.user or "")
    by = f" ({_inert(author)})" if author and not is_did(author) else ""
    fake = event.credibility.fake_probability
    return [
        f"“{_inert(event.headline.text)}”{by}",
        f"Severity: {event.severity}. Posts: {event.posts:,}. Sources: {event.sources:,}.",
        f"Credibility: {event.credibility.verdict}"
        + ("." if fake is None else f" ({fake:.0%} chance that it is false)."),
        _link(event.headline.url or ""),
    ]


def _inert(text: str) -> str:
    """One line with no mention or markup. Some services render Markdown that apprise sends them as plain text."""
    line = plain(text)
    line = (line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "…").translate(_LOOKALIKES)
    return _WITHIN_MARKUP.sub("\N{ZERO WIDTH SPACE}", _OPENING_UNDERSCORE.sub("＿", line))


def _link(url: str) -> str:
    if not is_web_address(url) or len(url) > LONGEST_LINE:
        return ""
    return _MENTION_IN_LINK.sub("%40", quote(url, safe="/:?=&%#@"))
