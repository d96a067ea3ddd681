"""`frozen` against the standard library's frozen dataclasses."""

import copy
import pickle
from dataclasses import FrozenInstanceError, asdict, dataclass, field, replace
from functools import cached_property, partial

import pytest

from rsclass.base.frozen import frozen
from rsclass.tiling.tiles import Cover


def define(decorator, **options):
    @decorator(**options)
    class Plot:
        name: str
        side: int = 2
        note: str = field(default="", compare=False)
        owners: tuple = field(default_factory=tuple, repr=False)

        @cached_property
        def area(self):
            return self.side**2

    @decorator(**options)
    class Subplot(Plot):
        def __repr__(self):
            return "own"

    return Plot, Subplot


def behaviour(decorator, **options):
    plot, subplot = define(decorator, **options)
    first = plot(name="a")
    values = [first, copy.deepcopy(first), replace(first, note="n"), replace(first, owners=(1,)), subplot(name="a"), 3]
    return {
        "equal": [[a == b for a in values] for b in values],
        "distinct": len(set(values)),
        "shown": [repr(value).partition(" at ")[0] for value in values],
        "fields": asdict(first),
        "cached": (first.area, vars(first)["area"]),
    }


@pytest.mark.parametrize("options", [{}, {"eq": False}, {"repr": False, "kw_only": True}])
def test_it_behaves_as_a_frozen_dataclass(options):
    assert behaviour(frozen, **options) == behaviour(partial(dataclass, frozen=True), **options)


def test_nothing_can_be_changed_even_after_pickling():
    cover = pickle.loads(pickle.dumps(Cover(None, slice(None), 5)))
    for name in ("positions", "other"):
        with pytest.raises(FrozenInstanceError):
            setattr(cover, name, 1)
        with pytest.raises(FrozenInstanceError):
            delattr(cover, name)
    assert cover.positions == 5
