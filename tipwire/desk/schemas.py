"""Joins msgspec, which encodes the answers, to FastAPI, which describes them."""

from collections.abc import Callable, Coroutine
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import FastAPI, HTTPException, Request, Response
from msgspec import Meta, Struct

from tipwire.desk.query import Page
from tipwire.fakenews.finding import Check
from tipwire.stores.choices import Mute

MAX_TEXT = 10_000

_REFERENCE = "#/components/schemas/{name}"

Body = TypeVar("Body")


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


class Problem(Struct):
    detail: str


class Json(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return msgspec.json.encode(content, enc_hook=str)


def content(kind: Any) -> dict[str, Any]:
    (schema,), _ = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
    return {"content": {Json.media_type: {"schema": schema}}}


def gives(kind: Any) -> dict[int | str, dict[str, Any]]:
    return {200: content(kind)}


def takes(kind: Any) -> dict[str, Any]:
    return {"requestBody": {"required": True, **content(kind)}}


def body(kind: type[Body]) -> Callable[[Request], Coroutine[None, None, Body]]:
    async def decoded(request: Request) -> Body:
        try:
            return msgspec.json.decode(await request.body(), type=kind)
        except (ValueError, RecursionError) as error:
            raise HTTPException(422, f"the body is not the JSON that this takes: {error}") from None

    return decoded


def describe(app: FastAPI) -> None:
    """Adds what the routes refer to, to the description that the app keeps."""
    _, schemas = msgspec.json.schema_components([Page, Mute, Check, Pasted, Status, Problem], ref_template=_REFERENCE)
    description = app.openapi()
    description["components"] = {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    description["security"] = [{}, {"token": []}]
