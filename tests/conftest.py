import os

import pytest
from hypothesis import settings

from tipwire import Settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, and idle threads spin

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.lower().removeprefix("tipwire_") in Settings.__struct_fields__:
            monkeypatch.delenv(name)
