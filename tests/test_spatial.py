"""Majority, sieve, polygons, runs and resampling, against plain or GDAL versions."""

from collections import Counter
from unittest import mock

import geopandas
import numpy as np
import pytest
import rasterio.features
import rasterio.warp
import shapely
from affine import Affine
from helpers import CRS, TRANSFORM, read, write_raster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import rsclass
from rsclass.base.grid import Grid
from rsclass.base.resample import resample
from rsclass.base.runs import Runs
from rsclass.maps import corner_store, polygons
from rsclass.maps import filtered as filtered_maps


@st.composite
def speckled(draw):
    """A small map of classes 1 to 3 in patches of any grain, with nodata."""
    random = np.random.default_rng(draw(st.integers(0, 9999)))
    shape, grain = (draw(st.integers(1, 70)), draw(st.integers(1, 70))), draw(st.sampled_from([0.1, 0.6, 1.5]))
    values = ndimage.gaussian_filter(random.random((3, *shape)), (0, grain, grain)).argmax(axis=0).astype("u1") + 1
    values[random.random(shape) < draw(st.sampled_from([0, 0.05, 0.4]))] = 0
    values[0, 0] = 1
    return values


def filtered(values, **options):
    return rsclass.filter_map(write_raster("map.tif", values, nodata=0), **options).to_numpy()


@given(speckled(), st.sampled_from([3, 5, 13]), st.sampled_from([16, 32, None]))
def test_majority(values, size, tile_size):
    votes = np.array(
        [ndimage.convolve((values == k) * 1, np.ones((size, size), int), mode="constant") for k in (1, 2, 3)]
    )
    own_wins = np.take_along_axis(votes, (values.clip(1) - 1)[None], 0)[0] == votes.max(axis=0)
    assert_array_equal(
        filtered(values, majority=size, tile_size=tile_size),
        np.where(own_wins | (values == 0), values, votes.argmax(axis=0) + 1),
    )


def regions(values, diagonal):
    structure, out = ndimage.generate_binary_structure(2, 1 + diagonal), np.zeros(values.shape, int)
    for k in (1, 2, 3):
        found = ndimage.label(values == k, structure)[0]
        out += np.where(found, found + out.max(), 0)
    return out


def plain_sieve(values, size, diagonal):
    values, region = np.pad(values, 1), np.pad(regions(values, diagonal), 1)
    small = {r for r, count in Counter(region.ravel()).items() if r and count < size}
    steps = [(r, c) for r in (-1, 0, 1) for c in (-1, 0, 1) if (r or c) and (diagonal or not (r and c))]
    while True:
        votes = {}
        for row, col in np.argwhere(np.isin(region, list(small))):
            for r, c in steps:
                if values[row + r, col + c] and region[row + r, col + c] not in small:
                    votes.setdefault(region[row, col], Counter())[values[row + r, col + c]] += 1
        if not votes:
            return values[1:-1, 1:-1]
        for r, counts in votes.items():
            values[region == r] = max(sorted(counts), key=counts.get)
        small -= set(votes)


