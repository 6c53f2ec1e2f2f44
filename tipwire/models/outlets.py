"""The sites of known news outlets, and their file format. They publish news: that says nothing of their honesty."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from tipwire.core.posts import Post, domains
from tipwire.models import OUTLETS, SHIPPED
from tipwire.models.linear import opened

FORMAT = 2
FILE = SHIPPED / "en" / OUTLETS

_GOVERNMENT = re.compile(
    r"(?:^|\.)(?:gov|mil|int|europa\.eu|gc\.ca|police\.uk|(?:gov|govt|gouv|gob|mil)\.\w\w|go\.(?:jp|kr|id|th|ke))$"
)
_DESK = re.compile(r"_?(?:news)?_?(?:breaking|brk|world|live|alerts?|english|online)?_?(?:news)?$")


def save(sites: Mapping[str, str], path: Path) -> None:
    """`sites` gives the outlet's main site for each host."""
    hosts = sorted(sites)
    np.savez_compressed(
        path, format=FORMAT, hosts=np.array(hosts, "S"), sites=np.array([sites[it] for it in hosts], "S")
    )


def outlets(post: Post) -> list[str]:
    """The main sites of those that it links to."""
    return [*filter(None, map(_outlet, post.hosts))]


def links_to_outlet(post: Post) -> bool:
    return any(map(_outlet, post.hosts))


def is_government(host: str) -> bool:
    return bool(_GOVERNMENT.search(host))


@lru_cache(1 << 12)
def outlet_named(handle: str) -> str | None:
    """The site of the outlet that a handle such as "bbcbreaking" is named for. Anyone can take such a name."""
    name = _DESK.sub("", handle, 1)
    return _by_name().get(handle) or _by_name().get(name) or _by_name().get(f"{name}news")


@lru_cache(1 << 12)
def _outlet(host: str) -> str | None:
    return next(filter(None, map(_sites().get, domains(host))), None)


@cache
def _sites() -> dict[str, str]:
    with opened(FILE, FORMAT) as saved:
        return dict(zip(saved["hosts"].astype(str).tolist(), saved["sites"].astype(str).tolist(), strict=True))


@cache
def _by_name() -> dict[str, str]:
    return {site.partition(".")[0]: site for site in _sites().values()}
