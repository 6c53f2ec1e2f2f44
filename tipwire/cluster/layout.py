"""The records that the compiled routines share. Each lies at a fixed address, so a call has little to pass."""

import numpy as np

from tipwire.cluster.buckets import POLL
from tipwire.cluster.storage import ITEMS
from tipwire.core.parameters import Parameters
from tipwire.models.countries import LEVELS

NONE = -1  # for a slot or a row
ROOM = 192  # the terms of a profile
TALLIED = 6  # places at each level
TERM_BUCKETS = 1 << 17
POSITIONS = 1 << 11

# A story, a topic or one post. `size` counts its posts, copies aside.
PROFILE = np.dtype([
    ("length", "i8"), ("size", "i8"), ("norm", "f8"), ("last_time", "f8"), ("mean_time", "f8"), ("mean_news", "f8"),
    ("terms", "i4", ROOM), ("weights", "f4", ROOM),
    ("places", "i4", (LEVELS, TALLIED)), ("place_posts", "i4", (LEVELS, TALLIED)),
])  # fmt: skip

# The stories of a lane, or its topics. Each has a slot: its row in the last four arrays.
INDEX = np.dtype([
    ("by_term", "i2", (TERM_BUCKETS, 16)),
    ("vacancies", "i2", ITEMS), ("vacant", "i8"),  # a stack of the slots that have been freed
    ("used", "i8"), ("padding", "i8", 6),  # no slot from here on was ever taken; profiles start on cache lines
    ("topic_of", "i4", ITEMS),  # of a story
    ("generations", "u4", ITEMS),  # how often the slot has been vacated
    ("opened", "u1", ITEMS),  # a topic has, once a story of it has
    ("profiles", PROFILE, ITEMS),
])  # fmt: skip

# What a search for the best match needs, and has to work in.
SEARCH = np.dtype([
    ("parameters", [(name, "f8") for name in Parameters.__struct_fields__]),
    ("by_profiles", "i8"),  # or only by neighbours
    ("density", "f8"),  # of the stream: near 0 for a thin one, and about 10 for a firehose
    ("positions", "u1", POSITIONS),  # see `vectors.mark`
    ("shared", "i8"), ("ours", "i4", ROOM), ("theirs", "i4", ROOM),  # see `vectors.overlap`
    ("poll", POLL),
])  # fmt: skip
