"""Run the main jobs on this machine, on Windows under Wine and on Arm under QEMU, and compare the results.

It needs x86-64 Linux with micromamba, and Debian's packages wine, wine64 and qemu-user. Each platform gets its
own Python and dependencies in the downloads folder, which later runs use again.
"""

import argparse
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import pyogrio.raw
import rasterio

ROOT = Path(__file__).resolve().parents[1]
PYTHON_VERSION = "3.12"
JOB_SECONDS = 1800


@dataclass(frozen=True)
class Job:
    """A command of rsclass, without `-o`. Later jobs may read its output."""

    output: str
    command: str
    environment: dict[str, str] = field(default_factory=dict)


CLASSIFY = "classify scenes/olinda.tif --rois training_rois/olinda_training.geojson"
JOBS = [
    Job("maxlik.tif", f"{CLASSIFY} --reference training_rois/olinda_validation.geojson --report report.html"),
    Job("plain-numba.tif", CLASSIFY, {"NUMBA_OPT": "0"}),
    Job("mahalanobis.tif", f"{CLASSIFY} -m mahalanobis"),
    Job("mindist.tif", f"{CLASSIFY} -m mindist --tile-size 64"),
    Job("mixture.tif", f"{CLASSIFY} -m mixture"),
    Job("context.tif", f"{CLASSIFY} --context"),
    Job("forêt-林地.tif", f"{CLASSIFY} -m random-forest"),
    Job("stored-model.tif", "classify scenes/olinda.tif --model stored/svm.json"),
    Job("kmeans.tif", "cluster scenes/olinda.tif -k 6"),
    Job("fuzzy-kmeans.tif", "cluster scenes/olinda.tif -k 4 -m fuzzy-kmeans"),
    Job("isodata.tif", "cluster scenes/LT05 -m isodata"),
    Job("filtered.tif", "filter maxlik.tif --majority 3 --sieve 10"),
    Job("polygons.gpkg", "vectorize filtered.tif"),
    Job("points.gpkg", "sample filtered.tif --n 100"),
]


def requirements() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return project["dependencies"] + project["optional-dependencies"]["sklearn"]


def install_python(prefix: Path, platform: str, packages: list[str]) -> None:
    shutil.rmtree(prefix, ignore_errors=True)
    command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix), "--platform", platform]
    subprocess.run([*command, "--channel", "conda-forge", f"python={PYTHON_VERSION}", *packages], check=True)


def install_wheels(target: Path, platform: str, packages: list[str]) -> None:
    command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--system-certs", "--only-binary", ":all:"]
    command += ["--python-version", PYTHON_VERSION, "--python-platform", platform, "--target", str(target)]
    subprocess.run([*command, *packages], check=True)


class Platform:
    """This machine. Subclasses emulate others."""

    name = "native"
    programs: tuple[str, ...] = ()

    def __init__(self, downloads: Path) -> None:
        self.folder = downloads / self.name
        self.prefix = self.folder / "python"
        self.work = self.folder / "work"

    def install(self) -> None:
        """Put a Python with the dependencies of rsclass in `prefix`."""

    def python(self) -> list[str]:
        return [sys.executable]

    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "NUMBA_"))}
        return inherited | {"RSCLASS_CACHE_DIR": "cache"}

    def prepare(self) -> None:
        """Install what is missing, and fill an empty folder with this checkout's code and data."""
        shutil.rmtree(self.work, ignore_errors=True)
        for name in ("rsclass", "scenes", "training_rois"):
            shutil.copytree(ROOT / name, self.work / name, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(ROOT / "tests/data/stored/0.2.0", self.work / "stored")
        installed = self.folder / "installed.txt"
        wanted = "\n".join([PYTHON_VERSION, *requirements()])
        if not installed.exists() or installed.read_text() != wanted:
            self.install()
            installed.write_text(wanted)

    def run(self, job: Job) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            [*self.python(), "-m", "rsclass", *shlex.split(job.command), "-o", job.output],
            cwd=self.work,
            env=self.environment() | job.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=JOB_SECONDS,
        )


