"""The pages of the live desk. Its script fetches the same ones again to keep up."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from msgspec import Struct, to_builtins
from pydantic import ValidationError

from tipwire.core.display import counted
from tipwire.core.events import StoryEvent
from tipwire.desk.board import Board
from tipwire.desk.post_panel import post_panel
from tipwire.desk.queries import Page, Query, Topic, TopicPage
from tipwire.desk.rendering import RELATED, digest, render, static

BY_TOPIC = ("rank", "severity")  # the orders in which a topic has one card
MAPPED = 200  # the map shows this many of the gravest matches, as many of the leading ones, and the page's own
LATEST = 20  # the newest matches, among which the script looks for news


class Signal(Struct):
    """The state of the source, as the top bar shows it."""

    tone: str
    label: str
    detail: str = ""
    troubles: list[str] = []  # each deserves a banner
    ended: bool = False  # there is no present, so times are given as dates
    fictional: bool = False


def router(board: Board, status: Callable[[], object] | None = None) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    def page(request: Request, template: str, query: Query, code: int = 200, **values: object) -> Response:
        state = signal(status() if status else None)
        newest = board.find(Query(sort="newest", limit=1)).stories
        html = render(
            template,
            board.names(),
            live=True,
            refreshing="X-Refresh" in request.headers,
            signal=state,
            now=None if state.ended else board.now,
            newest=newest[0].opened_at.timestamp() if newest else 0,
            mutes=board.mutes.current().mutes,
            latest=board.find(_with(query, sort="newest", offset=0, limit=LATEST, hidden=False)),
            most_latest=LATEST,
            href=_href,
            followed=board.mutes.followed_by,
            **values,
        )
        return HTMLResponse(html, code, {"Cache-Control": "no-store"})

    @routes.get("/")
    def front(request: Request) -> Response:
        asked = {name: value for name, value in request.query_params.items() if name in Query.model_fields}
        try:
            query = Query.model_validate(asked | {"category": request.query_params.getlist("category")})
        except ValidationError as error:
            problems = [f"{problem['loc'][0]}: {problem['msg']}" for problem in error.errors()]
            return page(request, "bad_filter.html", Query(), 400, problems=problems)
        return page(request, "front.html", query, 200, **_front(board, query))

    @routes.get("/stories/{story_id}")
    def story(request: Request, story_id: str) -> Response:
        found = board.story(story_id)
        if not found:
            return page(request, "not_found.html", Query(), 404)
        if found.event.story_id != story_id:
            return RedirectResponse(_href(found.event))
        action = _action(board, found.event)
        hidden = board.mutes.hides(found.event)
        topic = board.find(Query(topic=story_id, sort="newest", limit=RELATED))
        whole = _link(Query(), "/", topic=story_id, sort="newest")
        shown = partial(page, request, "one_story.html", Query(), 200, story=found, action=action, hidden=hidden)
        return shown(topic=topic, whole=whole, panel=post_panel(board, story_id, request.query_params))

    return routes


def problem(code: int, cause: str) -> Response:
    """A page that needs no store."""
    return HTMLResponse(render("problem.html", live=True, refreshing=False, code=code, cause=cause), code)


def sign_in(query: str, *, refused: bool) -> Response:
    """Says how to get in. The static files are guarded too, so its style is inside it."""
    style = static("base.css")
    html = render("sign_in.html", style=style, refused=refused, kept=parse_qsl(query))
    policy = f"default-src 'none'; style-src {digest(style)}; form-action 'self'; frame-ancestors 'none'"
    return HTMLResponse(html, 401, {"WWW-Authenticate": "Bearer", "Content-Security-Policy": policy})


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


def _front(board: Board, query: Query) -> dict[str, object]:
    by_topic = query.sort in BY_TOPIC and not (query.q or query.topic or query.hidden)
    found = board.topics(query) if by_topic else _one_each(board.find(query))
    return {
        "filters": query,
        "chosen": _chosen(query),
        "found": found,
        "mapped": _mapped(board, query, found),
        "totals": board.totals(),
        "link": partial(_link, query),
        "action": partial(_action, board),
    }


def _one_each(page: Page) -> TopicPage:
    """A list in which each story has its own card."""
    cards = [Topic(story.event.story_id, [story], 1) for story in page.stories]
    return TopicPage(cards, page.total, page.total, page.offset, page.limit, page.change, page.partial)


def _mapped(board: Board, query: Query, found: TopicPage) -> list[StoryEvent]:
    stories = [story for topic in found.topics for story in topic.stories]
    for sort in dict.fromkeys(["severity", query.sort]):
        if len({story.event.story_id for story in stories}) < found.stories:
            stories += board.find(_with(query, sort=sort, offset=0, limit=MAPPED)).stories
    return list({story.event.story_id: story.event for story in stories}.values())


def _action(board: Board, event: StoryEvent) -> str:
    return "restore" if board.mutes.is_dismissed(event.story_id) else "dismiss"


def _with(query: Query, **changes: object) -> Query:
    return query.model_copy(update=changes)


def _chosen(query: Query) -> dict[str, object]:
    """What differs from the defaults, as it goes into an address."""
    return query.model_dump(mode="json", exclude_defaults=True)


def _link(query: Query, path: str, without: str = "", **changes: object) -> str:
    chosen = _chosen(_with(query, **changes))
    chosen.pop(without, None)
    return f"{path}?{urlencode(chosen)}" if chosen else path


def _href(event: StoryEvent) -> str:
    return f"/stories/{quote(event.story_id, safe='')}"
