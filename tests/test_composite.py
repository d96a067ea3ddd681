"""Composites, against NumPy on pixels that rasterio reads and places."""

import datetime
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rioxarray
import xarray
from affine import Affine
from helpers import CRS, LT05, NAMES, TRANSFORM, box, planted, read, stripe_rois, write_raster, write_shapes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.warp import transform as reproject

import rsclass
from rsclass.kernels import series
from rsclass.scenes.composite import pile
from rsclass.scenes.composite.dates import date_in

ROLES = ["blue", "green", "red", "nir", "swir1", "swir2"]


def oracle(statistic, stack):
    """`stack` is `(dates, bands, ...)`, with NaN where a date is not clear."""
    stack = np.asarray(stack, float)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        if statistic == "median":
            return np.nanmedian(stack, axis=0)
        if statistic != "medoid":
            levels = [float(word[1:]) for word in statistic.split(",")]
            return np.nanpercentile(stack, levels, axis=0).swapaxes(0, 1).reshape(-1, *stack.shape[2:])
    sums = np.array([np.nansum(np.linalg.norm(stack - date, axis=1), axis=0) for date in stack])
    sums[np.isnan(stack[:, 0])] = np.inf
    first_least = (sums <= sums.min(axis=0) * (1 + 1e-13)).argmax(axis=0)
    return np.take_along_axis(stack, first_least[None, None], axis=0)[0]


def as_floats(scene):
    values, valid = scene.read()
    return np.where(valid, values, np.nan)


def placed(values, path, grid):
    """The file's `values` under each pixel centre of `grid`."""
    x, y = grid.transform @ np.meshgrid(np.arange(grid.width) + 0.5, np.arange(grid.height) + 0.5)
    with rasterio.open(path) as file:
        own = np.array(reproject(grid.crs, file.crs, x.ravel(), y.ravel()))
        cols, rows = np.floor(np.array(~file.transform @ tuple(own)) + 1e-6).astype(int).reshape(2, *x.shape)
        inside = (cols >= 0) & (cols < file.width) & (rows >= 0) & (rows < file.height)
    return np.where(inside, values[:, rows * inside, cols * inside], np.nan)


def cloudy_dates(count=5):
    """Files with a cloud of 0 in each, and their values with NaN there."""
    paths, stack = [], []
    for date in range(count):
        values = planted(date)[0].astype("u2")
        values[:, 5 * date : 5 * date + 22, 10:50] = 0
        paths.append(write_raster(f"scene_2023-08-{date + 10}.tif", values, ROLES, nodata=0))
        stack.append(np.where(values == 0, np.nan, values))
    return paths, np.array(stack)


def flat(path, value, shape=(4, 4), names=("red", "nir"), dtype="u2", **profile):
    return write_raster(path, np.full((len(names), *shape), value, dtype), names, nodata=0, **profile)


@given(st.integers(1, 70), st.integers(1, 600), st.sampled_from(["u1", "i2", "f4", "f8"]))
def test_the_loops_equal_numpy(dates, pixels, dtype):
    random = np.random.default_rng(dates * pixels)
    values = random.integers(-300, 300, (dates, 2, pixels)).astype(dtype)
    clear = random.random((dates, pixels)) < random.random(pixels) * 1.2
    stack = np.where(clear[:, None], values, np.nan)
    if values.dtype.kind == "f":
        values = stack.astype(dtype)
    assert_array_equal(series.percentiles(values, clear, [50])[:, 0], oracle("median", stack))
    found = series.percentiles(values[..., :40], clear[:, :40], [0, 12.5, 90, 100])
    assert_allclose(found.reshape(8, -1), oracle("p0,p12.5,p90,p100", stack[..., :40]), rtol=1e-6, atol=1e-9)
    assert_array_equal(series.medoids(values, clear, [0, 1]), oracle("medoid", stack))


@pytest.mark.parametrize(
    "call",
    [
        lambda values: series.percentiles(values, np.ones((3, 15), bool), [50]),
        lambda values: series.percentiles(values, np.ones((3, 16), bool), [101]),
        lambda values: series.medoids(values, np.ones((3, 16), bool), [2]),
    ],
)
def test_arrays_that_do_not_fit_never_reach_a_loop(call):
    with pytest.raises(ValueError, match=r"boolean|percentile|layers"):
        call(np.ones((3, 2, 16)))


