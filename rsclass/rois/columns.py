"""A vector layer's attributes as text, and how two of them relate."""

import re
from collections import Counter
from functools import cached_property

from rsclass.base.frozen import frozen
from rsclass.base.legend import name_key

_EMPTY = re.compile(r"|nan|null|#?n/a|<na>|untitled (polygon|placemark|path)", re.I)
_EMPTY_OR_NAME = ("na", "none")
_WHOLE = re.compile(r"[-+]?[0-9]{1,18}")
_WRITTEN_WHOLE = re.compile(r"(?P<number>[-+\u2212]?\d+)([.,]0{1,2})?")


def may_be_empty(text: str) -> bool:
    """Whether this is a word that some programs write for an empty cell, and some people for a class."""
    return text.casefold() in _EMPTY_OR_NAME


def cell_text(value: object) -> str | None:
    """A cell as text, with 3.0 as "3"; None if it is empty."""
    text = "" if value is None else str(value).replace("\0", "").strip()
    whole = _WRITTEN_WHOLE.fullmatch(text)
    if whole:
        return whole["number"].replace("\u2212", "-")
    return None if _EMPTY.fullmatch(text) else text


def as_whole_number(text: str) -> int | None:
    return int(text) if _WHOLE.fullmatch(text) else None


@frozen(eq=False)
class Column:
    """One field, with None for each empty cell."""

    name: str
    cells: list[str | None]

    @cached_property
    def _keys(self) -> list[str | None]:
        known = {cell: cell and name_key(cell) for cell in set(self.cells)}
        return [known[cell] for cell in self.cells]

    @cached_property
    def vocabulary(self) -> set[str]:
        return {key for key in self._keys if key}

    @cached_property
    def is_whole(self) -> bool:
        return all(_WHOLE.fullmatch(word) for word in self.vocabulary)

    @cached_property
    def repeats(self) -> bool:
        return len(self.vocabulary) < sum(cell is not None for cell in self.cells)

    @property
    def example(self) -> str | None:
        return next(filter(None, self.cells), None)

    def _pairs(self, other: "Column") -> Counter[tuple[str, str]]:
        """How often two values occur together, in the rows where both fields are filled."""
        return Counter((own, theirs) for own, theirs in zip(self._keys, other._keys) if own and theirs)

    def determines(self, other: "Column") -> bool:
        """Whether rows that agree in this field always agree in the other."""
        pairs = self._pairs(other)
        return len(pairs) == len({own for own, _ in pairs})

    def is_one_to_one_with(self, other: "Column") -> bool:
        return self.determines(other) and other.determines(self)

    def is_filled_like(self, other: "Column") -> bool:
        return all((own is None) == (theirs is None) for own, theirs in zip(self.cells, other.cells))

    def where_filled(self, other: "Column") -> "Column":
        """This field, emptied in the rows where the other is empty."""
        return Column(self.name, [own if theirs else None for own, theirs in zip(self.cells, other.cells)])

    def equals(self, other: "Column") -> bool:
        return self._keys == other._keys

    def shares_words_with(self, other: "Column") -> bool:
        """Whether half or more of the values of the shorter vocabulary occur in both."""
        shared = self.vocabulary & other.vocabulary
        return bool(shared) and 2 * len(shared) >= min(len(self.vocabulary), len(other.vocabulary))

    def agreement_with(self, other: "Column") -> float:
        """Cohen's kappa: 0 for equal values as often as by chance, and 1 for always."""
        pairs = self._pairs(other)
        own_totals: Counter[str] = Counter()
        their_totals: Counter[str] = Counter()
        for (own, theirs), rows in pairs.items():
            own_totals[own] += rows
            their_totals[theirs] += rows
        total = pairs.total()
        equal = sum(rows for (own, theirs), rows in pairs.items() if own == theirs)
        by_chance = sum(rows * their_totals[word] for word, rows in own_totals.items())
        return (equal * total - by_chance) / (total**2 - by_chance) if total**2 > by_chance else 1.0

    def predicts(self, other: "Column") -> float:
        """Goodman and Kruskal's lambda: the share of wrong guesses at the other field that knowing this one avoids."""
        pairs = self._pairs(other)
        best_guesses: Counter[str] = Counter()
        their_totals: Counter[str] = Counter()
        for (own, theirs), rows in pairs.items():
            best_guesses[own] = max(best_guesses[own], rows)
            their_totals[theirs] += rows
        blind = max(their_totals.values(), default=0)
        wrong = pairs.total() - blind
        return (best_guesses.total() - blind) / wrong if wrong else 0.0
