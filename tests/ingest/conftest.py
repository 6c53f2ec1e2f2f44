import json
from itertools import count

import pytest

from tipwire import read_posts
from tipwire.ingest.stats import ReadStats


@pytest.fixture
def write(tmp_path):
    """Writes bytes, text, or a list of objects as JSON lines, to a file whose name tells nothing."""
    numbers = count()

    def write(content, name=None):
        if isinstance(content, list):
            content = "".join(json.dumps(item) + "\n" for item in content)
        path = tmp_path / (name or f"dump{next(numbers)}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def stats():
    """As a command has them, so doubts give no Python warning."""
    return ReadStats(on_problem=lambda problem: None)


@pytest.fixture
def load(write, stats):
    """Reads each content as a file, into `stats`."""
    return lambda *contents, **options: list(read_posts(map(write, contents), report=stats, purges=True, **options))


@pytest.fixture
def rows():
    """Flat posts, a second apart."""
    return [
        {"id": str(n), "created_at": 1_700_000_000 + n, "user": f"user{n % 7}", "text": f"Gauge {n} reads {n**3} mm"}
        for n in range(1, 301)
    ]
