"""Options that one command gives to both its training ROIs and its reference, and that may suit only one of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from rsclass.base.errors import UnusedOptionError
from rsclass.cli.groups import TrainingGroup

Read = TypeVar("Read")


@dataclass
class SharedOptions:
    """Hands `given` to each of so many `readings`, and refuses only what none of them can use."""

    given: TrainingGroup
    readings: int = 1
    unused: frozenset[tuple[str, str]] | None = None
    """Each option's name and value that no reading has used so far."""

    def read(self, reader: Callable[[TrainingGroup], Read]) -> Read:
        self.readings -= 1
        try:
            result = reader(self.given)
        except UnusedOptionError as error:
            self._note_unused(error)
            return reader(self._without(error))
        self.unused = frozenset()
        return result

    def _note_unused(self, error: UnusedOptionError) -> None:
        here = frozenset(error.reasons)
        self.unused = here if self.unused is None else self.unused & here
        if self.unused and not self.readings:
            raise UnusedOptionError({option: error.reasons[option] for option in sorted(self.unused)})

    def _without(self, error: UnusedOptionError) -> TrainingGroup:
        classes = [word for word in self.given.exclude_class or () if ("exclude_class", word) not in error.reasons]
        has_no_columns = any(option == "coordinates" for option, _ in error.reasons)
        coordinates = None if has_no_columns else self.given.coordinates
        return replace(self.given, exclude_class=classes or None, coordinates=coordinates)
