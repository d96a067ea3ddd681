"""What an ISODATA run did, as a fitted model keeps it and as a report tells it."""

from typing import TypedDict

from rsclass.base.frozen import frozen


class HistoryStep(TypedDict):
    """One iteration, as `Isodata.history_`, model files and JSON reports give it."""

    iteration: int
    clusters: int
    """How many it ended with."""
    discarded: int
    split: int
    """The clusters gained, also those that made up for discards."""
    merged: int


class Changes(TypedDict):
    """A whole run's changes by cause, as `Isodata.changes_` and model files give them."""

    split: int
    refilled: int
    merged: int
    discarded: int
    relocated: int


@frozen(kw_only=True)
class IsodataAccount:
    """Every cluster of a run: start + splits - merges - discards = found, and found - joined are mapped.

    The fields that can be None are so for a model file of version 0.1.0, which lacks them.
    """

    start: int
    splits: int
    refills: int
    """Those of the `splits` that made up for discards."""
    merges: int
    discards: int
    found: int
    joined: int
    """The clusters lost to `merge_to`."""
    relocations: int
    """Moves of a centre, which leave the number alone."""
    min_clusters: int | None
    max_clusters: int | None
    change_threshold: float | None
    changed_shares: list[float | None] | None
    max_std: float
    min_distance: float
    min_size: float
    history: list[HistoryStep]
