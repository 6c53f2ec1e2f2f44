"""Says why Redis cannot be used, in the words of one who runs it."""

import redis

_BY_KIND = {
    redis.AuthenticationError: "it refuses the user or password: check TIPWIRE_REDIS_PASSWORD",
    redis.exceptions.NoPermissionError: "its ACLs refuse this user a command or key that tipwire needs",
    redis.BusyLoadingError: "it is still loading its data",
    redis.OutOfMemoryError: "it is out of memory: raise its maxmemory",
    redis.ReadOnlyError: "it is a read-only replica: name the primary",
    redis.TimeoutError: "it does not answer in time",
}
_BY_WORDS = {
    "certificate verify failed": "its certificate is not trusted: check TIPWIRE_REDIS_CA_FILE and the host's name",
    "misconf": "it refuses writes, as it cannot save to its disk",
    "maxmemory": _BY_KIND[redis.OutOfMemoryError],
    "max number of clients": "it has too many clients",
    "refused": "nothing listens at that address: start Redis, or correct the address",
    "closed by server": "it hung up: it has stopped, or it wants TLS (rediss://)",
    "reset by peer": "it hung up: it has stopped, or it wants TLS (rediss://)",
}


def explained(error: redis.RedisError) -> str:
    """An unusual error keeps the end of the client's own words."""
    if isinstance(error, ExplainedError):
        return str(error)
    words = str(error)
    causes = [cause for kind, cause in _BY_KIND.items() if isinstance(error, kind)]
    causes += [cause for sign, cause in _BY_WORDS.items() if sign in words.lower()]
    return f"cannot use Redis (TIPWIRE_REDIS): {causes[0] if causes else words[-300:]}"


class ExplainedError(redis.RedisError):
    """Its message is that of `explained`."""