@pytest.mark.parametrize("statistic", ["median", "medoid", "p10,p50,p90", "p25"])
def test_the_file_equals_numpy_and_the_lazy_scene(cli, statistic):
    paths, stack = cloudy_dates()
    report = cli.json("composite", *paths, "-o", "out.tif", "--statistic", statistic, "--count", "count.tif")
    assert_allclose(read("out.tif"), oracle(statistic, stack), rtol=1e-7)
    counts = np.isfinite(stack[:, 0]).sum(axis=0)
    assert_array_equal(read("count.tif"), counts)
    assert report["composite"]["pixels_by_count"] == np.bincount(counts.ravel()).tolist()
    lazy = rsclass.composite(paths, statistic=statistic)
    stored = rsclass.open_scene("out.tif")
    assert stored.bands == lazy.bands
    assert_array_equal(as_floats(stored), as_floats(lazy))
    assert_array_equal(lazy.counts.read().values[0], counts)
    assert rsclass.preview(stored).bands == rsclass.preview(lazy).bands
    assert rsclass.preview(lazy).bands.startswith("swir2")


@pytest.mark.parametrize("statistic", ["median", "medoid"])
def test_tiles_steps_and_the_temporary_file_change_no_pixel(monkeypatch, statistic):
    paths, _ = cloudy_dates(3)
    (x,), (y,) = reproject(CRS, "EPSG:32632", [500_200], [4_999_800])
    other_zone = {"crs": "EPSG:32632", "transform": Affine(30, 0, x, 0, -30, y)}
    paths.append(write_raster("zone.tif", planted(7)[0].astype("u2"), ROLES, **other_zone))
    finer = {"transform": TRANSFORM @ Affine.translation(-5.2, 3.1) @ Affine.scale(0.4)}
    paths.append(write_raster("finer.tif", planted(8)[0].astype("u2"), ROLES, **finer))
    options = {"statistic": statistic, "add": ["ndvi", "texture:90m"]}
    whole = as_floats(rsclass.composite(paths, **options))
    values, valid = rsclass.composite(paths, **options).read((3, 2, 50, 40), step=7)
    assert_array_equal(np.where(valid, values, np.nan), whole[:, 2:42:7, 3:53:7])
    rsclass.composite(paths, tile_size=16, **options).write("tiled.tif")
    assert_array_equal(read("tiled.tif"), whole)
    monkeypatch.setattr(pile, "MEMORY_BYTES", 0)
    monkeypatch.setattr(pile, "BATCH_BYTES", 50_000)
    monkeypatch.setattr("rsclass.scenes.composite.source._PART_PIXELS", 1200)
    assert_array_equal(as_floats(rsclass.composite(paths, **options)), whole)


def test_a_temporary_folder_that_is_missing(monkeypatch):
    monkeypatch.setattr(pile, "MEMORY_BYTES", 0)
    monkeypatch.setattr("tempfile.tempdir", "missing")
    with pytest.raises(rsclass.OutputError, match="TMPDIR"):
        rsclass.composite(cloudy_dates(2)[0]).read()


def test_another_zone_is_placed_by_nearest_neighbour():
    (x,), (y,) = reproject(CRS, "EPSG:32632", [501_000], [4_999_500])
    first = write_raster("a.tif", planted(0)[0])
    second = write_raster("b.tif", planted(1)[0], crs="EPSG:32632", transform=Affine(30, 0, x, 0, -30, y))
    median = rsclass.composite([first, second])
    assert median.grid.transform == TRANSFORM
    stack = [placed(read(path), path, median.grid) for path in (first, second)]
    assert np.isfinite(stack[1][0]).sum() == pytest.approx(48 * 60, rel=0.02)
    assert np.isclose(as_floats(median), oracle("median", stack), equal_nan=True).mean() > 0.999


def test_the_parts_of_an_earth_engine_export_join_as_advised(cli):
    values, _ = planted()
    names = ["export-0000000000-0000000032.tif", "export-0000000000-0000000000.tif"]
    write_raster(names[0], values[..., 32:], ROLES, transform=TRANSFORM @ Affine.translation(32, 0))
    write_raster(names[1], values[..., :32], ROLES)
    assert "list the files for 'composite'" in cli.fails("info", *names)
    cli("composite", *names, "-o", "joined.tif")
    assert_array_equal(read("joined.tif"), values)
    assert rsclass.open_scene("joined.tif").grid.transform == TRANSFORM


