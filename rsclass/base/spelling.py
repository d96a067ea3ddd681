"""Telling a slip of the keyboard from another name."""

import re

_SHORTEST_WORD = 3
"""Shorter names are codes, such as A and B, and one edit is all that tells them apart."""


def one_edit_apart(first: str, second: str) -> bool:
    """Whether one character was added, dropped, changed, or swapped with the next. Other numbers are no such slip."""
    if first == second or min(len(first), len(second)) < _SHORTEST_WORD:
        return False
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    shared = 0
    while first[shared : shared + 1] == second[shared : shared + 1]:
        shared += 1
    first_rest = first[shared:]
    second_rest = second[shared:]
    added_or_dropped = first_rest[1:] == second_rest or first_rest == second_rest[1:]
    changed = first_rest[1:] == second_rest[1:]
    swapped = first_rest[:2] == second_rest[:2][::-1] and first_rest[2:] == second_rest[2:]
    return added_or_dropped or changed or swapped


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def is_slip(typed: str, meant: str) -> bool:
    """Whether two names differ only in case and punctuation, or by one edit inside a word.

    Another number, first letter or short word is another meaning: band 12 and 2, sand and land, type I and type II.
    """
    if re.findall(r"-?\d+", typed) != re.findall(r"-?\d+", meant):
        return False
    typed_words = _words(typed)
    meant_words = _words(meant)
    if "".join(typed_words) == "".join(meant_words):
        return bool(typed_words)
    if len(typed_words) != len(meant_words):
        return False
    changed = [pair for pair in zip(typed_words, meant_words) if pair[0] != pair[1]]
    if len(changed) > 1:
        return False
    first, second = changed[0]
    is_long = max(len(first), len(second)) > _SHORTEST_WORD
    return is_long and first[0] == second[0] and one_edit_apart(first, second)
