"""The pages of the live desk. Its script fetches the same ones again to keep up."""

from collections.abc import Callable
from functools import partial
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import ValidationError

from tipwire.desk.board import Board
from tipwire.desk.query import Query
from tipwire.desk.reception import signal
from tipwire.desk.rendering import render
from tipwire.events import StoryEvent

MAPPED = 200  # the map shows this many of the leading matches, and the page's own
LATEST = 20  # the newest matches, among which the script looks for news


def router(board: Board, status: Callable[[], object] | None = None) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    def page(request: Request, template: str, query: Query, code: int = 200, **values: object) -> Response:
        html = render(
            template,
            board.handles,
            live=True,
            refreshing="X-Refresh" in request.headers,
            signal=signal(status() if status else None),
            now=board.now,
            mutes=board.choices.mutes(),
            latest=board.find(_with(query, sort="newest", offset=0, limit=LATEST, hidden=False)),
            most_latest=LATEST,
            href=_href,
            **values,
        )
        return HTMLResponse(html, code, {"Cache-Control": "no-store"})

    @routes.get("/")
    def front(request: Request) -> Response:
        try:
            query = Query.model_validate({k: v for k, v in request.query_params.items() if k in Query.model_fields})
        except ValidationError as error:
            problems = [f"{problem['loc'][0]}: {problem['msg']}" for problem in error.errors()]
            return page(request, "bad_filter.html", Query(), 400, problems=problems)
        return page(request, "front.html", query, 200, **_front(board, query))

    @routes.get("/stories/{story_id}")
    def story(request: Request, story_id: str) -> Response:
        if not (found := board.story(story_id)):
            return page(request, "not_found.html", Query(), 404)
        if found.event.story_id != story_id:
            return RedirectResponse(_href(found.event))
        action, hidden = _action(board, found.event), board.choices.hides(found.event)
        return page(request, "one_story.html", Query(), story=found, action=action, hidden=hidden)

    return routes


def problem(code: int, cause: str) -> Response:
    """A page that needs no store."""
    return HTMLResponse(render("problem.html", live=True, refreshing=False, code=code, cause=cause), code)


def _front(board: Board, query: Query) -> dict[str, object]:
    found, leading = board.find(query), board.find(_with(query, offset=0, limit=MAPPED))
    return {
        "filters": query,
        "found": found,
        "mapped": {story.event.story_id: story.event for story in (*leading.stories, *found.stories)}.values(),
        "totals": board.totals(),
        "link": partial(_link, query),
        "action": partial(_action, board),
    }


def _action(board: Board, event: StoryEvent) -> str:
    return "restore" if board.choices.is_dismissed(event.story_id) else "dismiss"


def _with(query: Query, **changes: object) -> Query:
    return query.model_copy(update=changes)


def _link(query: Query, path: str, **changes: object) -> str:
    chosen = _with(query, **changes).model_dump(mode="json", exclude_defaults=True)
    return f"{path}?{urlencode(chosen)}" if chosen else path


def _href(event: StoryEvent) -> str:
    return f"/stories/{quote(event.story_id, safe='')}"
