"""A probability sample: how its points are shared among its strata, and the file of points to label."""

from collections.abc import Iterator, Sequence

import numpy as np

from rsclass.base.crs import LONLAT
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.sources import PathLike
from rsclass.base.transitions import DATE_FIELDS
from rsclass.io.csv_out import as_csv
from rsclass.io.outputs import check_outputs, require_suffix, write_file
from rsclass.io.vector_out import layer_writer
from rsclass.report.classes import ListedClass
from rsclass.report.document import Report
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, number

SUFFIXES = (".gpkg", ".geojson", ".csv")
_DECIMALS = 8


@frozen(kw_only=True)
class SampledStratum:
    entry: ListedClass
    pixels: int
    hectares: float | None
    points: int

    def to_json(self) -> Json:
        return self.entry.to_json() | {"pixels": self.pixels, "area_ha": self.hectares, "points": self.points}

    def row(self) -> Row:
        return [self.entry.name_cell, number(self.pixels), number(self.hectares, ",.1f"), number(self.points)]


@frozen
class SamplePlan(Result):
    design: str
    strata: Sequence[SampledStratum]
    has_dates: bool = False
    """Whether the map is one of transitions, whose points may be labelled at both dates."""

    @property
    def points(self) -> int:
        return sum(stratum.points for stratum in self.strata)

    def to_json(self) -> Json:
        strata = [stratum.to_json() for stratum in self.strata]
        return {"sample": {"design": self.design, "n": self.points, "strata": strata}}

    def sections(self) -> Iterator[Section]:
        instructions = (
            "Type each point's true class, by name or id, into the field 'label'. Leave the field 'design' and the "
            "coordinates as they are."
        )
        if self.has_dates:
            instructions += " Or leave 'label' empty, and type the class at each date into 'before' and 'after'."
        yield Section(
            key="sample",
            title=f"A {self.design} sample of {self.points:,} points",
            text=[instructions],
            columns=["Stratum", "Pixels", "Hectares", "Points"],
            rows=[stratum.row() for stratum in self.strata],
        )


def is_on_globe(grid: Grid) -> bool:
    return bool(grid.crs and (grid.crs.is_projected or grid.crs.is_geographic))


def crs_code(grid: Grid) -> str | None:
    """As in "EPSG:32633", if the grid's CRS is exactly one that has a code."""
    authority = grid.crs.to_authority(confidence_threshold=100) if grid.crs else None
    return ":".join(authority) if authority else None


@frozen(eq=False, repr=False, kw_only=True)
class ReferenceSample(Report):
    """Points at pixel centres, in shuffled order. It prints as a `Report` on their strata, and `write` writes them.

    Parameters
    ----------
    grid
        The grid of the map that was sampled.
    rows, cols
        `(points,)` pixels of that grid.
    records
        Each point's field `design`: its stratum, its place, and the sample that it belongs to.
    has_dates
        Whether the file also gets the fields `before` and `after`, as for a change map.

    Examples
    --------
    >>> points = rsclass.sample("training_rois/olinda_training_mask.tif", 20)
    >>> len(points), points.rows.shape
    (20, (20,))
    """

    grid: Grid
    rows: np.ndarray
    cols: np.ndarray
    records: list[str]
    has_dates: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def write(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the points, with an empty field `label` to fill in.

        Parameters
        ----------
        path
            A name that ends in .gpkg, .geojson or .csv.
        overwrite
            Replace an existing file, unless it is the map.

        Examples
        --------
        >>> rsclass.sample("training_rois/olinda_training_mask.tif", 20).write("points.csv")
        """
        suffix = require_suffix(path, SUFFIXES, "a sample")
        check_outputs([path], overwrite, self.files)
        if suffix == ".csv":
            write_file(path, self._points_as_csv(), overwrite)
        else:
            self._write_vector_layer(path, overwrite)

    def _centres(self, crs: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        return self.grid.to_map(self.cols + 0.5, self.rows + 0.5, crs)

    def _fields(self, coordinates: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {
            "point": np.arange(1, len(self) + 1, dtype=np.int32),
            "label": np.full(len(self), None),
            **{name: np.full(len(self), None) for name in DATE_FIELDS if self.has_dates},
            **coordinates,
            "design": np.array(self.records, object),
        }

    def _write_vector_layer(self, path: PathLike, overwrite: bool) -> None:
        import shapely

        x, y = self._centres()
        with layer_writer(path, "Point", self.grid.crs, overwrite) as writer:
            writer.add(shapely.to_wkb(shapely.points(x, y)), self._fields(coordinates={}))

    def _coordinate_columns(self) -> dict[str, np.ndarray]:
        """On the globe, x and y are given only where a code can say what they mean."""
        x, y = self._centres()
        on_grid = {"x": x.round(_DECIMALS), "y": y.round(_DECIMALS)}
        if not is_on_globe(self.grid):
            return on_grid
        lon, lat = self._centres(LONLAT)
        on_globe = {"lon": lon.round(_DECIMALS), "lat": lat.round(_DECIMALS)}
        code = crs_code(self.grid)
        if code is None:
            return on_globe
        return {**on_grid, "crs": np.full(len(self), code), **on_globe}

    def _points_as_csv(self) -> str:
        fields = self._fields(self._coordinate_columns())
        columns = [values.tolist() for values in fields.values()]
        return as_csv([list(fields), *zip(*columns)])
