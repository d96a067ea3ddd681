"""The training record: a file beside a map or model that says where its training pixels lie.

The map or model holds only the record's id, so it can be published without giving the plots away.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from rsclass.base.errors import InputError, require
from rsclass.base.footprint import Footprint
from rsclass.base.sources import PathLike
from rsclass.io.files import read_bytes
from rsclass.io.outputs import RECORD_SUFFIX

FORMAT = "rsclass-training"
FORMAT_VERSION = 1
_HEAD_BYTES = 400


def record_id(footprint: Footprint) -> str:
    return hashlib.sha256(json.dumps(footprint.to_json()).encode()).hexdigest()[:16]


def write_record(draft: Path, footprint: Footprint) -> None:
    """Write the record beside a draft, with which it is then put in place."""
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "id": record_id(footprint),
        "about": "Where the training pixels lie. Do not publish this file if the plots are confidential.",
        **footprint.to_json(),
    }
    Path(f"{draft}{RECORD_SUFFIX}").write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def read_record(path: PathLike) -> Footprint:
    content = read_bytes(path)
    try:
        data = json.loads(content)
        version = int(data["format_version"])
        footprint = Footprint.from_json(data) if version <= FORMAT_VERSION else None
    except (ValueError, LookupError, TypeError, ArithmeticError) as error:
        raise InputError(f"The training record {path} is damaged. Restore it, or train again.") from error
    if footprint is None:
        raise InputError(f"{path} has format {version}, from a later rsclass. Upgrade rsclass.")
    require(data.get("format") == FORMAT, f"{path} is not a training record.")
    return footprint


def _candidates(owner: PathLike) -> Iterator[Path]:
    """The owner's own record, and then the others near it, as it may be a renamed or converted copy."""
    given = Path(owner).expanduser()
    names = [given, Path(os.path.realpath(given))]
    for name in names:
        yield Path(f"{name}{RECORD_SUFFIX}")
    for folder in dict.fromkeys([*(name.parent for name in names), Path()]):
        yield from sorted(folder.glob(f"*{RECORD_SUFFIX}"))


def _has_id(path: Path, wanted: str) -> bool:
    try:
        with path.open("rb") as file:
            return json.dumps(wanted).encode() in file.read(_HEAD_BYTES)
    except OSError:
        return False


def find_record(owner: PathLike, wanted: str) -> Footprint | None:
    """The record whose id is `wanted`, in the folder of the file `owner` or in the current one."""
    found = next((path for path in _candidates(owner) if _has_id(path, wanted)), None)
    return None if found is None else read_record(found)
