"""The object files of compiled loops, kept between runs. A file that is missing or damaged is only compiled again."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import uuid
from pathlib import Path

from rsclass.base.frozen import frozen
from rsclass.kernels.arguments import Variant

_SEAL_SIZE = hashlib.sha256().digest_size


@frozen
class Host:
    """The system and processor that machine code is made for, in LLVM's words."""

    triple: str
    cpu: str
    features: str


def _sources() -> list[Path]:
    """Every file that the machine code depends on: the loops, their constants, and numba's version."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    numba = importlib.util.find_spec("numba")
    if numba and numba.origin:
        sources += Path(numba.origin).parent.glob("_version.py")
    return sources


@functools.cache
def _build_name(host: Host) -> str:
    """A name that changes with anything that could change the machine code."""
    import llvmlite

    settings = sorted((name, value) for name, value in os.environ.items() if name.startswith("NUMBA_"))
    digest = hashlib.sha256(repr((host, llvmlite.__version__, settings)).encode())
    for source in _sources():
        digest.update(source.read_bytes())
    return digest.hexdigest()[:20]


def _folder(host: Host) -> Path:
    import platformdirs

    root = os.environ.get("RSCLASS_CACHE_DIR") or platformdirs.user_cache_dir("rsclass")
    return Path(root) / _build_name(host)


def path_of(variant: Variant, host: Host) -> Path:
    digest = hashlib.sha256(repr(variant).encode()).hexdigest()[:12]
    return _folder(host) / f"{variant.loop}-{digest}.o"


def mark_begun(host: Host) -> None:
    """Raise `OSError` if a run has done so before."""
    folder = _folder(host)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "begun").touch(exist_ok=False)


def _seal(path: Path, code: bytes) -> bytes:
    """What a file starts with. It covers the name too, as one loop's code must never get another's arguments."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + code).digest()


def read(path: Path) -> bytes | None:
    """The code that `write` stored here, if it is whole."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    code = content[_SEAL_SIZE:]
    return code if content.startswith(_seal(path, code)) else None


def write(path: Path, code: bytes) -> None:
    """Store code if the folder allows it. Otherwise the next run compiles again."""
    draft = path.with_name(uuid.uuid4().hex)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(_seal(path, code) + code)
        draft.replace(path)
    except OSError:
        with contextlib.suppress(OSError):
            draft.unlink()
