"""Jetstream's cursor, when a frame's time or this machine's clock is wrong."""

import time

import pytest

from tests.streams import post
from tipwire.ingest.sources.bluesky import Cursor

STEP_US = 10_000


def read(cursor, frames):
    return [item.id for at, id_ in frames for item in cursor.advance(at, [post("text", id=id_)])]


@pytest.mark.parametrize("clock_error", [0, -3600, 3600])
@pytest.mark.parametrize("lead", [4, 200, 10**7])
@pytest.mark.parametrize("stop", [11, 150])
def test_a_frame_from_the_future_loses_nothing(clock_error, lead, stop):
    start = int((time.time() - clock_error) * 1e6)
    frames = [(start + n * STEP_US + (n == 10) * lead * 10**6, str(n)) for n in range(200)]
    taken = read(cursor := Cursor(None), frames[:stop])
    assert start - 6e6 < cursor.resume_from < frames[stop][0]
    assert set(taken + read(Cursor(str(cursor)), frames)) == {id_ for _, id_ in frames}


def test_a_sparse_stream_moves_the_cursor_and_repeats_nothing():
    frames = [(10**15 + n * 60 * 10**6, str(n)) for n in range(10)]
    read(cursor := Cursor(None), frames[:8])
    assert cursor.newest == frames[5][0]
    assert read(Cursor(str(cursor)), frames[5:]) == ["8", "9"]


def test_a_cursor_that_names_no_host_still_resumes():
    frames = [(10**15 + n * STEP_US, str(n)) for n in range(200)]
    read(cursor := Cursor(None), frames[:150])
    assert read(Cursor(str(cursor).removesuffix(" 0")), frames) == [str(n) for n in range(150, 200)]
