"""Zstandard, which joined the standard library in Python 3.14."""

import sys
from typing import IO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

open = zstd.open
decompress = zstd.decompress
ZstdError = zstd.ZstdError


def writer(file: IO[bytes], level: int) -> zstd.ZstdFile:
    """It compresses in threads of its own, where the library has them, while the caller makes the next part."""
    parameter = zstd.CompressionParameter
    threads = min(parameter.nb_workers.bounds()[1], 2)
    return zstd.ZstdFile(file, "wb", options={parameter.compression_level: level, parameter.nb_workers: threads})


def compress(data: bytes) -> bytes:
    """With a checksum, so that damage shows."""
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})
