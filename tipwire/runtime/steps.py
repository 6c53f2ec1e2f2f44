"""The user's own steps. They follow the last stage, and add fields to story events or hold stories back.

Readers get a story whole or not at all: it is held until every step lets it open, and from then on it is published
to its end. So the only state is which stories are held, and each runtime stores that with the events.
"""

import pkgutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from importlib.metadata import entry_points
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from tipwire.core.errors import TipwireError, loading, running
from tipwire.core.events import ENDINGS, StoryEvent
from tipwire.core.messages import Message
from tipwire.core.settings import Settings

ENTRY_POINTS = "tipwire.steps"
MAX_FIELDS_BYTES = 64 << 10  # of JSON, from one step
MAX_HELD_CLOSED = 4000  # in a lane; more than the closed stories that the cluster stage can still revise


class Drop(Enum):
    DROP = "drop"


DROP = Drop.DROP

Step = Callable[[StoryEvent], Mapping[str, Any] | Drop | None]
StepsLike = Step | str | Iterable[Step | str]


class Held(NamedTuple):
    """A story that has not been published."""

    lane: str
    closed: bool = False  # or merged


HeldChange = tuple[str, Held | None]  # by story id; None once the story is published or forgotten


class Steps:
    """`on_change` is told what to store, and `restore` takes that back in the same order."""

    def __init__(self, steps: list[Step], on_change: Callable[[HeldChange], None] = lambda _: None) -> None:
        self._steps = steps
        self._on_change = on_change
        self._held: dict[str, Held] = {}
        self._closed: defaultdict[str, dict[str, None]] = defaultdict(dict)  # held ids by lane, oldest first

    def process(self, batch: Iterable[Message[StoryEvent]]) -> list[Message[StoryEvent]]:
        return [replace(message, body=event) for message in batch if (event := self._published(message.body))]

    def restore(self, changes: Iterable[HeldChange]) -> None:
        for story_id, held in changes:
            self._apply(story_id, held)

    def _published(self, event: StoryEvent) -> StoryEvent | None:
        if event.type == "opened" or event.story_id in self._held:
            return self._opening(event)
        if event.merged_into in self._held:  # readers could not follow it there
            event = replace(event, type="closed", merged_into=None)
        return self._through_steps(event, droppable=False)

    def _opening(self, event: StoryEvent) -> StoryEvent | None:
        """The event of an unpublished story as its opening, if it is live and no step drops it."""
        if event.type in ENDINGS:  # still held, as its events may come again after a crash
            self._change(event.story_id, Held(event.lane, closed=True))
            if len(self._closed[event.lane]) > MAX_HELD_CLOSED:
                self._change(next(iter(self._closed[event.lane])), None)
            return None
        opening = self._through_steps(replace(event, type="opened"), droppable=True)
        self._change(event.story_id, None if opening else Held(event.lane))
        return opening

    def _through_steps(self, event: StoryEvent, *, droppable: bool) -> StoryEvent | None:
        for step in self._steps:
            fields = _call(step, event)
            if fields is DROP:
                if droppable:
                    return None
            elif fields:
                earlier = {} if event.extra is UNSET else event.extra
                event = replace(event, extra=earlier | fields)
        return event

    def _change(self, story_id: str, held: Held | None) -> None:
        if held != self._held.get(story_id):
            self._apply(story_id, held)
            self._on_change((story_id, held))

    def _apply(self, story_id: str, held: Held | None) -> None:
        if before := self._held.pop(story_id, None):
            self._closed[before.lane].pop(story_id, None)
        if held:
            self._held[story_id] = held
            if held.closed:
                self._closed[held.lane][story_id] = None


def load_steps(settings: Settings, given: StepsLike = ()) -> list[Step]:
    """Those that the settings name, and then those that are given."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    steps = []
    for named in (*settings.steps, *listed):
        step = _imported(named) if isinstance(named, str) else named
        if not callable(step):
            raise TipwireError(f"the step {named!r} is not a function")
        steps.append(step)
    return steps


def _imported(name: str) -> Any:
    installed = entry_points(group=ENTRY_POINTS)
    if ":" not in name and name not in installed.names:
        known = ", ".join(sorted(installed.names)) or "none"
        raise TipwireError(f"there is no step {name!r}: write MODULE:FUNCTION, or name an installed one ({known})")
    with loading(f"the step {name}"):
        return pkgutil.resolve_name(name) if ":" in name else installed[name].load()


def _call(step: Step, event: StoryEvent) -> dict[str, Any] | Drop | None:
    """The step gets a copy, so it cannot spoil the event. Its fields come back as a reader of the JSON gets them."""
    subject = f"the step {getattr(step, '__name__', type(step).__name__)}, given {event.type} story {event.story_id},"
    with running(subject):
        result = step(msgspec.json.decode(msgspec.json.encode(event), type=StoryEvent))
    if result is None or result is DROP:
        return result
    if not isinstance(result, Mapping):
        raise TipwireError(f"{subject} returned a {type(result).__name__}: return a dict, None or tipwire.DROP")
    try:
        encoded = msgspec.json.encode(dict(result))
    except (TypeError, ValueError, RecursionError) as error:
        raise TipwireError(f"{subject} returned fields that JSON cannot hold: {error}") from None
    if len(encoded) > MAX_FIELDS_BYTES:
        raise TipwireError(f"{subject} returned fields over the limit of {MAX_FIELDS_BYTES >> 10} KB")
    return msgspec.json.decode(encoded, type=dict[str, Any])
