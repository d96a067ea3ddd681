"""A map's pixel counts, kept in its .aux.xml file so that it opens without being read.

They carry a checksum of the map, and so are ignored once another program has changed or converted it.
"""

import json
import os
import zlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from rsclass.io.map_tags import DOMAIN
from rsclass.io.markup import add

_COUNTS_TAG = "RSCLASS_COUNTS"
_CHUNK_BYTES = 2**20


def _checksum(path: str | Path, counts: str) -> str:
    checksum = zlib.crc32(counts.encode())
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return f"{checksum:08x}"


def write_counts(path: Path, counts: Mapping[int, int]) -> None:
    """Add the pixels of each value to the sidecar of a map that is finished."""
    sidecar = Path(f"{path}.aux.xml")
    root = ElementTree.parse(sidecar).getroot()
    text = json.dumps(list(counts.items()))
    add(add(root, "Metadata", domain=DOMAIN), "MDI", f"{_checksum(path, text)} {text}", key=_COUNTS_TAG)
    sidecar.write_bytes(ElementTree.tostring(root, "utf-8"))


def read_counts(path: str, tags: Mapping[str, str]) -> Counter[int] | None:
    """The counts in a local file's tags, if they still hold."""
    checksum, _, text = tags.get(_COUNTS_TAG, "").partition(" ")
    if not (text and os.path.isfile(path) and checksum == _checksum(path, text)):
        return None
    return Counter(dict(json.loads(text)))