def test_like_clip_and_resolution(cli):
    paths, stack = cloudy_dates(3)
    expected = oracle("median", stack)
    like = flat("like.tif", 1, (10, 20), transform=TRANSFORM @ Affine.translation(50, 4))
    found = as_floats(rsclass.composite(paths, like=like))
    assert_array_equal(found[..., :10], expected[:, 4:14, 50:])
    assert np.isnan(found[..., 10:]).all()
    assert "one of the inputs" in cli.fails("composite", *paths, "--like", like, "-o", like, "--overwrite")
    area = write_shapes("area.gpkg", [box(2, 3, 6, 5), box(20, 30, 4, 4)])
    report = cli.json("composite", *paths, "--clip", area, "-o", "clipped.tif")
    assert sum(report["composite"]["pixels_by_count"]) == 46
    assert_array_equal(read("clipped.tif")[:, :5, :6], expected[:, 3:8, 2:8])
    averaged = stack.reshape(3, 6, 24, 2, 30, 2).mean(axis=(3, 5))
    assert_allclose(as_floats(rsclass.composite(paths, resolution=60))[..., :5], oracle("median", averaged)[..., :5])
    offset = flat("offset.tif", 1, transform=TRANSFORM @ Affine.translation(1, 1) @ Affine.scale(2))
    averaged = stack[..., 1:9, 1:9].reshape(3, 6, 4, 2, 4, 2).mean(axis=(3, 5))
    assert_allclose(as_floats(rsclass.composite(paths, like=offset)), oracle("median", averaged))
    far = flat("far.tif", 1, transform=Affine.translation(9000, 0) @ TRANSFORM)
    assert "No scene overlaps" in cli.fails("composite", *paths, "--like", far, "-o", "none.tif")


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("LC08_L1TP_013032_20180131_20180207_01_T1", "2018-01-31"),
        ("S2B_MSIL2A_20230810T095559_N0509_R122_T33TWL_20230811T120000.SAFE", "2023-08-10"),
        ("HLS.L30.T33TWL.2023222T095559.v2.0.B02.tif", "2023-08-10"),
        ("LT51670552000069JSA00", "2000-03-09"),
        ("ndvi_2015_07_11.tif", "2015-07-11"),
        ("export-0000020230-0020230810.tif", None),
        ("plot_20231345.tif", None),
    ],
)
def test_dates_in_names(name, date):
    assert date_in(name) == (date and datetime.date.fromisoformat(date))


def test_one_observation_a_day(cli):
    first = flat("a_20230810.tif", 10, (4, 2))
    tagged = flat("b.tif", 20)
    with rasterio.open(tagged, "r+") as file:
        file.update_tags(ACQUISITION_DATE="2023-08-10T09:55:59Z")
    paths = [first, tagged, flat("c_20230812.tif", 60)]
    assert rsclass.composite(paths).read().values[0, 0].tolist() == [35, 35, 40, 40]
    assert rsclass.composite(paths, dates="none").read().values[0, 0].tolist() == [20, 20, 40, 40]
    dates = [datetime.date(2020, 1, 1), "2020-01-02", np.datetime64("2020-01-02T10:00")]
    assert rsclass.composite(paths, dates=dates).read().values[0, 0].tolist() == [15, 15, 20, 20]
    assert "1 date for 3 scenes" in cli.fails("composite", *paths, "-o", "out.tif", "--dates", "2020-01-01")


def test_bands_match_by_role_across_sensors():
    values = np.arange(1, 7, dtype="u2")[:, None, None] * np.ones((4, 4), "u2")
    landsat = write_raster("LC08.tif", values, ["B2", "B3", "B4", "B5", "B6", "B7"])
    sentinel = write_raster("S2.tif", values[::-1] + 2, ["B12", "B11", "B8", "B4", "B3", "B2"])
    median = rsclass.composite([landsat, sentinel], bands="5,4")
    assert median.read().values[:, 0, 0].tolist() == [5, 4]
    assert [str(band) for band in median.bands] == ["nir", "4 (red)"]
    assert median.product.sensor is None
    with pytest.raises(rsclass.InputError, match=r"two\.tif lacks band 2 \(blue\)"):
        rsclass.composite([landsat, flat("two.tif", 5)])


