"""Undoing and redoing, and keeping a stale tab from changing what it has not seen."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from rsclass.base.errors import RsclassError, require

State = TypeVar("State")

_MOST_STEPS = 500


class StaleError(RsclassError):
    """The page showed an earlier revision than the one that it would change."""


class History(Generic[State]):
    """States that never change in place. Each becomes `now` only once `keep` has saved it."""

    def __init__(self, now: State, keep: Callable[[State], None]) -> None:
        self.now = now
        self.revision = 0
        self._keep = keep
        self._past: deque[State] = deque(maxlen=_MOST_STEPS)
        self._future: list[State] = []

    def to_json(self) -> dict[str, object]:
        return {"revision": self.revision, "canUndo": bool(self._past), "canRedo": bool(self._future)}

    def require_revision(self, revision: int) -> None:
        if revision != self.revision:
            raise StaleError("This was changed in another tab or program, and is now shown as it stands.")

    def _move_to(self, state: State) -> State:
        self._keep(state)
        left = self.now
        self.now = state
        self.revision += 1
        return left

    def do(self, state: State) -> None:
        self._past.append(self._move_to(state))
        self._future.clear()

    def undo(self) -> None:
        require(self._past, "There is nothing to undo.")
        self._future.append(self._move_to(self._past[-1]))
        self._past.pop()

    def redo(self) -> None:
        require(self._future, "There is nothing to redo.")
        self._past.append(self._move_to(self._future[-1]))
        self._future.pop()

    def restart(self, state: State) -> None:
        """Go on from a state that another program saved. Undoing past it would lose that program's work."""
        self.now = state
        self.revision += 1
        self._past.clear()
        self._future.clear()
