"""Most updates of a story change only its counts, so the costly work of its last event is done once."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

STORIES = 1024  # the latest to have had an event

Result = TypeVar("Result")


class StoryMemo(Generic[Result]):
    """Each story's last result of a pure function, which it gives again for equal arguments. So it is no state."""

    def __init__(self, function: Callable[..., Result]) -> None:
        self._function = function
        self._last: dict[str, tuple[tuple[Any, ...], Result]] = {}

    def __call__(self, story_id: str, *arguments: Any) -> Result:
        last = self._last.pop(story_id, None)
        if last is None or last[0] != arguments:
            last = arguments, self._function(*arguments)
        self._last[story_id] = last
        if len(self._last) > STORIES:
            del self._last[next(iter(self._last))]
        return last[1]

    def forget(self, story_id: str) -> None:
        self._last.pop(story_id, None)
