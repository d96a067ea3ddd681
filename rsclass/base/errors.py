"""Errors in the user's input, and notices about what was done with it.

A message names an option as Python spells it, in backticks: `priors=`, `overwrite=True` or `match='id'`. It names a
public function as `assess()`. Each front end turns these into its own words.
"""

import importlib
import logging
import re
from collections.abc import Iterable, Mapping
from types import ModuleType

from rsclass.base.spelling import is_slip

log = logging.getLogger("rsclass")

OPTION = re.compile(r"`(?P<name>[a-z_]+)=(?P<value>[^`]*)`")
FUNCTION = re.compile(r"`(?P<name>[a-z_]+)\(\)`")


class RsclassError(Exception):
    """A fault that the user can mend. The message names the cause and the remedy.

    Examples
    --------
    >>> try:
    ...     rsclass.open_scene("scenes/olinda.tif", tile_size=0)
    ... except rsclass.RsclassError as error:
    ...     print(error.options)
    ['tile_size']
    """

    @property
    def options(self) -> list[str]:
        """The options that the message names."""
        return list(dict.fromkeys(found["name"] for found in OPTION.finditer(str(self))))


class InputError(RsclassError, ValueError):
    """A file, array or setting cannot be used as given.

    Examples
    --------
    >>> rsclass.open_scene("scenes/olinda.tif", bands="gren")
    Traceback (most recent call last):
    rsclass.base.errors.InputError: olinda.tif has no band 'gren'. Did you mean 'green'? ...
    """


class UnreadableError(InputError):
    """A raster cannot be opened or read."""


class UnusedOptionError(InputError):
    """Options name what the input does not have. `reasons` holds a message for each option's name and value."""

    def __init__(self, reasons: Mapping[tuple[str, str], str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons

    def __str__(self) -> str:
        return " ".join(self.reasons.values())


class OutputError(RsclassError, OSError):
    """A result cannot be written.

    Examples
    --------
    >>> rsclass.stack("scenes/olinda.tif", "scenes/olinda.tif")
    Traceback (most recent call last):
    rsclass.base.errors.OutputError: ...
    """


class MissingExtraError(RsclassError, ImportError):
    """A feature needs a package that is not installed.

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> try:
    ...     model = rsclass.RandomForest().fit(samples)
    ... except rsclass.MissingExtraError:
    ...     model = rsclass.MaximumLikelihood().fit(samples)
    """


def require(condition: object, message: str) -> None:
    """Raise `InputError` unless `condition` holds."""
    if not condition:
        raise InputError(message)


def announce(notes: Iterable[str]) -> None:
    """Tell the user about something that changes a result."""
    for note in notes:
        log.warning("%s", note)


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items for a message, cutting a long list short."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def counted(number: int, noun: str) -> str:
    """Write "1 pixel" or "2,000 pixels"."""
    plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Offer the one choice that a word is a mistyping of, as a sentence with a leading space."""
    close = {choice.casefold(): choice for choice in choices if is_slip(word, choice)}
    return f" Did you mean '{close.popitem()[1]}'?" if len(close) == 1 else ""


def unknown(kind: str, word: str, choices: Iterable[str], where: str = "") -> InputError:
    """Build the error for a name that is not among `choices`."""
    choices = list(choices)
    start = f"{where} has" if where else "There is"
    return InputError(f"{start} no {kind} '{word}'.{suggestion(word, choices)} Choose from: {listing(choices, 30)}.")


def import_extra(module: str, extra: str, feature: str) -> ModuleType:
    """Import an optional dependency, or say what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = {"sklearn": "scikit-learn skops"}.get(extra, extra)
        raise MissingExtraError(
            f"{feature} needs the '{extra}' extra. Install it with: pip install {package} "
            f'(or pip install ".[{extra}]" in the rsclass folder).'
        ) from error


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
