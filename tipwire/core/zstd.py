"""Zstandard, which joined the standard library in Python 3.14."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

open = zstd.open
decompress = zstd.decompress
ZstdError = zstd.ZstdError


def compress(data: bytes) -> bytes:
    """With a checksum, so that damage shows."""
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})
