"""What every command shares: notices, progress, errors and printing."""

from __future__ import annotations

import contextlib
import json
import logging
import shlex
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import rsclass
from rsclass.base.errors import RsclassError, listing, log
from rsclass.cli.options import ReportGroup, RunGroup, SceneGroup
from rsclass.cli.process import print_result, tell
from rsclass.cli.wording import for_command_line

if TYPE_CHECKING:
    from rsclass.report import Report
    from rsclass.scenes.scene import Scene


class _Stderr(logging.Handler):
    """Writes each notice once, to whatever stands for stderr at the time."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = "".join(c if c.isprintable() else " " for c in for_command_line(record.getMessage()))
        if text not in self.seen:
            self.seen.add(text)
            tell({logging.ERROR: "Error: ", logging.WARNING: "Note: "}.get(record.levelno, "") + text)


class _Bar:
    """One progress bar at a time, gone when its work is done."""

    def __init__(self) -> None:
        self.shown: Any = None

    def __call__(self, label: str, done: int, total: int) -> None:
        if self.shown is None and done < total:
            from rich.console import Console
            from rich.progress import Progress

            self.shown = Progress(console=Console(stderr=True), transient=True)
            self.task = self.shown.add_task(label, total=total)
            self.shown.start()
        if self.shown:
            self.shown.update(self.task, completed=done)
        if done == total:
            self.close()

    def close(self) -> None:
        if self.shown:
            self.shown.stop()
        self.shown = None


class Console:
    """One run of a command."""

    def __init__(self, run: RunGroup, reports: ReportGroup, bar: _Bar | None) -> None:
        self.overwrite, self.reports = run.overwrite, reports
        self.run: dict[str, Any] = {
            "tile_size": run.tile_size,
            "workers": run.workers,
            "scheduler": run.scheduler,
            "progress": bar,
        }

    def check_outputs(self, *outputs: tuple[str | None, Sequence[str]], inputs: Sequence[str | None] = ()) -> None:
        """Refuse bad names, each given with its allowed suffixes, before any work is done."""
        from rsclass.io.outputs import check_outputs, require_suffix
        from rsclass.report.document import SUFFIXES

        named = [
            (path, suffixes)
            for path, suffixes in [*outputs, *((p, SUFFIXES) for p in self.reports.report or ())]
            if path is not None
        ]
        self.outputs = [path for path, _ in named]
        check_outputs(self.outputs, self.overwrite, filter(None, inputs))
        for path, suffixes in named:
            require_suffix(path, suffixes, "this output")

    def protect(self, files: Sequence[str]) -> None:
        """Check the outputs again, now that the inputs' own files are known."""
        from rsclass.io.outputs import check_outputs

        check_outputs(self.outputs, self.overwrite, files)

    def open_scene(self, paths: Sequence[str], options: SceneGroup) -> Scene:
        scene = rsclass.open_scene(list(paths), **options.given, **self.run)
        self.protect(scene.files)
        if log.isEnabledFor(logging.INFO) and (share := scene.cloud_share()) is not None:
            log.info(
                "Cloud, cirrus and shadow cover %.1f%% of the scene, and are %s.",
                100 * share,
                "masked" if scene.mask_clouds else "kept",
            )
        return scene

    def say_bands(self, scene: Scene) -> None:
        units = scene.product.units
        log.info("Bands used: %s%s", listing(scene.bands), "" if units == "as stored" else f"; {units}")

    def show(self, report: Report) -> None:
        """Print a report, and write the forms that were asked for."""
        from rsclass.io.files import without_secrets

        command = shlex.join(["rsclass", *map(without_secrets, sys.argv[1:])])
        report = report.worded(for_command_line).with_command(command)
        for path in self.reports.report or ():
            rsclass.Report.write(report, path, overwrite=self.overwrite)
            log.info("Wrote %s", path)
        # With escapes in place of other characters, JSON is valid whatever the stream's encoding.
        print_result(json.dumps(report.data, indent=1) if self.reports.json else str(report))


@contextlib.contextmanager
def session(run: RunGroup, reports: ReportGroup) -> Iterator[Console]:
    handler, level, bar = _Stderr(), log.level, _Bar()
    log.addHandler(handler)
    log.setLevel(logging.ERROR if run.quiet else logging.INFO)
    try:
        with contextlib.closing(bar):
            yield Console(run, reports, bar if sys.stderr.isatty() and not run.quiet else None)
    except RsclassError as error:
        log.error("%s", error)
        raise SystemExit(1) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
