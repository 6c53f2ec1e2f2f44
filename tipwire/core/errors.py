"""The one exception that users are meant to see."""


class TipwireError(Exception):
    """A problem with the user's input or set-up. Its message names the cause and, where there is one, the fix."""
