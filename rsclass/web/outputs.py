"""The names of the files that the studio writes. They follow from the command line, and never from a request."""

from __future__ import annotations

from pathlib import Path

from rsclass.base.frozen import frozen


@frozen
class Outputs:
    map: Path

    def _beside(self, ending: str) -> Path:
        return self.map.with_name(self.map.stem + ending)

    @property
    def model(self) -> Path:
        return self._beside("_model.json")

    @property
    def report(self) -> Path:
        return self._beside("_report.html")

    @property
    def rules(self) -> Path:
        return self._beside("_rules.csv")

    @property
    def clusters(self) -> Path:
        """Only the command that is shown writes it."""
        return self._beside("_clusters.tif")

    @property
    def points(self) -> Path:
        return self._beside("_points.gpkg")

    @property
    def accuracy(self) -> Path:
        return self._beside("_accuracy.html")
