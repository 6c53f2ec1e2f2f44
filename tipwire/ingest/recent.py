"""A bounded memory of ids."""

from collections import OrderedDict

REMEMBERED = 100_000


class Recent(OrderedDict[object, None]):
    """A set that forgets its oldest members."""

    def add(self, member: object) -> None:
        self[member] = None
        if len(self) > REMEMBERED:
            self.popitem(last=False)
