"""`frozen` against the standard library's frozen dataclasses."""

import copy
import inspect
import pickle
from dataclasses import KW_ONLY, FrozenInstanceError, asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import ClassVar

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

        _: KW_ONLY
        marks: list = field(default_factory=list, compare=False)
        seen: list = field(default_factory=list, init=False, compare=False)
        kind: ClassVar[str] = "plot"

        def __post_init__(self):
            self.seen.append(self.name)

        @cached_property
        def area(self):
            return self.side**2

    @decorator(**options)
    class Subplot(Plot):
        depth: int = 0

        def __repr__(self):
            return "own"

    return Plot, Subplot


def refusal(kind, *arguments, **keywords):
    with pytest.raises(TypeError) as caught:
        kind(*arguments, **keywords)
    return str(caught.value).rpartition("__init__")[-1]


def behaviour(decorator, **options):
    plot, subplot = define(decorator, **options)
    first = plot(name="a")
    values = [first, copy.deepcopy(first), replace(first, note="n"), replace(first, owners=(1,)), subplot(name="a"), 3]
    return {
        "equal": [[a == b for a in values] for b in values],
        "distinct": len(set(values)),
        "shown": [repr(value).partition(" at ")[0] for value in values],
        "fields": asdict(first),
        "parameters": [str(entry) for entry in inspect.signature(subplot).parameters.values()],
        "fresh": first.marks is not plot(name="a").marks,
        "refused": [refusal(plot), refusal(plot, name="a", seen=[]), refusal(plot, "a", 2, "", (), [])],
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
