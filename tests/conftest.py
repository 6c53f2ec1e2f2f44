import os
import signal

import pytest
from hypothesis import settings

from tipwire import Settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, and idle threads spin
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its children

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.lower().removeprefix("tipwire_") in Settings.__struct_fields__:
            monkeypatch.delenv(name)
