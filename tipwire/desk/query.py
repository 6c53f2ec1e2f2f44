"""What a reader can ask of the board."""

from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from tipwire.events import Category, Severity, Verdict
from tipwire.stores.store import Story
from tipwire.stores.words import words_asked

MAX_LIMIT = 1000
MAX_WORDS = 32


class Query(BaseModel):
    """A story must pass every filter. An empty value, as a form sends, is no filter."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    q: str = Field(default="", max_length=200, description="Words that the story must all have")
    category: Category | None = None
    severity: Severity | None = Field(default=None, description="This severe, or more")
    verdict: Verdict | None = None
    country: str | None = Field(default=None, pattern="^[A-Za-z]{2}$", description="Of its place: ISO 3166-1 alpha-2")
    feed: str | None = Field(default=None, max_length=100)
    state: Literal["live", "closed", "all"] = "all"
    since: datetime | None = Field(default=None, description="Active at or after this time. With no zone, it is UTC")
    sort: Literal["rank", "newest", "updated", "posts"] = "rank"
    limit: int = Field(default=50, ge=1, le=MAX_LIMIT)
    offset: int = Field(default=0, ge=0, le=10**9)
    hidden: bool = Field(default=False, description="Give the dismissed and muted stories instead")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value not in ("", None)}

    @field_validator("q")
    @classmethod
    def _few_words(cls, q: str) -> str:
        if len(words_asked(q)) > MAX_WORDS:
            raise ValueError(f"search for at most {MAX_WORDS} words")
        return q

    @field_validator("country")
    @classmethod
    def _upper(cls, country: str | None) -> str | None:
        return country and country.upper()

    @field_validator("since")
    @classmethod
    def _zoned(cls, since: datetime | None) -> datetime | None:
        return since and since.replace(tzinfo=since.tzinfo or UTC)


class Page(Struct):
    stories: list[Story]
    total: int  # that match, on every page
    offset: int
    limit: int
    change: int  # the event stream carries on from here
