"""What every command shares: notices, progress, errors and printing."""

from __future__ import annotations

import contextlib
import json
import logging
import shlex
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import rsclass
from rsclass.base.errors import RsclassError, log
from rsclass.cli.groups import MapGroup, ReportGroup, RunGroup, SceneGroup
from rsclass.cli.process import print_result, tell
from rsclass.cli.wording import for_command_line

if TYPE_CHECKING:
    import rich.progress

    from rsclass.maps.opening import MapOptions
    from rsclass.report import Report
    from rsclass.scenes.opening import SceneOptions
    from rsclass.tiling.runner import RunOptions


_PREFIXES = {logging.ERROR: "Error: ", logging.WARNING: "Note: "}
_THE_REST = "For the rest, add --full, or --report report.html with pictures."


class _Stderr(logging.Handler):
    """Writes each notice once, to whatever stands for stderr at the time."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        worded = for_command_line(record.getMessage())
        text = "".join(character if character.isprintable() else " " for character in worded)
        if text not in self._seen:
            self._seen.add(text)
            tell(_PREFIXES.get(record.levelno, "") + text)


class _Bar:
    """One progress bar at a time, gone when its work is done."""

    def __init__(self) -> None:
        self._shown: rich.progress.Progress | None = None

    def __call__(self, title: str, done: int, total: int) -> None:
        if self._shown is None and done < total:
            self._open(title, total)
        if self._shown is not None:
            (task,) = self._shown.task_ids
            self._shown.update(task, completed=done)
        if done == total:
            self.close()

    def _open(self, title: str, total: int) -> None:
        import rich.console
        import rich.progress

        self._shown = rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True)
        self._shown.add_task(title, total=total)
        self._shown.start()

    def close(self) -> None:
        if self._shown is not None:
            self._shown.stop()
        self._shown = None


class Console:
    """One run of a command."""

    def __init__(self, run: RunGroup, reports: ReportGroup, bar: _Bar | None) -> None:
        self.overwrite = run.overwrite
        self.reports = reports
        self.run: RunOptions = {
            "tile_size": run.tile_size,
            "workers": run.workers,
            "scheduler": run.scheduler,
            "progress": bar,
        }
        self._outputs: list[str] = []

    def scene_options(self, reading: SceneGroup) -> SceneOptions:
        return {**reading.options, **self.run}

    def map_options(self, reading: MapGroup) -> MapOptions:
        return {**reading.options, **self.run}

    def check_outputs(
        self, *outputs: str | None, suffixes: Sequence[str] = (), inputs: Sequence[str | None] = ()
    ) -> None:
        """Refuse bad names for these outputs and for the reports, before any work is done. None is passed over."""
        from rsclass.io.outputs import require_suffix
        from rsclass.report.document import SUFFIXES

        files = [path for path in outputs if path is not None]
        reports = self.reports.report or []
        self._outputs = files + reports
        self.protect([path for path in inputs if path])
        for path in files:
            require_suffix(path, suffixes, "this output")
        for path in reports:
            require_suffix(path, SUFFIXES, "this output")

    def check_further_output(self, path: str | None, suffixes: Sequence[str], inputs: Sequence[str | None]) -> None:
        """After `check_outputs`, the same for an output of another kind."""
        from rsclass.io.outputs import require_suffix

        if path is not None:
            require_suffix(path, suffixes, "this output")
            self._outputs.append(path)
            self.protect(list(filter(None, inputs)))

    def protect(self, inputs: Sequence[str]) -> None:
        """Check the outputs against inputs, such as the files that a scene turns out to have."""
        from rsclass.io.outputs import check_outputs

        check_outputs(self._outputs, self.overwrite, inputs)

    def say_written(self, *paths: str | None) -> None:
        log.info("Wrote %s", ", ".join(path for path in paths if path))

    def show(self, report: Report) -> None:
        """Print a report, and write the forms that were asked for."""
        from rsclass.io.files import without_secrets

        command = shlex.join(["rsclass", *map(without_secrets, sys.argv[1:])])
        report = report.worded(for_command_line).with_command(command)
        for path in self.reports.report or ():
            rsclass.Report.write(report, path, overwrite=self.overwrite)
            log.info("Wrote %s", path)
        if self.reports.json:  # with escapes in place of other characters, it is valid whatever the stream's encoding
            print_result(json.dumps(report.data, indent=1))
        elif self.reports.full:
            print_result(str(report))
        else:
            print_result(report.to_screen(more="" if self.reports.report else _THE_REST))


@contextlib.contextmanager
def session(run: RunGroup, reports: ReportGroup) -> Iterator[Console]:
    """Show notices and progress while a command runs, and end the program on an error that the user can mend."""
    handler = _Stderr()
    earlier_level = log.level
    log.addHandler(handler)
    log.setLevel(logging.ERROR if run.quiet else logging.INFO)
    shows_progress = sys.stderr.isatty() and not run.quiet
    try:
        with contextlib.closing(_Bar()) as bar:
            yield Console(run, reports, bar if shows_progress else None)
    except RsclassError as error:
        log.error("%s", error)
        raise SystemExit(1) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(earlier_level)
