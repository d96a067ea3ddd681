"""What `check` says about pairs of classes and single ROIs, and what it would fix."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from rsclass.accuracy.separability import Separability
from rsclass.base.frozen import frozen
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, number, percent, words

_ROIS_SHOWN = 100
_FINDINGS_SHOWN = 10
_PAIRS_IN_BRIEF = 3


@frozen
class ClassPair:
    first: str
    second: str
    separability: Separability

    def to_json(self) -> Json:
        return {"classes": [self.first, self.second], **asdict(self.separability)}

    def row(self) -> Row:
        return [
            words(self.first),
            words(self.second),
            number(self.separability.jeffries_matusita, ".3f"),
            number(self.separability.transformed_divergence, ".3f"),
        ]


@frozen(kw_only=True)
class HeldOutRoi:
    """`correct` is the share of its pixels that get its class, or None if it could not be held out."""

    title: str
    class_name: str
    pixels: int
    correct: float | None
    confused_with: str | None
    confused_share: float
    unlike_every_class: bool

    def to_json(self) -> Json:
        return {
            "roi": self.title,
            "class": self.class_name,
            "pixels": self.pixels,
            "correct": self.correct,
            "confused_with": self.confused_with,
            "confused_share": self.confused_share,
            "unlike_every_class": self.unlike_every_class,
        }

    def row(self) -> Row:
        taken_for = self.confused_with or ""
        if self.unlike_every_class:
            taken_for = "unlike every class"
        return [words(self.title), words(self.class_name), number(self.pixels), percent(self.correct), words(taken_for)]


@frozen
class Finding:
    """Something to fix. The fields are the keys of the JSON."""

    kind: str
    text: str
    roi: str | None = None


@frozen
class RoiCheck(Result):
    """`pairs` and `findings` come worst first."""

    pairs: Sequence[ClassPair]
    rois: Sequence[HeldOutRoi]
    findings: Sequence[Finding]

    def to_json(self) -> Json:
        return {
            "separability": [pair.to_json() for pair in self.pairs],
            "rois": [roi.to_json() for roi in self.rois],
            "findings": [asdict(finding) for finding in self.findings],
        }

    def answers(self) -> Iterator[str]:
        kinds = Counter(finding.kind for finding in self.findings)
        if kinds:
            yield f"Things to fix: {', '.join(f'{kind} ({count})' for kind, count in kinds.items())}."
        else:
            yield "Nothing stands out."

    def brief(self) -> Iterator[Section]:
        if self.findings:
            yield self._what_to_fix()
        if self.pairs:
            hardest = self._separability()
            yield replace(hardest, rows=hardest.rows[:_PAIRS_IN_BRIEF])

    def sections(self) -> Iterator[Section]:
        yield self._what_to_fix()
        if self.pairs:
            yield self._separability()
        yield self._worst_rois()

    def _separability(self) -> Section:
        return Section(
            key="separability",
            title="Separability, worst first",
            text=["From 0 to 2: above 1.9 is good, below 1 very poor."],
            columns=["Class", "Class", "Jeffries-Matusita", "Transformed divergence"],
            rows=[pair.row() for pair in self.pairs],
        )

    def _worst_rois(self) -> Section:
        worst_first = sorted(self.rois, key=lambda roi: math.inf if roi.correct is None else roi.correct)
        text = []
        if len(self.rois) > _ROIS_SHOWN:
            text.append(f"The worst {_ROIS_SHOWN} of {len(self.rois):,}; the JSON report has all.")
        return Section(
            key="rois",
            title="Each ROI when held out, worst first",
            text=text,
            columns=["ROI", "Class", "Pixels", "Correct", "Mostly taken for"],
            rows=[roi.row() for roi in worst_first[:_ROIS_SHOWN]],
        )

    def _what_to_fix(self) -> Section:
        text = [f"{rank}. {finding.text}" for rank, finding in enumerate(self.findings[:_FINDINGS_SHOWN], 1)]
        if len(self.findings) > _FINDINGS_SHOWN:
            text.append(f"The JSON report has {len(self.findings) - _FINDINGS_SHOWN} more.")
        return Section(key="findings", title="What to fix", text=text or ["Nothing stands out."])
