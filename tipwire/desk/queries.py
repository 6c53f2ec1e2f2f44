"""What readers ask of the board, and what it answers."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args

from msgspec import Struct
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from tipwire.core.events import Category, Severity, Verdict
from tipwire.core.story_posts import StoryPost, Tag
from tipwire.desk.mutes import with_mentions
from tipwire.desk.store import Story
from tipwire.language.matching import spellings

MAX_LIMIT = 1000
MAX_WORDS = 32
NEAR_KM = 50.0

State = Literal["live", "closed", "all"]
Sort = Literal["rank", "newest", "updated", "posts", "severity"]
PostSort = Literal["time", "newest", "priority"]


def _one_of(choices: Any) -> str:
    return "one of " + ", ".join(f'"{choice}"' for choice in get_args(choices))


def _split(given: Any) -> list[Any]:
    """Values may come between commas, or in a parameter that is repeated."""
    values = given if isinstance(given, list | tuple) else [given]
    return [part.strip() for value in values for part in str(value).split(",") if part.strip()]


def _few_words(q: str) -> str:
    if any(len(set(words)) > MAX_WORDS for words in spellings(with_mentions(q))):
        raise ValueError
    return q


def _circle(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if not numbers:
        return ()
    lat, lon, km = (*numbers, NEAR_KM) if len(numbers) == 2 else numbers
    if not (abs(lat) <= 90 and abs(lon) <= 180 and km > 0):
        raise ValueError
    return lat, lon, km


def _box(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if not numbers:
        return ()
    west, south, east, north = numbers
    if not (-90 <= south <= north <= 90 and abs(west) <= 180 and abs(east) <= 180):
        raise ValueError
    return numbers


_SPLIT = BeforeValidator(_split)
_JOINED = PlainSerializer(lambda values: ",".join(map(str, values)), when_used="json")
_TIME = "a date or time such as 2026-05-04T13:00, which is in UTC unless it names a zone"

Words = Annotated[
    str,
    Field(max_length=200, description=f"words to search for: at most {MAX_WORDS}, in 200 characters"),
    AfterValidator(_few_words),
]
Time = Annotated[datetime, AfterValidator(lambda time: time.replace(tzinfo=time.tzinfo or UTC))]
Limit = Annotated[int, Field(ge=1, le=MAX_LIMIT, description=f"a whole number from 1 to {MAX_LIMIT:,}")]
Count = Annotated[int, Field(ge=0, le=10**9, description="a whole number from 0 to 1,000,000,000")]
Switch = Annotated[bool, Field(description="true or false")]


class _Filters(BaseModel):
    """An empty value, as a form sends, is no filter. A bad one is answered with its field's description."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known(cls, given: dict[str, Any]) -> dict[str, Any]:
        kept = {name: value for name, value in given.items() if value not in ("", None)}
        if unknown := sorted(kept.keys() - cls.model_fields.keys()):
            problem = _plain(f"there is no such filter; choose from {', '.join(cls.model_fields)}")
            problems = [InitErrorDetails(type=problem, loc=(name,), input=kept[name]) for name in unknown]
            raise ValidationError.from_exception_data(cls.__name__, problems)
        return kept

    @field_validator("*", mode="wrap")
    @classmethod
    def _explained(cls, given: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return validate(given)
        except ValidationError:
            raise _plain(f"give {cls.model_fields[info.field_name or ''].description}") from None


def complaints(errors: Iterable[Mapping[str, Any]]) -> list[str]:
    """One for each bad parameter of a validation's errors."""
    return [f"{error['loc'][-1]}: {error['msg']}" for error in errors]


def _plain(message: str) -> PydanticCustomError:
    return PydanticCustomError("bad_filter", "{message}", {"message": message})


class Query(_Filters):
    """A story must pass every filter."""

    q: Words = ""
    category: Annotated[tuple[Category, ...], _SPLIT, _JOINED] = Field(
        default=(), description=f"{_one_of(Category)}, or several between commas"
    )
    severity: Severity | None = Field(default=None, description=f"the least severity: {_one_of(Severity)}")
    verdict: Verdict | None = Field(default=None, description=_one_of(Verdict))
    country: Annotated[str, Field(pattern="^[A-Za-z]{2}$"), AfterValidator(str.upper)] | None = Field(
        default=None, description="a country's code of two letters, such as GB"
    )
    near: Annotated[tuple[float, ...], _SPLIT, AfterValidator(_circle), _JOINED] = Field(
        default=(), description="a latitude, a longitude and a radius in km, such as 45.76,4.84,80"
    )
    bbox: Annotated[tuple[float, ...], _SPLIT, AfterValidator(_box), _JOINED] = Field(
        default=(), description="west, south, east and north in degrees, such as -8,50,2,59"
    )
    lang: Annotated[str, Field(pattern="^[A-Za-z]{2,3}$"), AfterValidator(str.lower)] | None = Field(
        default=None, description="a language's code, such as en"
    )
    feed: str | None = Field(default=None, max_length=100, description="a feed's name, of at most 100 characters")
    topic: str | None = Field(default=None, max_length=200, description="the id of a topic, or of any story in it")
    state: State = Field(default="all", description=_one_of(State))
    since: Time | None = Field(default=None, description=_TIME)
    until: Time | None = Field(default=None, description=_TIME)
    min_sources: Count = 0
    sort: Sort = Field(default="rank", description=_one_of(Sort))
    limit: Limit = 50
    offset: Count = 0
    hidden: Switch = False


class PostQuery(_Filters):
    """Of one story's posts. With `fold`, the first of several copies stands for them all."""

    q: Words = ""
    tag: Tag | None = Field(default=None, description=_one_of(Tag))
    sort: PostSort = Field(default="time", description=_one_of(PostSort))
    fold: Switch = True
    limit: Limit = 50
    offset: Count = 0


class Page(Struct):
    stories: list[Story]
    total: int  # that match, on every page
    offset: int
    limit: int
    change: int  # the event stream carries on from here
    partial: bool = False  # so many posts matched that only the newest were read


class Topic(Struct):
    topic_id: str
    stories: list[Story]  # the first in the order asked for, then the gravest and the newest of the rest
    total: int  # of its stories that match


class TopicPage(Struct):
    topics: list[Topic]
    total: int  # of the topics
    stories: int  # that match, in all of them
    offset: int
    limit: int
    change: int
    partial: bool = False


class PostPage(Struct):
    posts: list[StoryPost]
    total: int  # that match, on every page. Folded copies count once
    tags: dict[Tag, int] = {}  # how many of the story's different posts have each
