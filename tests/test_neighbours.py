"""A copy follows its original only for as long as that is in a live story."""

import pytest

from tests.streams import FERRY, RATES, deletion, post
from tipwire import Replay

BY_NEIGHBOURS = {"profiles": False, "merging": False, "quiet_windows": 2}


def homes(records, **settings):
    return Replay(records, settings=BY_NEIGHBOURS | settings, lang="en", assignments=True).assignments()


@pytest.mark.parametrize(("later", "together"), [(10, True), (1000, False)], ids=["live", "closed"])
def test_a_copy_never_joins_the_story_that_took_its_originals_slot(later, together):
    original, other, copy = post(FERRY[0], 0), post(RATES[0], later), post(FERRY[0], later + 1)
    found = homes([original, other, copy])
    assert found[copy.id] != found[other.id]
    assert (found[copy.id] == found[original.id]) == together


@pytest.mark.parametrize("deleted", [False, True])
def test_a_deleted_post_draws_no_copies(deleted):
    first, bridge, copy = (
        post(f"Ferry sinks, police say: {words}", second)
        for second, words in enumerate(["alpha bravo delta", "delta echo golf", "echo golf hotel"])
    )
    found = homes([first, bridge, *[deletion(bridge, 1)] * deleted, copy], min_cossim_for_existing=0.45)
    assert (found[copy.id] == found[first.id]) != deleted
