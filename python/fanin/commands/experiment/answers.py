"""A fingerprint of what a run printed and wrote."""
import hashlib
import re
from pathlib import Path
from typing import Optional

FLOAT = re.compile(rb"\d*\.\d+(?:[eE][-+]?\d+)?")


def fingerprint(files: list[Path], ignore: Optional[str], digits: Optional[int]) -> str:
    """It does not depend on the order of the lines, and is empty if there are none."""
    total = lines = 0
    for path in filter(Path.exists, files):
        with path.open("rb") as file:
            for line in file:
                if ignore and re.search(ignore.encode(), line):
                    continue
                if digits:
                    line = FLOAT.sub(lambda number: f"{float(number[0]):.{digits}g}".encode(), line)
                total += int.from_bytes(hashlib.blake2b(line.rstrip(b"\n"), digest_size=8).digest(), "little")
                lines += 1
    return f"{lines}:{total % 2 ** 64:016x}" if lines else ""
