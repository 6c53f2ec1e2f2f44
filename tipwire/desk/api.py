"""The routes under /api. msgspec encodes their answers, and FastAPI describes them."""

from collections.abc import Callable, Coroutine
from datetime import datetime
from threading import Lock
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import quote

import fastapi
import msgspec
from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from msgspec import Meta, Struct

from tipwire.desk import exports
from tipwire.desk.board import Board
from tipwire.desk.mutes import Mute
from tipwire.desk.queries import MAX_LIMIT, Page, PostPage, PostQuery, Query, TopicPage
from tipwire.desk.store import Revision, Story
from tipwire.desk.stream import EventStream, Hub
from tipwire.fakenews import Check

MAX_TEXT = 10_000
LAST_CHANGE = 2**63 - 1

Texts = Annotated[list[str], Meta(max_length=2000)]
Filters = Annotated[Query, fastapi.Query()]
PostFilters = Annotated[PostQuery, fastapi.Query()]
Body = TypeVar("Body")

_ONE_AT_A_TIME = Lock()  # or requests that come together would each load and compile the models

_REFERENCE = "#/components/schemas/{name}"


class Pasted(Struct, forbid_unknown_fields=True):
    text: Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]


class Status(Struct):
    stories: int
    live: int
    feeds: list[str]
    now: datetime  # by the stories' clock
    change: int
    readers: int  # of the event stream
    runner: Any  # what `watch` or `serve` says of its source and its alerts


class Muted(Struct):
    kind: Literal["term", "account"]
    value: str
    hid: int  # stories that were in view


class History(Struct):
    story_id: str
    history: list[Revision]


class Problem(Struct):
    detail: str


