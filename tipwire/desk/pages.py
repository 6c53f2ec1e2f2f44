"""The pages of the live desk. Its script fetches the same ones again to keep up."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import get_args
from urllib.parse import parse_qsl, quote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from msgspec import Struct
from pydantic import ValidationError

from tipwire.core.events import Severity, StoryEvent
from tipwire.desk.board import Board
from tipwire.desk.post_panel import post_panel
from tipwire.desk.queries import Page, Query, Topic, TopicPage, complaints
from tipwire.desk.rendering import RELATED, digest, render, static
from tipwire.desk.store import Story
from tipwire.desk.top_bar import signal

BY_TOPIC = ("rank", "severity")  # the orders in which a topic has one card
MAPPED = 200  # the map shows this many of the gravest matches, as many of the leading ones, and the page's own
LATEST = 20  # the script looks for news among this many of the newest matches, and of the last updated


class News(Struct):
    """The matches among which the script looks for news. Its times are event times, in seconds since 1970."""

    newest: list[Story]
    updated: list[Story]  # the last updated, if they are not among the newest
    risen_at: dict[str, float]  # when each of those last grew graver, or 0
    change: int
    last_opened: float  # of all the stories, whatever the filters
    floor: float  # a match that opened before this is not among the newest


def router(board: Board, status: Callable[[], object]) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    def page(request: Request, template: str, query: Query, code: int = 200, **values: object) -> Response:
        state = signal(status())
        html = render(
            template,
            board.names(),
            live=True,
            refreshing="X-Refresh" in request.headers,
            signal=state,
            now=None if state.ended else board.now,
            mutes=board.mutes.current().mutes,
            news=_news(board, _with(query, offset=0, limit=LATEST, hidden=False)),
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
            return page(request, "bad_filter.html", Query(), 400, problems=complaints(error.errors()))
        return page(request, "front.html", query, 200, **_front(board, query))

    @routes.get("/stories/{story_id}")
    def story(request: Request, story_id: str) -> Response:
        found = board.story(story_id)
        if not found:
            return page(request, "not_found.html", Query(), 404)
        if found.event.story_id != story_id:
            return RedirectResponse(_href(found.event))
        return page(
            request,
            "one_story.html",
            Query(),
            story=found,
            action=_action(board, found.event),
            hidden=board.mutes.hides(found.event),
            topic=board.find(Query(topic=story_id, sort="newest", limit=RELATED)),
            whole=_link(Query(), "/", topic=story_id, sort="newest"),
            panel=post_panel(board, story_id, request.query_params),
        )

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


def _news(board: Board, query: Query) -> News:
    newest = board.find(_with(query, sort="newest"))
    known = {story.event.story_id for story in newest.stories}
    is_cut = newest.total > LATEST
    updated = board.find(_with(query, sort="updated")).stories if is_cut else []
    updated = [story for story in updated if story.event.story_id not in known]
    last = board.find(Query(sort="newest", limit=1)).stories
    return News(
        newest.stories,
        updated,
        risen_at={story.event.story_id: _risen_at(board, story.event) for story in updated},
        change=newest.change,
        last_opened=last[0].opened_at.timestamp() if last else 0,
        floor=newest.stories[-1].opened_at.timestamp() if is_cut and newest.stories else 0,
    )


def _risen_at(board: Board, event: StoryEvent) -> float:
    level = get_args(Severity).index
    steps = pairwise(board.history(event.story_id))
    return max((now.at.timestamp() for before, now in steps if level(now.severity) > level(before.severity)), default=0)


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
