"""What `classify` and `cluster` do with the map that they have made."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import rsclass
from rsclass.base.frozen import frozen
from rsclass.cli.console import Console
from rsclass.cli.groups import DecisionGroup, TrainingGroup
from rsclass.cli.options import TIFF_SUFFIXES
from rsclass.cli.shared_options import SharedOptions
from rsclass.cli.steps import cross_validate

if TYPE_CHECKING:
    from rsclass import Samples
    from rsclass.maps.predicted import PredictedMap
    from rsclass.samples.labels import Labels


@frozen(kw_only=True)
class MapRun:
    """The options that say where a new map goes, and how it is measured."""

    output: str
    probabilities: str | None
    confidence: str | None
    cog: bool
    reference: list[str] | None
    labels: SharedOptions
    roi_crs: str | None
    rule: DecisionGroup
    seed: int
    rules: str | None = None

    def check_outputs(self, console: Console, inputs: Sequence[str | None]) -> None:
        inputs = [*inputs, *(self.reference or ()), self.rule.loss]
        console.check_outputs(self.output, self.probabilities, self.confidence, suffixes=TIFF_SUFFIXES, inputs=inputs)
        console.check_further_output(self.rules, suffixes=(".csv",), inputs=inputs)

    def finish(self, console: Console, class_map: PredictedMap, samples: Samples | None) -> None:
        """Write the map, measure it on the reference or else by cross-validation, and report."""
        console.protect(class_map.files)
        reference = self._read_reference(console, class_map, has_rois=samples is not None)
        written = class_map.write(
            self.output,
            probabilities=self.probabilities,
            confidence=self.confidence,
            cog=self.cog,
            overwrite=console.overwrite,
        )
        if self.rules:
            rsclass.write_rules(written, self.rules, overwrite=console.overwrite)
        console.say_written(self.output, self.probabilities, self.confidence, self.rules)
        accuracy = None
        if reference is not None:
            accuracy = rsclass.assess(written, reference)
        elif samples is not None:
            accuracy = cross_validate(
                samples, class_map.model, seed=self.seed, encoding=self.labels.given.encoding, **self.rule.options
            )
        console.show(rsclass.summarize(written, accuracy, samples))

    def _read_reference(self, console: Console, class_map: PredictedMap, has_rois: bool) -> Labels | None:
        """With ROIs too, --class-field may be meant for them alone."""
        files = self.reference
        if not files:
            return None

        def read(labels: TrainingGroup) -> Labels:
            return rsclass.read_reference(
                class_map, files, roi_crs=self.roi_crs, field_optional=has_rois, **labels.options
            )

        reference = self.labels.read(read)
        console.protect(reference.files)
        return reference
