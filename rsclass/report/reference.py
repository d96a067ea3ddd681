"""What a map was counted against, and which of those pixels were left out."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from enum import StrEnum

from rsclass.base.frozen import frozen
from rsclass.report.result import Json
from rsclass.report.tables import Row, fact, number


class TrainingRecord(StrEnum):
    """How the pixels that trained a map's model are known, or why they are not."""

    FOUND = "found"
    GIVEN = "given"
    IGNORED = "ignored"
    MISSING = "missing"
    NONE = "none"

    @property
    def is_known(self) -> bool:
        return self in (TrainingRecord.FOUND, TrainingRecord.GIVEN)

    @property
    def warning(self) -> str | None:
        return _TRAINING_WARNINGS.get(self)


_TRAINING_WARNINGS = {
    TrainingRecord.NONE: (
        "The map has no training record, so any reference pixels that trained it are counted, and flatter it. "
        "To leave them out, give its training ROIs with `training=`."
    ),
    TrainingRecord.MISSING: (
        "The map's training record was not found, so any reference pixels that trained it are counted, and flatter it. "
        "Put its .training.json file beside it, or give that or its training ROIs with `training=`."
    ),
    TrainingRecord.IGNORED: "Under `training='none'`, no pixel is left out for having trained the model.",
}


@frozen(kw_only=True)
class LeftOut:
    """`off_map` counts ROIs, `unlabelled` features, and the others pixels. The fields are the keys of the JSON."""

    nodata: int
    training: int
    overlap: int
    off_map: int
    unlabelled: int

    def rows(self) -> list[Row]:
        counts = {
            "on nodata": self.nodata,
            "that trained the model": self.training,
            "claimed by two classes": self.overlap,
            "ROIs off the map": self.off_map,
            "features with no label": self.unlabelled,
        }
        return [fact(f"Left out: {cause}", number(count)) for cause, count in counts.items() if count]


def with_class_fields(source: str, class_fields: Sequence[str]) -> str:
    return f"{source} (field {' with '.join(class_fields)})" if class_fields else source


def class_field_sentences(class_fields: Sequence[str]) -> Iterator[str]:
    if class_fields:
        noun = "fields" if len(class_fields) > 1 else "field"
        names = ", ".join(f"'{name}'" for name in class_fields)
        yield f"The true classes come from the {noun} {names}."


@frozen
class Reference:
    name: str
    class_fields: Sequence[str]
    left_out: LeftOut

    def to_json(self) -> Json:
        return {"reference": self.name, "class_fields": self.class_fields, "excluded": asdict(self.left_out)}
