"""Debian's OpenCFU, the peer."""

import hashlib
import subprocess
from pathlib import Path

from platecount.core import overlay, photo_files

POLARITIES = ("reg", "inv")
SIDE = 1536


def run(photo: Path, polarity: str) -> int:
    command = ["opencfu", "-i", str(photo), "-a", "-m", "auto", "-d", polarity]
    table = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return sum(line.startswith("1,") for line in table.splitlines())


def counts(photo: Path, cache: Path) -> list[int]:
    """Its count in each polarity, with the photo scaled to the size that suits it."""
    content = photo_files.read_file(photo)
    answer = cache / hashlib.sha256(content).hexdigest()
    if not answer.exists():
        cache.mkdir(parents=True, exist_ok=True)
        scaled = answer.with_suffix(".jpg")
        scaled.write_bytes(overlay.to_jpeg(overlay.picture_of(content, SIDE)[0], 97))
        answer.write_text(" ".join(str(run(scaled, polarity)) for polarity in POLARITIES))
        scaled.unlink()
    return [int(count) for count in answer.read_text().split()]