@given(speckled(), st.sampled_from([2, 10, 60, 900]), st.sampled_from([4, 8]), st.sampled_from([16, 32, None]))
def test_sieve(values, size, connectivity, tile_size):
    result = filtered(values, sieve=size, connectivity=connectivity, tile_size=tile_size)
    assert_array_equal(result, plain_sieve(values, size, connectivity == 8))


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("usual_pixels", [0, 10**6])
def test_sieve_reaches_far_beyond_its_first_margin(monkeypatch, connectivity, usual_pixels):
    monkeypatch.setattr(filtered_maps, "_MOST_USUAL_MARGIN", 32)
    monkeypatch.setattr(filtered_maps, "_MOST_USUAL_PIXELS", usual_pixels)
    rows, cols = np.indices((40, 130))
    values = ((rows // 2 * 2 + cols // 3) % 3 + 1).astype("u1")
    values[np.random.default_rng(0).random(values.shape) < 0.1] = 0
    values[:8, :8] = 3
    values[-8:, -8:] = 2
    result = filtered(values, sieve=50, connectivity=connectivity, tile_size=16)
    assert_array_equal(result, plain_sieve(values, 50, connectivity == 8))
    assert (result != values).any()


def test_sieve_reads_a_map_with_no_large_region_only_a_few_times(monkeypatch):
    monkeypatch.setattr(filtered_maps, "_MOST_USUAL_PIXELS", 64**2)
    values = (np.indices((200, 200)).sum(axis=0) % 2 + 1).astype("u1")
    sieved = rsclass.filter_map(write_raster("map.tif", values, nodata=0), sieve=4, tile_size=16, workers=1)
    with mock.patch.object(filtered_maps, "sieve", wraps=filtered_maps.sieve) as watched:
        assert_array_equal(sieved.to_numpy(), values)
    assert sum(call.args[0].size for call in watched.call_args_list) < 3 * values.size


def test_sieve_past_its_limit_is_refused(monkeypatch):
    monkeypatch.setattr("rsclass.maps.sieve.MOST_RUNS", 100)
    with pytest.raises(rsclass.RsclassError, match="too far from any region"):
        filtered((np.indices((20, 20)).sum(axis=0) % 2 + 1).astype("u1"), sieve=4)


def test_sieve_on_a_real_map(cli, olinda_map):
    values = read(olinda_map.write("map.tif").files[0])
    cli("filter", "map.tif", "--sieve", 10, "-o", "out.tif")
    assert np.mean(read("out.tif") == rasterio.features.sieve(values, 10)) > 0.98  # GDAL picks the largest neighbour
    assert_array_equal(rasterio.features.sieve(read("out.tif"), 10), read("out.tif"))
    kept = rsclass.open_map("out.tif")
    assert kept.legend == olinda_map.legend
    assert len(kept.provenance.footprint.runs) == len(olinda_map.provenance.footprint.runs)


@given(speckled(), st.sampled_from([1, 200, 10**6]), st.sampled_from([8, 10**6]))
def test_polygons_equal_gdals(values, strip_pixels, long_outline):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(polygons, "_STRIP_PIXELS", strip_pixels)
        patch.setattr(polygons, "_BATCH_BYTES", 30_000)
        patch.setattr(corner_store, "_LONG_OUTLINE", long_outline)
        patch.setattr(corner_store, "_GROUP_CORNERS", 10 * long_outline)
        count = rsclass.vectorize(write_raster("map.tif", values, nodata=0), "out.gpkg", overwrite=True)
    found = geopandas.read_file("out.gpkg")
    theirs = rasterio.features.shapes(values, values > 0, transform=TRANSFORM)
    assert sorted(zip(found.normalize().to_wkt(), found["class"])) == sorted(
        (shapely.geometry.shape(s).normalize().wkt, k) for s, k in theirs
    )
    assert found.is_valid.all()
    assert count == len(found)
    assert_allclose(found["area_ha"], found.area / 1e4)
    assert_allclose(found["pixels"], found.area / 900)


def test_polygons_are_the_same_for_any_tiling(cli, olinda_map):
    olinda_map.write("map.tif")
    for name, size in (("a.gpkg", 16), ("b.gpkg", 999), ("c.geojson", 64)):
        cli("vectorize", "map.tif", "-o", name, "--tile-size", size)
    a, b, c = map(geopandas.read_file, ("a.gpkg", "b.gpkg", "c.geojson"))
    assert a.equals(b)
    assert a.groupby("name")["pixels"].sum().to_dict() == dict(zip(olinda_map.legend.names, olinda_map.counts))
    assert_allclose(c.to_crs(a.crs).area, a.area, 1e-3)


@given(speckled())
def test_runs_and_patches(values):
    rows, cols = np.nonzero(values)
    runs, window = Runs.of_pixels(rows, cols, values[rows, cols]), Grid(*values.shape[::-1]).window
    assert_array_equal(runs.mask(window), values > 0)
    assert_array_equal(runs.pixels(window), [np.flatnonzero(values), values[rows, cols]])
    ours, theirs = np.repeat(runs.patches(), runs.lengths), regions(values, True)[rows, cols]
    assert len(set(zip(ours, theirs))) == len(set(ours)) == len(set(theirs))


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        (CRS, Affine(7, 0, 500_103, 0, -7, 4_999_900)),
        (CRS, Affine(100, 0, 499_000, 0, -100, 5_000_333)),
        ("EPSG:4326", Affine(3e-4, 0, 14.99, 0, -3e-4, 45.16)),
    ],
)
def test_resampling_takes_the_pixel_under_each_centre(crs, transform):
    values = np.random.default_rng(0).integers(1, 99, (150, 170)).astype("u1")
    source, target = (
        Grid(w, h, t, rasterio.CRS.from_string(c))
        for w, h, t, c in ((170, 150, transform, crs), (90, 80, TRANSFORM, CRS))
    )
    x, y = TRANSFORM @ tuple(axis.ravel() + 0.5 for axis in np.meshgrid(range(90), range(80)))
    cols, rows = np.floor(np.add(~transform @ tuple(np.array(rasterio.warp.transform(CRS, crs, x, y))), 1e-9)).astype(
        int
    )
    expected = np.pad(values, 999)[rows + 999, cols + 999].reshape(80, 90)
    found = np.zeros((80, 90), "u1")
    for tile in target.window.split(32, 48):
        found[tile.slices_in(target.window)] = resample(
            lambda w: values[w.slices_in(source.window)], source, target, tile, 0, "u1"
        )
    assert expected.any()
    assert np.mean(found != expected) < 1e-3
