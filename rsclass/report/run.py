"""A report's notices, and how to reproduce it."""

from collections.abc import Mapping, Sequence

from rsclass._version import __version__
from rsclass.base.frozen import frozen
from rsclass.base.plain import plain
from rsclass.report.result import Json
from rsclass.report.tables import Section, facts


def _labelled(settings: Mapping[str, object]) -> dict[str, str]:
    """The text of each setting that is in force, with nested settings brought to the top."""
    texts: dict[str, str] = {}
    for name, value in settings.items():
        label = name.replace("_", " ").capitalize()
        if isinstance(value, dict):
            texts |= _labelled(value)
        elif value and isinstance(value, list):
            texts[label] = ", ".join(map(str, value))
        elif value or (value == 0 and value is not False):
            texts[label] = str(value)
    return texts


@frozen(kw_only=True)
class Run:
    """`settings` are the job's inputs and options, by name. What is None has no key in the JSON."""

    settings: Mapping[str, object] | None = None
    notes: Sequence[str] | None = None
    command: str | None = None

    def to_json(self) -> Json:
        entries = {"notes": self.notes, "run": self.settings, "version": __version__, "command": self.command}
        return {key: value for key, value in entries.items() if value is not None}

    def reproduction(self) -> Section:
        settings = _labelled(plain(self.settings or {}))
        rows = facts({"Version": f"rsclass {__version__}", "Command": self.command, **settings})
        return Section(key="run", title="To reproduce", rows=rows)
