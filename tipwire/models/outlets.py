"""The hosts of known news outlets, and their file format. They publish news: that says nothing of their honesty."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from tipwire.core.posts import Post
from tipwire.models import OUTLETS, SHIPPED
from tipwire.models.linear import opened

FORMAT = 1
FILE = SHIPPED / "en" / OUTLETS

_HOST = re.compile(r"https?://([\w.-]{1,253})", re.IGNORECASE)


def save(hosts: Iterable[str], path: Path) -> None:
    np.savez_compressed(path, format=FORMAT, hosts=np.array(sorted(hosts), "S"))


def links_to_outlet(post: Post) -> bool:
    return any(map(_is_outlet, _HOST.findall(" ".join(post.links) or post.text)))


@lru_cache(1 << 12)
def _is_outlet(host: str) -> bool:
    labels = host.lower().split(".")
    return any(".".join(labels[start:]) in _hosts() for start in range(len(labels) - 1))


@cache
def _hosts() -> frozenset[str]:
    with opened(FILE, FORMAT) as saved:
        return frozenset(saved["hosts"].astype(str).tolist())
