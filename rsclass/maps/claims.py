"""Which rule each class of a legend falls under."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from rsclass.base.errors import InputError, listing, require, suggestion
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.base.transitions import DateClasses, DatePair
from rsclass.io.class_rules import ClassRules, Rule, Target, unquoted, whole_number

_OTHERS = "*"
_RANGE = re.compile(r"(?P<first>-?[0-9]{1,10}) ?(?:-|–|\.\.|to) ?(?P<last>-?[0-9]{1,10})")
_ARROW = re.compile(r"→|⟶|[-=]{1,2}>")
_COMMA = re.compile("[,，、;]")


def _key(name: str) -> str:
    """An arrow may be typed for the word "to", and the reverse."""
    return name_key(_ARROW.sub(" to ", _COMMA.sub(", ", name)))


def _fits(pattern: str, key: str, pair: DatePair) -> bool:
    """A pattern that speaks of transitions is held against each date's class."""
    sides = [(pattern[: found.start()], pattern[found.end() :]) for found in re.finditer(" to ", pattern)]
    says_stable = pattern.startswith(("stable ", "stable*"))
    if not (sides or says_stable):
        return fnmatchcase(key, pattern)
    if pair.is_stable:
        return says_stable and fnmatchcase(key, pattern)
    return any(fnmatchcase(_key(pair.before), first) and fnmatchcase(_key(pair.after), last) for first, last in sides)


@frozen
class _Claim:
    """The classes that one `word` of a rule names, by position."""

    target: Target
    word: str
    positions: frozenset[int]
    is_pattern: bool = False

    def outranks(self, other: _Claim) -> bool:
        """An id or a name comes before a pattern, and a pattern before a wider one."""
        if not other.is_pattern:
            return False
        if other.word == _OTHERS:
            return self.word != _OTHERS
        return not self.is_pattern or (self.word != _OTHERS and self.positions < other.positions)


class _Finder:
    """Looks up words among a legend's classes and Unclassified, which no range or pattern takes."""

    def __init__(self, legend: Legend, dates: DateClasses | None = None) -> None:
        pairs = dates.pairs_by_name() if dates else {}
        self.pairs = [pairs.get(name, []) for name in legend.names]
        self.ids = legend.ids
        self.keys = [_key(entry.name) for entry in legend.with_unclassified()]
        self.most_pieces = max(key.count(",") for key in self.keys) + 1

    def words(self, sources: str) -> Iterator[str]:
        """Split a list at its commas, except at those inside a class's name."""
        pieces = _COMMA.split(sources)
        start = 0
        while start < len(pieces):
            joined = [",".join(pieces[start : start + count]) for count in range(self.most_pieces, 1, -1)]
            word = next((text for text in joined if self._named(unquoted(text))), pieces[start])
            start += word.count(",") + 1
            if word.strip():
                yield unquoted(word)

    def _named(self, word: str) -> frozenset[int]:
        wanted = _key(word)
        return frozenset(position for position, key in enumerate(self.keys) if key == wanted)

    def _between(self, first: int, last: int) -> frozenset[int]:
        return frozenset(position for position, id in enumerate(self.ids) if first <= id <= last)

    def _like(self, pattern: str) -> frozenset[int]:
        only_stars = re.sub(r"[\[?]", r"[\g<0>]", _key(pattern))
        positions = set()
        for position, pairs in enumerate(self.pairs):
            key = self.keys[position]
            verdicts = {_fits(only_stars, key, pair) for pair in pairs} or {fnmatchcase(key, only_stars)}
            require(
                len(verdicts) == 1,
                f"'{key}' names more than one transition, and '{pattern[:60]}' fits only some. Rename the classes that "
                "have 'to' in their names, and make the change map again.",
            )
            if all(verdicts):
                positions.add(position)
        return frozenset(positions)

    def claim(self, target: Target, word: str) -> _Claim:
        id = whole_number(word)
        if id is not None and id in self.ids:
            return _Claim(target, word, self._between(id, id))
        if named := self._named(word):
            return _Claim(target, word, named)
        if span := _RANGE.fullmatch(name_key(word)):
            return _Claim(target, word, self._between(int(span["first"]), int(span["last"])))
        if "*" in word:
            return _Claim(target, word, self._like(word), is_pattern=True)
        return _Claim(target, word, frozenset())


@frozen
class Claims:
    """`targets` has each class's new one, or None, and then Unclassified's. `unused` words name no class."""

    targets: list[Target | None]
    unused: list[str]


def _claims_of(rule: Rule, finder: _Finder) -> list[_Claim]:
    if rule.target is None:
        return []
    claims = [finder.claim(rule.target, word) for word in finder.words(rule.sources)]
    for claim in claims:
        require(
            claim.positions or "=" not in _ARROW.sub("", claim.word),
            f"The rule for {rule.target} has a second '=', in '{claim.word[:60]}'. Put ';' between rules.",
        )
    return claims


def _winner(entry: LandClass, claims: Sequence[_Claim]) -> _Claim | None:
    best = [claim for claim in claims if not any(other.outranks(claim) for other in claims)]
    if not best:
        return None
    first = best[0]
    for rival in best:
        if name_key(str(rival.target)) != name_key(str(first.target)):
            remedy = "Name it in the rule that should take it." if first.is_pattern else "Leave it out of one."
            raise InputError(
                f"Class {entry.id} ({entry.name}) falls under two rules: '{first.target}={first.word}' and "
                f"'{rival.target}={rival.word}'. {remedy}"
            )
    return first


def _no_such_class(word: str, rules: ClassRules, legend: Legend, owner: str) -> InputError:
    classes = [f"{entry.id} {entry.name}" if legend.named else entry.id for entry in legend]
    return InputError(
        f"{owner} has no class '{word[:60]}'.{suggestion(word, legend.names)} Correct or remove it in {rules.name}, "
        f"where a rule is NEW=OLD,OLD. The classes are: {listing(classes, 30)}."
    )


def names_ids(legend: Legend, rules: ClassRules) -> bool:
    """Whether a rule takes a class by its id, or by a range of ids."""
    finder = _Finder(legend)
    words = {name_key(word) for rule in rules.rules for word in finder.words(rule.sources)}
    return any(whole_number(word) is not None or _RANGE.fullmatch(word) for word in words)


def named_exactly(legend: Legend, rules: ClassRules) -> list[LandClass]:
    """The classes that a rule takes by name, id or range, and not just by a pattern."""
    finder = _Finder(legend)
    claims = [claim for rule in rules.rules for claim in _claims_of(rule, finder) if not claim.is_pattern]
    positions = {position for claim in claims for position in claim.positions}
    return [entry for position, entry in enumerate(legend) if position in positions]


def claims_on(legend: Legend, rules: ClassRules, owner: str, dates: DateClasses | None = None) -> Claims:
    """A word that names no class is refused if it may be a slip for a class that no rule names exactly."""
    finder = _Finder(legend, dates)
    claims = list(dict.fromkeys(claim for rule in rules.rules for claim in _claims_of(rule, finder)))
    winners = [
        _winner(entry, [claim for claim in claims if position in claim.positions])
        for position, entry in enumerate(legend.with_unclassified())
    ]
    unused = [claim.word for claim in claims if not claim.positions]
    names_every_class = all(winner and not winner.is_pattern for winner in winners[: len(legend)])
    if unused and not names_every_class:
        raise _no_such_class(unused[0], rules, legend, owner)
    return Claims([winner.target if winner else None for winner in winners], unused)
