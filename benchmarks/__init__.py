"""Run each from the root of the repository, as in `python -m benchmarks.speed`, with TIPWIRE_DATA set."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does; the peer inherits it