def test_units_that_differ_are_refused(cli):
    rsclass.stack(LT05, "toa.tif", reflectance=True)
    assert "Add --reflectance" in cli.fails("composite", LT05, "toa.tif", "-o", "out.tif", "--same-units")
    cli("composite", LT05, "toa.tif", "-o", "out.tif", "--reflectance")
    assert_array_equal(read("out.tif"), read("toa.tif"))
    undeclared = [flat("counts.tif", 3000), flat("fractions.tif", 0.3, dtype="f4")]
    assert "seem to differ" in cli.fails("composite", *undeclared, "-o", "mixed.tif")
    cli("stack", "counts.tif", "--scale", 0.0001, "-o", "scaled.tif")
    cli("composite", "scaled.tif", "fractions.tif", "-o", "mixed.tif", "--same-units")
    assert_allclose(read("mixed.tif"), 0.3)
    flat("plain.tif", 900, names=ROLES)
    assert "are top-of-atmosphere" in cli.fails("composite", "plain.tif", "toa.tif", "-o", "any.tif")
    baselines = [flat(f"S2_{year}0701.tif", 2000, names=("B4", "B8")) for year in (2021, 2022)]
    assert "adds 1000" in cli.fails("composite", *baselines, "-o", "both.tif")


def test_bad_input(cli):
    paths, _ = cloudy_dates(2)
    for statistic, message in {
        "meidan": "mean 'median'",
        "p101": "p0 to p100",
        "p5,p5.0": "twice",
        "": "takes",
    }.items():
        assert message in cli.fails("composite", *paths, "-o", "out.tif", "--statistic", statistic)
    assert "named as different bands" in cli.fails("composite", *LT05.glob("*B[34].TIF"), "-o", "out.tif")
    assert "no valid pixel" in cli.fails("composite", *paths, "-o", "out.tif", "--window", "20,10,5,5")
    nowhere = flat("nowhere.tif", 50, names=ROLES, crs=None, transform=None)
    assert "lacks a CRS" in cli.fails("composite", *paths, nowhere, "-o", "out.tif")
    far = flat("far.tif", 50, names=ROLES, transform=Affine.translation(9e6, -9e6) @ TRANSFORM)
    assert "With far.tif" in cli.fails("composite", *paths, far, "-o", "out.tif")
    assert "list them" in cli.fails("composite", ".", "-o", "out.tif")
    with pytest.raises(rsclass.InputError, match="no scenes"):
        rsclass.composite([])


@pytest.mark.parametrize("damage", ["header", "block"])
def test_an_unreadable_scene_stops_it_by_name_and_leaves_no_file(cli, damage):
    values = np.random.default_rng(0).integers(1, 999, (256, 256), "u2")
    for folder in ("may", "june"):
        Path(folder).mkdir()
        for band in ("red", "nir"):
            write_raster(f"{folder}/{band}.tif", values, compress="deflate")
    content = bytearray(Path("june/nir.tif").read_bytes())
    with rasterio.open("june/nir.tif") as file:
        start = 0 if damage == "header" else int(file.get_tag_item("BLOCK_OFFSET_0_14", "TIFF", 1))
    content[start : start + 500] = bytes(500)
    Path("june/nir.tif").write_bytes(content)
    message = cli.fails("composite", "may", "june", "-o", "out.tif", "--count", "count.tif", "--tile-size", 64)
    assert "june" in message and "nir.tif" in message


def test_indices_are_computed_for_each_date_and_rasters_added_once():
    paths, stack = cloudy_dates()
    heights = write_raster("dem.tif", np.tile(np.arange(60, dtype="f4") * 30, (48, 1)))
    ndvi = (stack[:, 3:4] - stack[:, 2:3]) / (stack[:, 3:4] + stack[:, 2:3])
    spread = rsclass.composite(paths, statistic="p10,p90", bands="none", add=[heights, "ndvi", "slope"])
    assert [band.name for band in spread.bands] == ["dem", "ndvi p10", "ndvi p90", "slope"]
    assert_allclose(as_floats(spread)[1:3], oracle("p10,p90", ndvi), atol=1e-6)
    assert_allclose(as_floats(spread)[3, 30, 30], 45, atol=0.1)
    medoid = as_floats(rsclass.composite(paths, statistic="medoid", add="large=1000*nir/red"))
    assert_array_equal(medoid[:6], oracle("medoid", stack))
    assert_allclose(medoid[6], 1000 * medoid[3] / medoid[2], rtol=1e-6)
    opened = [rsclass.open_scene(path, add="ndvi") for path in paths]
    assert_allclose(as_floats(rsclass.composite(opened))[6:], oracle("median", ndvi), atol=1e-6)
    with pytest.raises(rsclass.InputError, match="different added layers"):
        rsclass.composite([opened[0], paths[1]])


