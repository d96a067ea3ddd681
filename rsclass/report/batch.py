"""What became of each scene of a batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from rsclass.base.errors import counted
from rsclass.base.frozen import frozen
from rsclass.report.document import Report
from rsclass.report.method_names import method_name
from rsclass.report.result import Json, Result
from rsclass.report.run import Run
from rsclass.report.tables import Row, Section, words

Status = Literal["written", "skipped", "failed"]


@frozen
class SceneOutcome:
    """`error` is the message of a scene that failed."""

    scene: str
    output: str
    status: Status
    error: str | None = None

    def to_json(self) -> Json:
        entry: Json = {"scene": self.scene, "output": self.output, "status": self.status}
        if self.error is not None:
            entry["error"] = self.error
        return entry

    def row(self) -> Row:
        return [words(self.scene), words(self.status), words(self.error or self.output)]


@frozen
class Batch(Result):
    outcomes: Sequence[SceneOutcome]

    def to_json(self) -> Json:
        return {"scenes": [outcome.to_json() for outcome in self.outcomes]}

    def answers(self) -> Iterator[str]:
        counts = Counter(outcome.status for outcome in self.outcomes)
        yield f"Maps: {', '.join(f'{count:,} {status}' for status, count in counts.items())}."

    def brief(self) -> Iterator[Section]:
        return Batch(sorted(self.outcomes, key=lambda outcome: outcome.status != "failed")).sections()

    def sections(self) -> Iterator[Section]:
        if self.outcomes:
            rows = [outcome.row() for outcome in self.outcomes]
            yield Section(key="scenes", title="Scenes", columns=["Scene", "Status", "Map or cause"], rows=rows)


@frozen(eq=False, repr=False, kw_only=True)
class BatchReport(Report):
    """A report on many scenes. `outcomes` has each one's `scene`, `output`, `status` and `error`."""

    outcomes: Sequence[SceneOutcome]

    @classmethod
    def of(cls, outcomes: Sequence[SceneOutcome], *, method: str, files: Sequence[str]) -> BatchReport:
        run = Run(settings={"method": method})
        return cls(
            title="Scenes classified",
            done=f"Classified {counted(len(outcomes), 'scene')} by {method_name(method)}.",
            results=[Batch(outcomes)],
            run=run,
            files=files,
            outcomes=outcomes,
        )

    @property
    def failed(self) -> list[str]:
        """The scenes that could not be mapped."""
        return [outcome.scene for outcome in self.outcomes if outcome.status == "failed"]
