"""What became of each scene of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rsclass.report.document import Report

Status = Literal["written", "skipped", "failed"]


@dataclass(frozen=True)
class SceneOutcome:
    """`error` is the message of a scene that failed."""

    scene: str
    output: str
    status: Status
    error: str | None = None

    def to_json(self) -> dict[str, object]:
        entry: dict[str, object] = {"scene": self.scene, "output": self.output, "status": self.status}
        if self.error is not None:
            entry["error"] = self.error
        return entry


class BatchReport(Report):
    """A report on many scenes."""

    outcomes: Sequence[SceneOutcome]

    @classmethod
    def of(cls, outcomes: Sequence[SceneOutcome], *, method: str, files: Sequence[str]) -> BatchReport:
        scenes = [outcome.to_json() for outcome in outcomes]
        report = cls("Scenes classified", {"scenes": scenes, "run": {"method": method}}, files=files)
        report.outcomes = outcomes
        return report

    @property
    def failed(self) -> list[str]:
        """The scenes that could not be mapped."""
        return [outcome.scene for outcome in self.outcomes if outcome.status == "failed"]