@pytest.mark.parametrize("options", [{}, {"statistic": "p25,p75", "add": "ndvi"}, {"add": ["ndvi", "texture"]}])
def test_it_is_a_scene_like_any_other(options):
    lazy = pickle.loads(pickle.dumps(rsclass.composite(cloudy_dates(7)[0], **options)))
    lazy.write("out.tif").write("report.html")
    assert "Composite and clear observations" in Path("report.html").read_text(encoding="utf-8")
    rsclass.stack(lazy, "stack.tif")
    assert_array_equal(read("stack.tif"), read("out.tif"))
    assert_array_equal(lazy.to_xarray(), read("out.tif"))
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(lazy, stripe_rois()))
    class_map = rsclass.classify(lazy, model)
    assert class_map.legend.names == NAMES
    assert (class_map.to_numpy() == planted()[1]).mean() > 0.95
    assert_array_equal(rsclass.classify("out.tif", model).to_numpy(), class_map.to_numpy())
    assert_array_equal(
        *(rsclass.cluster(scene, rsclass.KMeans(n_clusters=3)).to_numpy() for scene in (lazy, "out.tif"))
    )
    assert rsclass.info(lazy)["scene"]["bands"] == rsclass.info("out.tif")["scene"]["bands"]


def test_options_apply_to_it_later():
    paths, stack = cloudy_dates(7)
    red, nir = oracle("median", stack)[2:4]
    narrowed = rsclass.open_scene(rsclass.composite(paths), bands="nir", add="ndvi")
    assert_allclose(as_floats(narrowed), [nir, (nir - red) / (nir + red)], atol=1e-6)
    assert sum(rsclass.open_scene(narrowed, resolution=60).report()["composite"]["pixels_by_count"]) == 24 * 30


def as_cube(paths):
    """As odc-stac gives it: a variable for each band, with a scene classification."""
    times = np.array([f"2023-08-{10 + date}T10:00" for date in range(len(paths))], "datetime64[ns]")
    cube = xarray.concat([rioxarray.open_rasterio(path) for path in paths], xarray.DataArray(times, dims="time"))
    dataset = cube.assign_coords(band=ROLES).to_dataset("band")
    dataset["scl"] = xarray.where(dataset.red == 0, 9, 4).astype("u1")
    for role in ROLES:
        dataset[role] = dataset[role].where(dataset.scl == 4, 9000).drop_attrs(deep=False).assign_attrs(nodata=0)
    return dataset.drop_attrs(deep=False).assign_coords(spatial_ref=cube.spatial_ref)


def test_arrays_with_a_time_dimension():
    paths, stack = cloudy_dates()
    cube = as_cube(paths)
    for data in (cube, cube.chunk(time=2, x=25), cube.to_dataarray("band"), [cube.isel(time=0), *paths[1:]]):
        assert_array_equal(as_floats(rsclass.composite(data)), oracle("median", stack))
    assert rsclass.composite(cube).grid.crs == CRS
    one_day = cube.assign_coords(time=cube.time.values[0] + np.arange(5) * np.timedelta64(1, "m"))
    assert rsclass.composite(one_day).report()["composite"]["days"] == 1
    with pytest.raises(rsclass.InputError, match="composite"):
        rsclass.open_scene(cube)


def test_each_chunk_is_computed_once():
    paths, stack = cloudy_dates(3)
    computed = []

    def noted(block):
        computed.append(block.shape)
        return block

    cube = as_cube(paths).chunk(time=1)
    cube["red"] = cube.red.copy(data=cube.red.data.map_blocks(noted, meta=cube.red.data._meta))
    rsclass.composite(cube, tile_size=16).write("out.tif")
    assert len(computed) == 3
    assert_array_equal(read("out.tif"), oracle("median", stack))


