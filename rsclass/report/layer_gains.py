"""What `check` says about each layer of the scene."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rsclass.base.frozen import frozen
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, number, percent, words

_LEAST_GAIN = 0.005
"""A smaller gain in separability does not show in two decimals."""


@frozen
class PairGain:
    """The Jeffries-Matusita distance of two classes, without a layer and with all."""

    first: str
    second: str
    without: float
    with_all: float

    @property
    def gain(self) -> float:
        return self.with_all - self.without

    def to_json(self) -> Json:
        return {"classes": [self.first, self.second], "without": self.without, "with": self.with_all}

    def __str__(self) -> str:
        if self.gain < _LEAST_GAIN:
            return "none"
        return f"{self.first} and {self.second}: {self.without:.2f} to {self.with_all:.2f}"


@frozen
class LayerGain:
    name: str
    is_added: bool
    accuracy_without: float | None
    helps_most: PairGain


@frozen(kw_only=True)
class LayerGains(Result):
    """Accuracies of held-out ROIs: with every layer, and with the scene's own bands alone if anything was added."""

    accuracy: float | None
    bands_alone: float | None
    layers: Sequence[LayerGain]

    def _gain(self, layer: LayerGain) -> float | None:
        if self.accuracy is None or layer.accuracy_without is None:
            return None
        return self.accuracy - layer.accuracy_without

    def _layer_json(self, layer: LayerGain) -> Json:
        return {
            "layer": layer.name,
            "added": layer.is_added,
            "accuracy_without": layer.accuracy_without,
            "gain": self._gain(layer),
            "helps_most": layer.helps_most.to_json(),
        }

    def to_json(self) -> Json:
        layers = [self._layer_json(layer) for layer in self.layers]
        return {"layers": {"accuracy": self.accuracy, "bands_alone": self.bands_alone, "each": layers}}

    def _row(self, layer: LayerGain) -> Row:
        gain = self._gain(layer)
        points = number(None if gain is None else 100 * gain, "+z.2f")
        return [words(layer.name), percent(layer.accuracy_without), points, words(layer.helps_most)]

    def answers(self) -> Iterator[str]:
        if self.accuracy is not None:
            alone = "" if self.bands_alone is None else f", against {self.bands_alone:.2%} without the added layers"
            yield f"Maximum likelihood gets {self.accuracy:.2%} of held-out pixels right{alone}."

    def brief(self) -> Iterator[Section]:
        """Only the added layers, as the bands are seldom in question."""
        added = [self._row(layer) for layer in self.layers if layer.is_added]
        return (replace(section, text=(), rows=added) for section in self.sections() if added)

    def sections(self) -> Iterator[Section]:
        text = ["Each row leaves one layer out. A layer that repeats what the others show adds nothing."]
        yield Section(
            key="layers",
            title="What each layer adds",
            text=text,
            columns=["Layer", "Right without it", "Points gained", "Pair that it separates most (Jeffries-Matusita)"],
            rows=[self._row(layer) for layer in self.layers],
        )
