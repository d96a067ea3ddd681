"""Opening inputs with clear errors, and putting outputs in place whole or not at all."""

import contextlib
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rsclass import limits
from rsclass.errors import InputError, OutputError, require, suggestion

PathLike = str | os.PathLike[str]
_STALE_SIDECARS = (".aux.xml", ".ovr", ".msk", ".vat.dbf", "-wal", "-shm")


def is_remote(path: PathLike) -> bool:
    """Whether GDAL, and not the file system, resolves this name."""
    return bool(re.match(r"[a-z0-9+]+://|/vsi|[A-Z0-9_]{3,}:", os.fspath(path)))


def without_secrets(text: Any) -> str:
    """Drop passwords and query strings from addresses, before the text is shown or stored."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", str(text))
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1", text)


def existing(path: PathLike) -> Path:
    """The path, if something is there."""
    found = Path(path).expanduser()
    if not os.path.exists(found):
        beside = os.listdir(found.parent)[:2000] if os.access(found.parent, os.R_OK) and found.parent.is_dir() else []
        raise InputError(f"{path} does not exist.{suggestion(found.name, beside) or ' Check the path.'}")
    return found


def read_bytes(path: PathLike, limit: int = limits.TEXT_BYTES) -> bytes:
    try:
        size = existing(path).stat().st_size
        require(
            size <= limit,
            f"{path} has {size / 2**20:,.0f} MiB, more than the limit of {limit / 2**20:g} MiB for such a file.",
        )
        return existing(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def decode(data: bytes, encoding: str | None, source: PathLike) -> str:
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"There is no encoding '{encoding}'. Try utf-8, cp1252, gbk or utf-16.") from error
    except UnicodeError as error:
        raise InputError(
            f"The text in {source} is not {encoding or 'UTF-8'}. Name its encoding with --encoding, "
            "such as cp1252, gbk or utf-16."
        ) from error


def read_text(path: PathLike, encoding: str | None = None) -> str:
    return decode(read_bytes(path), encoding, path)


def check_outputs(paths: Iterable[PathLike | None], overwrite: bool, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, outputs that must not or cannot be written."""
    sources, seen = [source for source in inputs if os.path.exists(source)], set()
    for path in (Path(path).expanduser() for path in paths if path is not None):
        if os.path.realpath(path) in seen:
            raise OutputError(f"Two outputs are both named {path}. Give each its own name.")
        seen.add(os.path.realpath(path))
        if os.path.exists(path):
            if any(path.samefile(source) for source in sources):
                raise OutputError(f"{path} is one of the inputs, which are never overwritten. Choose another name.")
            if not path.is_file():
                raise OutputError(f"{path} is a folder or a device. Give the name of a file.")
            if not overwrite:
                raise OutputError(f"{path} already exists. Add --overwrite to replace it.")
        if not os.path.isdir(path.parent):
            raise OutputError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
        if not os.access(path.parent, os.W_OK):
            raise OutputError(f"Cannot write {path}: its folder is read-only. Choose another.")


def require_suffix(path: PathLike, suffixes: Iterable[str], what: str) -> str:
    suffix, suffixes = Path(path).suffix.lower(), list(suffixes)
    require(suffix in suffixes, f"Cannot write {path}: the name of {what} must end in {', '.join(suffixes)}.")
    return suffix


@contextlib.contextmanager
def staged(path: PathLike) -> Iterator[Path]:
    """Give a draft name to write to. On success the draft and its sidecars take the place of `path`.

    The draft's name is unrelated to the output's, as GDAL deletes what it takes for sidecars, such as an MTL.
    """
    target = Path(os.path.realpath(Path(path).expanduser()))
    draft = target.with_name(f".rsclass-{uuid.uuid4().hex}{target.suffix}")
    try:
        draft.touch()  # fails now, and with the true reason, where the folder cannot be written
        draft.unlink()
        yield draft
        draft.replace(target)
        for suffix in _STALE_SIDECARS:
            new, old = Path(f"{draft}{suffix}"), f"{target}{suffix}"
            if new.exists():
                new.replace(old)
            elif os.path.isfile(old):
                os.unlink(old)
    except OutputError:
        raise
    except OSError as error:
        reason = error.strerror or str(error.__cause__ or error).replace(draft.name, target.name)
        raise OutputError(f"Cannot write {path}: {reason.rstrip('.')}. Check the folder and its free space.") from error
    finally:
        for leftover in target.parent.glob(f"{draft.stem}*"):
            leftover.unlink()


def write_file(path: PathLike, content: str | bytes, overwrite: bool, inputs: Iterable[PathLike] = ()) -> None:
    check_outputs([path], overwrite, inputs)
    with staged(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
