"""Opening inputs with clear errors."""

import os
import re
from pathlib import Path

from rsclass.base import limits
from rsclass.base.errors import InputError, require, suggestion
from rsclass.base.sources import PathLike

_MOST_NEIGHBOURS = 2000


def is_remote(path: PathLike) -> bool:
    """Whether GDAL, and not the file system, resolves this name."""
    return bool(re.match(r"[a-z0-9+]+://|/vsi|netcdf:|[A-Z0-9_]{3,}:", os.fspath(path)))


def without_secrets(text: object) -> str:
    """Drop passwords and query strings from addresses, before the text is shown or stored."""
    without_password = re.sub(r"(?<=://)[^/\s]*@", "", str(text))
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1", without_password)


def _neighbours(path: Path) -> list[str]:
    try:
        return os.listdir(path.parent)[:_MOST_NEIGHBOURS]
    except (OSError, ValueError):
        return []


def existing(path: PathLike) -> Path:
    """The path, if something is there."""
    found = Path(path).expanduser()
    if not os.path.exists(found):
        advice = suggestion(found.name, _neighbours(found)) or " Check the path."
        raise InputError(f"{path} does not exist.{advice}")
    return found


def read_bytes(path: PathLike, limit: int = limits.TEXT_BYTES) -> bytes:
    found = existing(path)
    try:
        size = found.stat().st_size
        require(
            size <= limit,
            f"{path} has {size / 2**20:,.0f} MiB, more than the limit of {limit / 2**20:g} MiB for such a file.",
        )
        return found.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def decode(data: bytes, encoding: str | None, source: PathLike) -> str:
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"There is no encoding '{encoding}'. Try utf-8, cp1252, gbk or utf-16.") from error
    except UnicodeError as error:
        raise InputError(
            f"The text in {source} is not {encoding or 'UTF-8'}. Name its encoding with `encoding=`, "
            "such as cp1252, gbk or utf-16."
        ) from error


def read_text(path: PathLike, encoding: str | None = None) -> str:
    return decode(read_bytes(path), encoding, path)


def file_signature(path: PathLike) -> tuple[int, ...] | None:
    """It changes whenever a local file is touched or replaced, and is None if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
