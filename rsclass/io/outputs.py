"""Putting outputs in place: whole or not at all, and never over a file that must stay."""

import contextlib
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rsclass.base.errors import OutputError, require
from rsclass.base.frozen import frozen
from rsclass.base.sources import PathLike

RECORD_SUFFIX = ".training.json"
"""Added to the name of a map or a model, it names the file that says where the training pixels lie."""

_SIDECARS = (
    RECORD_SUFFIX,
    ".aux.xml",
    ".ovr",
    ".ovr.aux.xml",
    ".msk",
    ".msk.ovr",
    ".vat.dbf",
    ".vat.cpg",
    "-wal",
    "-shm",
)
"""Files that describe the one whose name they extend, and so are replaced or removed with it."""


def _with_suffix(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _check_existing(path: Path, overwrite: bool, inputs: list[str]) -> None:
    if any(path.samefile(source) for source in inputs):
        raise OutputError(f"{path} is one of the inputs, which are never overwritten. Choose another name.")
    if not path.is_file():
        raise OutputError(f"{path} is a folder or a device. Give the name of a file.")
    if not overwrite:
        raise OutputError(f"{path} already exists. Add `overwrite=True` to replace it.")


def _check_sidecars(path: Path, inputs: list[str]) -> None:
    for sidecar in (_with_suffix(path, suffix) for suffix in _SIDECARS):
        if os.path.exists(sidecar) and any(sidecar.samefile(source) for source in inputs):
            raise OutputError(f"The input {sidecar} would be replaced along with {path}. Choose another name.")


def _check_folder(path: Path) -> None:
    if not os.path.isdir(path.parent):
        raise OutputError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise OutputError(f"Cannot write {path}: its folder is read-only. Choose another.")


def check_outputs(paths: Iterable[PathLike], overwrite: bool, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, outputs that must not or cannot be written."""
    sources = [source for source in map(os.path.expanduser, inputs) if os.path.exists(source)]
    targets = set()
    for given in paths:
        path = Path(given).expanduser()
        target = os.path.realpath(path)
        if target in targets:
            raise OutputError(f"Two outputs are both named {path}. Give each its own name.")
        targets.add(target)
        if path.name.lower().endswith(RECORD_SUFFIX):
            raise OutputError(f"Names that end in {RECORD_SUFFIX} are kept for training records. Choose another.")
        if os.path.exists(path):
            _check_existing(path, overwrite, sources)
        _check_sidecars(path, sources)
        _check_folder(path)


def require_suffix(path: PathLike, suffixes: Sequence[str], what: str) -> str:
    """The path's suffix in lower case, if it is one of these. A message calls the output `what`."""
    suffix = Path(path).suffix.lower()
    require(suffix in suffixes, f"Cannot write {path}: the name of {what} must end in {', '.join(suffixes)}.")
    return suffix


@frozen
class _Output:
    """`name` is the path as given, and `target` the file that it leads to if it is a link.

    The draft's name is unrelated to both, as GDAL deletes what it takes for sidecars, such as an MTL file.
    """

    name: Path
    target: Path
    draft: Path

    @classmethod
    def named(cls, path: PathLike) -> "_Output":
        name = Path(path).expanduser()
        target = Path(os.path.realpath(name))
        return cls(name, target, target.with_name(f".rsclass-{uuid.uuid4().hex}{name.suffix}"))

    def require_absent(self) -> None:
        if self.target.exists():
            raise OutputError(
                f"{self.name} appeared while rsclass was working, and is left as it is. "
                "Choose another name, or add `overwrite=True`."
            )

    def put_in_place(self) -> None:
        replacing = self.target.exists()
        if replacing:
            shutil.copymode(self.target, self.draft)
        else:
            self._set_orphaned_record_aside()
        self.draft.replace(self.target)
        for suffix in _SIDECARS:
            self._put_sidecar(suffix, replacing)

    def _set_orphaned_record_aside(self) -> None:
        """A record without its map belongs to one that was renamed, which finds it under any name."""
        orphan = _with_suffix(self.target, RECORD_SUFFIX)
        if not orphan.is_file():
            return
        content = orphan.read_bytes()
        new = _with_suffix(self.draft, RECORD_SUFFIX)
        if not (new.exists() and new.read_bytes() == content):
            digest = hashlib.sha256(content).hexdigest()[:8]
            orphan.replace(_with_suffix(self.target, f".{digest}{RECORD_SUFFIX}"))

    def _put_sidecar(self, suffix: str, replacing: bool) -> None:
        new = _with_suffix(self.draft, suffix)
        beside_target = _with_suffix(self.target, suffix)
        beside_link = _with_suffix(self.name, suffix)
        if not new.exists():
            for stale in (beside_target, beside_link):
                if os.path.isfile(stale):
                    stale.unlink()
            return
        if beside_target.exists():
            shutil.copymode(beside_target, new)
        elif replacing:
            shutil.copymode(self.target, new)
        new.replace(beside_target)
        if self.name.is_symlink():  # programs look for sidecars beside the name that they were given
            with contextlib.suppress(shutil.SameFileError):
                shutil.copy(beside_target, beside_link)

    def discard(self) -> None:
        for leftover in self.draft.parent.glob(f"{self.draft.stem}*"):
            leftover.unlink()


def _write_error(error: OSError, paths: Sequence[PathLike], outputs: list[_Output]) -> OutputError:
    """The error, in terms of the names that the user gave."""
    reason = error.strerror or str(error.__cause__ or error)
    for output in outputs:
        reason = reason.replace(output.draft.name, output.name.name)
    names = ", ".join(map(str, paths))
    remedy = "Check the folder and its free space."
    if isinstance(error, PermissionError):  # which is also how Windows refuses to replace a file that is open
        remedy = "Close it in any other program, and check that you may write in its folder."
    return OutputError(f"Cannot write {names}: {reason.rstrip('.')}. {remedy}")


@contextlib.contextmanager
def staged_together(paths: Sequence[PathLike], overwrite: bool) -> Iterator[list[Path]]:
    """Give a draft name for each path. Once all are written, they and their sidecars take those places."""
    outputs = [_Output.named(path) for path in paths]
    try:
        for output in outputs:
            output.draft.touch()  # fails now, and with the true reason, where the folder cannot be written
            output.draft.unlink()
        yield [output.draft for output in outputs]
        if not overwrite:
            for output in outputs:
                output.require_absent()
        for output in outputs:
            output.put_in_place()
    except OutputError:
        raise
    except OSError as error:
        raise _write_error(error, paths, outputs) from error
    finally:
        for output in outputs:
            output.discard()


@contextlib.contextmanager
def staged(path: PathLike, overwrite: bool) -> Iterator[Path]:
    """Give a draft name to write to. On success the draft and its sidecars take the place of `path`."""
    with staged_together([path], overwrite) as (draft,):
        yield draft


def as_bytes(text: str) -> bytes:
    """UTF-8. A file name that is not valid text keeps its odd bytes as escapes."""
    return text.encode(errors="backslashreplace")


def write_file(path: PathLike, content: str | bytes, overwrite: bool, inputs: Iterable[PathLike] = ()) -> None:
    check_outputs([path], overwrite, inputs)
    if isinstance(content, str):
        content = as_bytes(content)
    with staged(path, overwrite) as draft:
        draft.write_bytes(content)


def make_folder(folder: PathLike) -> None:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot create the folder {folder}: {error.strerror}.") from error
