"""ArcGIS's raster attribute table, NAME.tif.vat.dbf."""

import re
from pathlib import Path

from rsclass.base.errors import UnreadableError

_NAMING_WORDS = ("class.*name", "class", "name|label|cover")
"""What the field of class names may be called, the likeliest first."""
_MOST_ROWS = 2**16
"""One for each 16-bit value. A damaged header can claim billions."""


def value_table_of(raster: str) -> Path | None:
    tables = (Path(raster + suffix) for suffix in (".vat.dbf", ".VAT.DBF"))
    return next((table for table in tables if table.is_file()), None)


def _name_field(texts: list[str]) -> str | None:
    likely = [field for words in _NAMING_WORDS for field in texts if re.search(words, field)]
    if likely:
        return likely[0]
    return texts[0] if len(texts) == 1 else None


def read_value_names(table: Path, encoding: str | None) -> dict[int, str]:
    import pyogrio.errors
    import pyogrio.raw

    try:
        about, _, _, values = pyogrio.raw.read(table, read_geometry=False, encoding=encoding, max_features=_MOST_ROWS)
        columns = {field.lower(): column for field, column in zip(about["fields"], values)}
        name_field = _name_field([field for field, column in columns.items() if column.dtype == object])
        if name_field is None or "value" not in columns:
            return {}
        return {int(value): str(name or "") for value, name in zip(columns["value"], columns[name_field])}
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, ValueError, TypeError, LookupError) as error:
        raise UnreadableError(
            f"Cannot read the class names in {table.name} ({error}). Name its encoding with `encoding=`, or remove it."
        ) from error
