"""What runs in the peers' processes. Each module imports one peer, so that its start-up is its own."""
from typing import Literal


def codec_of(path: str) -> Literal["snappy", "uncompressed"]:
    """Of a Parquet result."""
    return "snappy" if path.endswith(".snappy.parquet") else "uncompressed"