class Windows(Platform):
    name = "windows"
    programs = ("micromamba", "wine")

    def install(self) -> None:
        install_python(self.prefix, "win-64", [])
        shutil.rmtree(self.prefix / "lib", ignore_errors=True)  # Wine would take it for "Lib"
        (self.prefix / "DLLs/_wmi.pyd").unlink()  # it crashes Wine 8, and Python does without it
        install_wheels(self.prefix / "Lib/site-packages", "x86_64-pc-windows-msvc", [*requirements(), "colorama"])
        subprocess.run(["wine", "winecfg", "-v", "win10"], env=self.environment(), check=True)

    def python(self) -> list[str]:
        return ["wine", str(self.prefix / "python.exe")]

    def environment(self) -> dict[str, str]:
        return super().environment() | {
            "LC_ALL": "C.UTF-8",  # how Wine spells file names on the host
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",  # NumPy needs Microsoft's own ucrtbase
            "WINEPATH": f"Z:{self.prefix};Z:{self.prefix}/Library/bin".replace("/", "\\"),
            "WINEPREFIX": str(self.folder / "wine"),
        }


class Arm(Platform):
    name = "arm"
    programs = ("micromamba", "qemu-aarch64")

    def install(self) -> None:
        install_python(self.prefix, "linux-aarch64", ["sysroot_linux-aarch64", "libstdcxx"])
        site_packages = self.prefix / f"lib/python{PYTHON_VERSION}/site-packages"
        install_wheels(site_packages, "aarch64-manylinux_2_28", requirements())

    def python(self) -> list[str]:
        sysroot = self.prefix / "aarch64-conda-linux-gnu/sysroot"
        interpreter = self.prefix / f"bin/python{PYTHON_VERSION}"
        return ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", str(sysroot), str(interpreter)]


EMULATED = {platform.name: platform for platform in (Windows, Arm)}


def checksum(path: Path) -> str:
    """A digest of a map's pixels or a vector layer's features. The files' bytes may differ with GDAL's build."""
    if path.suffix == ".tif":
        with rasterio.open(path) as raster:
            content = raster.read().tobytes()
    else:
        _, _, shapes, columns = pyogrio.raw.read(path)
        content = b"".join(shapes) + json.dumps([column.tolist() for column in columns]).encode()
    return hashlib.sha256(content).hexdigest()[:12]


def run_job(platform: Platform, job: Job) -> str | None:
    """The checksum of the job's output, or None after showing why the job failed."""
    try:
        done = platform.run(job)
    except subprocess.TimeoutExpired as error:
        print(error, file=sys.stderr)
        return None
    (platform.work / f"{job.output}.log").write_bytes(done.stdout + done.stderr)
    if done.returncode:
        print(done.stderr.decode(errors="replace"), file=sys.stderr)
        return None
    return checksum(platform.work / job.output)


def run_jobs(platform: Platform, expected: dict[str, str]) -> int:
    """Print a line for each job, and count those that fail or differ. The first to make an output sets `expected`."""
    platform.prepare()
    faults = 0
    for job in JOBS:
        found = run_job(platform, job)
        if found is None:
            verdict = "FAILED"
        elif found == expected.setdefault(job.output, found):
            verdict = "ok"
        else:
            verdict = "DIFFERS"
        faults += verdict != "ok"
        print(f"{platform.name:8} {found or '':12} {verdict:8} {job.output}", flush=True)
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--downloads", type=Path, default=ROOT / "build/platforms", help="default: build/platforms")
    parser.add_argument("--only", choices=EMULATED, help="emulate just this platform")
    arguments = parser.parse_args()

    downloads = arguments.downloads.resolve()
    names = [arguments.only] if arguments.only else list(EMULATED)
    emulated = [EMULATED[name](downloads) for name in names]
    missing = {program for platform in emulated for program in platform.programs if not shutil.which(program)}
    if missing:
        sys.exit(f"Cannot find {', '.join(sorted(missing))}. Install micromamba, wine, wine64 and qemu-user.")

    expected: dict[str, str] = {}
    if run_jobs(Platform(downloads), expected):
        sys.exit("Jobs fail on this machine, so there is nothing to compare with.")
    faults = sum(run_jobs(platform, expected) for platform in emulated)
    if faults:
        sys.exit(f"{faults} jobs failed or differ. Their outputs and logs are in {downloads}/*/work.")
    print(f"All {len(JOBS)} jobs give the same results on: native, {', '.join(names)}.")


if __name__ == "__main__":
    main()