def test_on_a_cluster(cli):
    from distributed import LocalCluster

    paths, stack = cloudy_dates()
    with LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None, host="127.0.0.1") as cluster:
        running = {"scheduler": cluster.scheduler_address, "tile_size": 32}
        rsclass.composite(paths, **running).write("files.tif")
        rsclass.composite(as_cube(paths).chunk(time=1), **running).write("cube.tif")
    assert_array_equal(read("files.tif"), oracle("median", stack))
    assert_array_equal(read("cube.tif"), read("files.tif"))


def croatian(folder):
    values = np.array([read(folder / f"B0{number}.tif") for number in (2, 3, 4, 8)])
    is_clear = (values > 0).all(axis=0) & ~np.isin(read(folder / "SCL.tif"), [0, 1, 3, 8, 9, 10])
    return np.where(is_clear, values.astype("f4") * np.float32(1e-4), np.nan), folder.name.split("_")[2]


def new_yorker(folder):
    values = np.array([read(*folder.glob(f"*_B{number}.TIF")) for number in range(2, 8)])
    flags = read(*folder.glob("*BQA.TIF"))
    is_flagged = (flags & 0b10001 > 0) | (flags >> 7 & 3 == 3) | (flags >> 11 & 3 == 3)
    return np.where((values > 0).all(axis=0) & ~is_flagged, values, np.nan), folder.name.split("_")[3]


@pytest.mark.parametrize(("name", "reader"), [("series_croatia", croatian), ("series_new_york", new_yorker)])
def test_real_series_equal_numpy(real, name, reader):
    folders = sorted((real / name).iterdir())
    grid = rsclass.composite(folders).grid
    days = {}
    for folder in folders:
        values, day = reader(folder)
        own = placed(values, min(folder.iterdir()), grid)
        days[day] = np.where(np.isnan(days.get(day, own)), own, days.get(day, own))
    stack = np.array([days[day] for day in sorted(days)])
    for statistic in ("median", "medoid"):
        assert_array_equal(
            as_floats(rsclass.composite(folders, statistic=statistic)), oracle(statistic, stack).astype("f4")
        )
    rows = slice(grid.height // 2 - 20, grid.height // 2 + 20)  # NumPy's percentiles are slow
    found = as_floats(rsclass.composite(folders, statistic="p10,p50,p90"))
    assert_allclose(found[:, rows], oracle("p10,p50,p90", stack[:, :, rows]), rtol=1e-7)


def test_what_is_said_to_mend_one_scene_does_not_override_another():
    values = planted()[0][:4]
    write_raster("bare.tif", values)
    write_raster("named.tif", values[::-1], ROLES[:4][::-1])
    with pytest.raises(rsclass.InputError, match="hold for every scene"):
        rsclass.composite(["bare.tif", "named.tif"], band_names=ROLES[:4])
    rsclass.stack("bare.tif", "mended.tif", band_names=ROLES[:4])
    assert_array_equal(rsclass.composite(["mended.tif", "named.tif"]).read().values, values)


def test_layers_that_share_only_a_name_are_refused():
    write_raster("scene.tif", planted()[0])
    rsclass.stack("scene.tif", "a.tif", add="x=nir/red")
    rsclass.stack("scene.tif", "b.tif", add="x=red/nir")
    with pytest.raises(rsclass.InputError, match="x=nir / red, and x=red / nir"):
        rsclass.composite(["a.tif", "b.tif"])


def test_zeros_in_the_corners_of_heights_may_be_the_sea():
    heights = np.tile(np.arange(-5, 15, dtype="int16").clip(0), (10, 1))
    tiles = [
        write_raster("west.tif", heights),
        write_raster("east.tif", heights + 1, transform=TRANSFORM @ Affine.translation(20, 0)),
    ]
    with pytest.raises(rsclass.InputError, match="`nodata='none'`"):
        rsclass.composite(tiles)
    assert_array_equal(as_floats(rsclass.composite(tiles, nodata="none"))[0], np.hstack([heights, heights + 1]))


def test_maps_of_classes_are_refused(olinda_map):
    olinda_map.write("map.tif")
    with pytest.raises(rsclass.InputError, match="map of classes"):
        rsclass.composite(["map.tif", "map.tif"])
