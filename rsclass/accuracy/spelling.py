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