class Json(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return msgspec.json.encode(content, enc_hook=str)


def router(board: Board, hub: Hub, status: Callable[[], object], factchecks: str) -> APIRouter:
    problems = {"4XX": "A bad request", "503": "The store is down, or the desk is full"}
    api = APIRouter(
        prefix="/api",
        responses={code: {"description": cause, **_content(Problem)} for code, cause in problems.items()},
        generate_unique_id_function=lambda route: route.name,
    )
    _add_stories(api, board, hub)
    _add_posts(api, board)
    _add_exports(api, board)
    _add_mutes(api, board)

    @api.get("/status", responses=_gives(Status))
    def get_status() -> Response:
        totals = board.totals()
        last = board.store.last_change()
        return Json(Status(totals.stories, totals.live, totals.feeds, board.now, last, hub.readers, status()))

    @api.post("/check", responses=_gives(Check), openapi_extra=_takes(Pasted))
    def check_text(pasted: Annotated[Pasted, Depends(_body(Pasted))]) -> Response:
        """Judges a text's wording, not its facts."""
        return Json(_check([pasted.text], factchecks)[0])

    @api.post("/check/batch", responses=_gives(list[Check]), openapi_extra=_takes(Texts))
    def check_texts(texts: Annotated[Texts, Depends(_body(Texts))]) -> Response:
        """Judges each of a list of texts, and answers in the same order."""
        return Json(_check(texts, factchecks))

    return api


def describe(app: FastAPI) -> None:
    """Adds what the routes refer to, to the description that the app keeps."""
    kinds = [Page, TopicPage, PostPage, History, Mute, Muted, Check, Pasted, Status, Problem]
    _, schemas = msgspec.json.schema_components(kinds, ref_template=_REFERENCE)
    description = app.openapi()
    description["components"] = {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    description["security"] = [{}, {"token": []}]


def _add_stories(api: APIRouter, board: Board, hub: Hub) -> None:
    @api.get("/stories", responses=_gives(Page))
    def list_stories(query: Filters) -> Response:
        return Json(board.find(query))

    @api.get("/stories/{story_id}", responses=_gives(Story) | {307: {"description": "It merged into another"}})
    def get_story(story_id: str) -> Response:
        story = _found(board, story_id)
        if story.event.story_id != story_id:
            return RedirectResponse(f"/api/stories/{quote(story.event.story_id, safe='')}")
        return Json(story)

    @api.get("/stories/{story_id}/history", responses=_gives(History))
    def get_history(story_id: str) -> Response:
        story_id = _found(board, story_id).event.story_id
        return Json(History(story_id, board.history(story_id)))

    @api.get("/topics", responses=_gives(TopicPage))
    def list_topics(query: Filters) -> Response:
        return Json(board.topics(query))

    @api.get("/events", response_class=Response, responses=_of_type(EventStream.media_type))
    async def follow_events(
        after: Annotated[int | None, fastapi.Query(ge=0, le=LAST_CHANGE)] = None,
        last_event_id: Annotated[int | None, Header(ge=0, le=LAST_CHANGE)] = None,
    ) -> Response:
        """Server-sent events. Each has a Story as its data, and that story's `change` as its id."""
        return EventStream(hub, after if last_event_id is None else last_event_id)


def _add_posts(api: APIRouter, board: Board) -> None:
    @api.get("/stories/{story_id}/posts", responses=_gives(PostPage))
    def list_posts(story_id: str, query: PostFilters) -> Response:
        return Json(board.posts(_found(board, story_id).event.story_id, query))

    @api.get("/stories/{story_id}/posts.csv", response_class=Response, responses=_of_type("text/csv"))
    def export_posts(story_id: str, query: PostFilters, request: Request) -> Response:
        """All that match, unless a limit is given."""
        story_id = _found(board, story_id).event.story_id
        posts = board.posts(story_id, query).posts if _is_limited(request) else board.all_posts(story_id, query)
        return Response(exports.posts_as_csv(posts), headers=_saved_as("posts.csv"), media_type="text/csv")


def _add_exports(api: APIRouter, board: Board) -> None:
    def exported(query: Query, request: Request) -> Page:
        return board.find(query if _is_limited(request) else query.model_copy(update={"limit": MAX_LIMIT}))

    @api.get("/stories.atom", response_class=Response, responses=_of_type("application/atom+xml"))
    def export_atom(query: Filters, request: Request) -> Response:
        page = exported(query, request)
        following = request.url.include_query_params(offset=page.offset + page.limit)
        feed = exports.as_atom(page, str(request.base_url), str(request.url), str(following), board.now)
        return Response(feed, headers=_total(page), media_type="application/atom+xml")

    @api.get("/stories.geojson", response_class=Response, responses=_of_type("application/geo+json"))
    def export_geojson(query: Filters, request: Request) -> Response:
        page = exported(query, request)
        return Json(exports.as_geojson(page.stories), headers=_total(page), media_type="application/geo+json")

    @api.get("/stories.csv", response_class=Response, responses=_of_type("text/csv"))
    def export_csv(query: Filters, request: Request) -> Response:
        page = exported(query, request)
        headers = _total(page) | _saved_as("stories.csv")
        return Response(exports.as_csv(page.stories), headers=headers, media_type="text/csv")


def _add_mutes(api: APIRouter, board: Board) -> None:
    @api.put("/dismissed/{story_id}", status_code=204)
    def dismiss(story_id: str) -> None:
        board.mutes.dismiss(_found(board, story_id).event.story_id)

    @api.delete("/dismissed/{story_id}", status_code=204)
    def restore(story_id: str) -> None:
        board.mutes.restore(_found(board, story_id).event.story_id)

    @api.get("/mutes", responses=_gives(list[Mute]))
    def list_mutes() -> Response:
        return Json(board.mutes.current().mutes)

    @api.post("/mutes", responses=_gives(Muted), openapi_extra=_takes(Mute))
    def add_mute(mute: Annotated[Mute, Depends(_body(Mute))]) -> Response:
        hidden = Query(hidden=True, limit=1)
        before = board.find(hidden).total
        kept = board.mute(mute)
        return Json(Muted(kept.kind, kept.value, max(0, board.find(hidden).total - before)))

    @api.delete("/mutes", status_code=204)
    def remove_mute(kind: Literal["term", "account"], value: str) -> None:
        board.unmute(Mute(kind, value))


def _found(board: Board, story_id: str) -> Story:
    if story := board.story(story_id):
        return story
    raise HTTPException(404, f"there is no story {story_id!r}")


def _check(texts: list[str], factchecks: str) -> list[Check]:
    """The shipped models load when they are first needed."""
    from tipwire.fakenews.checking import checks

    with _ONE_AT_A_TIME:
        return list(checks(texts, factchecks=factchecks))


def _content(kind: Any) -> dict[str, Any]:
    (schema,), _ = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
    return {"content": {Json.media_type: {"schema": schema}}}


def _gives(kind: Any) -> dict[int | str, dict[str, Any]]:
    return {200: _content(kind)}


def _takes(kind: Any) -> dict[str, Any]:
    return {"requestBody": {"required": True, **_content(kind)}}


def _body(kind: type[Body]) -> Callable[[Request], Coroutine[None, None, Body]]:
    async def decoded(request: Request) -> Body:
        try:
            return msgspec.json.decode(await request.body(), type=kind)
        except (ValueError, RecursionError) as error:
            raise HTTPException(422, f"the body is not the JSON that this takes: {error}") from None

    return decoded


def _of_type(media_type: str) -> dict[int | str, dict[str, object]]:
    return {200: {"content": {media_type: {}}}}


def _is_limited(request: Request) -> bool:
    return bool(request.query_params.get("limit"))


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _total(page: Page) -> dict[str, str]:
    return {"X-Total-Count": str(page.total)}
