"""Layers that are added to a scene: indices, expressions, texture, slope and other rasters."""

import json
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rioxarray
import xarray as xr
from affine import Affine
from helpers import CRS, LT05, OLINDA, TRAINING, TRANSFORM, planted, read, stripe_rois, write_raster
from rasterio.warp import Resampling, reproject, transform
from scipy import ndimage
from sklearn.cluster import KMeans as SklearnKMeans
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rsclass
from rsclass import InputError

ROLES = ["blue", "green", "red", "nir", "swir1", "swir2"]
SHAPE = (48, 60)


def names(scene):
    return [band.name for band in scene.bands]


def layer(scene, name):
    values, valid = scene.read()
    return np.where(valid, values[names(scene).index(name)], np.nan)


@pytest.fixture
def scene():
    return write_raster("scene.tif", planted()[0])


def heights(shape=SHAPE, seed=1):
    return (ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 3) * 900 + 1500).astype("float32")


def in_degrees(path, surface, pixel=0.0004):
    """A raster in longitude and latitude around the test scene, holding a function of UTM coordinates."""
    grid = Affine(pixel, 0, 14.99, 0, -pixel, 45.16)
    rows, cols = np.indices((round(0.03 / pixel), round(0.045 / pixel)))
    lon, lat = grid @ (cols + 0.5, rows + 0.5)
    x, y = (np.reshape(axis, rows.shape) for axis in transform("EPSG:4326", CRS, lon.ravel(), lat.ravel()))
    return write_raster(path, surface(x, y).astype("float32"), crs="EPSG:4326", transform=grid)


def plane(x, y):
    return 0.3 * (x - 500_000) + 0.4 * (5_000_000 - y)


def scene_coordinates():
    rows, cols = np.indices(SHAPE)
    return TRANSFORM @ (cols + 0.5, rows + 0.5)


# Indices and expressions


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [5, 3, 1, 0, 2, 4]])
def test_indices_follow_their_published_formulas_wherever_the_bands_lie(order):
    values = planted()[0].astype("float32") / 500
    blue, green, red, nir, swir1, swir2 = values.astype(float)
    expected = {
        "ndvi": (nir - red) / (nir + red),
        "evi": 2.5 * (nir - red) / (nir + 6 * red - 7.5 * blue + 1),
        "savi": 1.5 * (nir - red) / (nir + red + 0.5),
        "ndwi": (green - nir) / (green + nir),
        "mndwi": (green - swir1) / (green + swir1),
        "ndbi": (swir1 - nir) / (swir1 + nir),
        "ndmi": (nir - swir1) / (nir + swir1),
        "nbr": (nir - swir2) / (nir + swir2),
    }
    path = write_raster("scene.tif", values[order], [ROLES[position] for position in order])
    scene = rsclass.open_scene(path, add=[name.upper() for name in expected])
    assert names(scene) == [*ROLES, *expected]
    for name, index in expected.items():
        np.testing.assert_allclose(layer(scene, name), index.clip(-1, 1), atol=2e-5)


def test_bytes_do_not_wrap_and_the_bands_need_not_be_chosen(scene):
    values = planted()[0].astype(float)
    opened = rsclass.open_scene(scene, bands="blue", add=["gap=red-nir", "ndvi"])
    assert names(opened) == ["1", "gap", "ndvi"]
    np.testing.assert_array_equal(layer(opened, "gap"), values[2] - values[3])
    assert names(rsclass.open_scene(scene, bands="none", add="ndvi, nbr")) == ["ndvi", "nbr"]


def test_an_index_of_dark_water_stays_in_range_and_leaves_no_hole():
    values = np.full((6, 1, 4), 0.05, "float32")
    values[2:4, 0] = [[0.01, -0.01, 0, 0.02], [-0.03, -0.03, 0, -0.02]]
    path = write_raster("scene.tif", values)
    assert layer(rsclass.open_scene(path, add="ndvi"), "ndvi").tolist() == [[-1, 0, 0, -1]]
    assert rsclass.open_scene(path, add="x=1/(nir+red)").read().valid.tolist() == [[True, True, False, False]]


@pytest.mark.parametrize("index", ["evi", "savi"])
def test_an_index_of_reflectance_refuses_other_values(index, scene):
    with pytest.raises(InputError, match=r"holds DN\. Add `reflectance=True`"):
        rsclass.open_scene(LT05, add=index)
    assert index in names(rsclass.open_scene(LT05, add=index, reflectance=True))
    for path in (scene, write_raster("floats.tif", planted()[0].astype("float32"))):
        with pytest.raises(InputError, match=r"needs reflectance.*`scale=`"):
            rsclass.open_scene(path, add=index)
        assert index in names(rsclass.open_scene(path, add=index, scale=0.002))


@pytest.mark.parametrize(
    "text", ["x=(NIR − Red) × 2 ^ 2", "x = ( B4-b03 )*4", "x=-(red - nir) / 0.25", "x=4*ndvi*(nir+red)"]
)
def test_an_expression_as_people_type_it(text, scene):
    values = planted()[0].astype(float)
    np.testing.assert_allclose(layer(rsclass.open_scene(scene, add=text), "x"), 4 * (values[3] - values[2]), atol=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x=open('ran', 'w')", "no arithmetic"),
        ("x=nir.__class__", "no arithmetic"),
        ("x=[nir for nir in red]", "no arithmetic"),
        ("x=nir*0,5", "decimal point"),
        ("x=nir if red else 1", "no arithmetic"),
        ("x=(nir", "no arithmetic"),
        ("x=" + "-" * 5000 + "nir", "limit"),
        ("x=9**9**9", "names no band"),
        ("x=nir/gren", "Did you mean 'green'"),
        ("x=nir_august/red", "no band or earlier layer"),
        ("x=", "is empty"),
        ("nir/red", "NAME=EXPRESSION"),
        ("nvdi", "Did you mean 'ndvi'"),
        ("red=nir*2", "name of a band"),
        ("my index=nir", "cannot name a layer"),
        ("ndvi,ndvi", "already has a layer"),
        ("dem.tif", "does not exist"),
        ("texture:4", "odd"),
        ("texture:999", "from 3 to 101"),
        ("slope", "needs heights"),
    ],
)
def test_what_cannot_be_added_is_named(text, message, scene, tmp_path):
    with pytest.raises(InputError, match=message):
        rsclass.open_scene(scene, add=text)
    assert not (tmp_path / "ran").exists()


def test_an_index_asks_which_band_is_which():
    path = write_raster("four.tif", planted()[0][:4])
    with pytest.raises(InputError, match="`band_names=`"):
        rsclass.open_scene(path, add="ndvi")
    assert names(rsclass.open_scene(path, add="ndvi", band_names="blue,green,red,nir"))[-1] == "ndvi"


# Texture and slope


@pytest.mark.parametrize(("text", "band", "side"), [("texture", 3, 5), ("texture:red:3", 2, 3), ("texture:270m", 3, 9)])
def test_texture_is_the_deviation_of_the_valid_neighbours(text, band, side):
    values = planted()[0]
    values[:, 10:14, 20:30] = 0
    scene = rsclass.open_scene(write_raster("scene.tif", values, nodata=0), add={"t": text})
    known = np.where(values[band] == 0, np.nan, values[band])
    squares = np.lib.stride_tricks.sliding_window_view(np.pad(known, side // 2, constant_values=np.nan), (side, side))
    expected = np.full(SHAPE, np.nan)
    expected[values[0] > 0] = np.nanstd(squares[values[0] > 0], axis=(1, 2))
    np.testing.assert_allclose(layer(scene, "t"), expected, rtol=1e-6)


def test_slope_equals_gdaldem(scene):
    write_raster("dem.tif", heights())
    subprocess.run(["gdaldem", "slope", "-q", "dem.tif", "slope.tif"], check=True)
    found = layer(rsclass.open_scene(scene, add=["dem.tif", "slope"]), "slope")
    np.testing.assert_allclose(found[1:-1, 1:-1], read("slope.tif")[1:-1, 1:-1], atol=1e-3)


def test_a_plane_in_another_crs_keeps_its_heights_and_slope_to_the_edge(scene):
    opened = rsclass.open_scene(scene, add=[in_degrees("srtm.tif", plane), "slope"])
    np.testing.assert_allclose(layer(opened, "srtm"), plane(*scene_coordinates()), atol=0.02)
    np.testing.assert_allclose(layer(opened, "slope"), np.degrees(np.arctan(0.5)), atol=0.02)


def test_slope_on_a_grid_in_degrees_is_measured_in_metres():
    path = in_degrees("dem.tif", plane)
    slopes = layer(rsclass.open_scene(path, bands="none", add=[path, "slope"]), "slope")
    np.testing.assert_allclose(slopes, np.degrees(np.arctan(0.5)), atol=0.03)


# Other rasters


@pytest.mark.parametrize(("side", "method"), [(70, Resampling.bilinear), (10, Resampling.average)])
def test_a_raster_is_interpolated_or_averaged_as_gdal_does_it(side, method, scene):
    own = Affine(side, 0, 499_790, 0, -side, 5_000_210)
    values = heights((2100 // side, 2400 // side))
    expected = np.empty(SHAPE, "float32")
    reproject(values, expected, src_transform=own, src_crs=CRS, dst_transform=TRANSFORM, dst_crs=CRS, resampling=method)
    opened = rsclass.open_scene(scene, add=write_raster("dem.tif", values, transform=own))
    np.testing.assert_allclose(layer(opened, "dem"), expected, atol=1e-2)


def test_the_sea_is_a_height_and_a_void_spreads_nowhere(scene):
    values = np.zeros((24, 30), "int16")
    values[:, 15:] = 100
    values[5, 20] = -32768
    found = layer(
        rsclass.open_scene(scene, add=write_raster("dem.tif", values, transform=TRANSFORM @ Affine.scale(2))), "dem"
    )
    assert np.argwhere(np.isnan(found)).tolist() == [[10, 40], [10, 41], [11, 40], [11, 41]]
    assert (found[:, :29] == 0).all()
    assert np.nanmin(found[:, 31:]) == 100


def with_cloud(path, seed, cloud, **profile):
    qa = np.full((1, *SHAPE), 21824, "uint16")
    qa[0][cloud] = 22280
    return write_raster(path, np.vstack([planted(seed)[0], qa]), [*ROLES, "QA_PIXEL"], **profile)


def test_another_date_keeps_its_own_clouds(caplog):
    with_cloud("may.tif", 0, np.s_[:2])
    with_cloud("august.tif", 1, np.s_[6:10], transform=TRANSFORM @ Affine.translation(0.25, 0.25))
    scene = rsclass.open_scene("may.tif", add=["august.tif", "ndvi:august"])
    assert names(scene) == [*ROLES, *(f"{role}_august" for role in ROLES), "ndvi_august"]
    assert np.flatnonzero(~scene.read().valid.all(axis=1)).tolist() == [0, 1, 6, 7, 8, 9]
    assert scene.cloud_share() == 6 / 48
    rsclass.read_samples(scene, stripe_rois())
    assert "120 pixels under cloud" in caplog.text
    assert rsclass.open_scene(scene, keep_clouds=True).read().valid.all()


def test_what_is_said_of_a_scene_holds_for_a_date_like_it_but_not_for_heights():
    for name, rows in (("may.tif", 0), ("august.tif", 5)):
        marks = np.zeros((1, *SHAPE), "uint8")
        marks[0, rows] = 4
        write_raster(name, np.vstack([planted()[0], marks]))
    write_raster("dem.tif", heights())
    options = {"cloud_band": 7, "cloud_values": [4], "scale": 0.002, "bands": "red,nir"}
    scene = rsclass.open_scene("may.tif", add=["august.tif", "dem.tif"], **options)
    assert names(scene) == ["3", "4", "red_august", "nir_august", "dem"]
    assert np.flatnonzero(~scene.read().valid.all(axis=1)).tolist() == [0, 5]
    np.testing.assert_array_equal(layer(scene, "nir_august"), layer(scene, "4"))
    np.testing.assert_array_equal(layer(scene, "dem")[10], heights()[10])


def test_reflectance_converts_an_added_product_too():
    scene = rsclass.open_scene(rsclass.open_scene(LT05, add={"again": LT05}), reflectance=True)
    np.testing.assert_array_equal(layer(scene, "nir_again"), layer(scene, "4"))
    assert len({layer.units for layer in scene.layers}) == 1


def test_a_raster_that_covers_little_or_nothing_is_not_passed_over(scene, caplog):
    half = write_raster("half.tif", heights()[:, :30])
    assert rsclass.open_scene(scene, add=half).read().valid.mean() == 0.5
    assert "half.tif covers 50%" in caplog.text
    with pytest.raises(InputError, match="does not overlap this part"):
        rsclass.open_scene(scene, add=half, window=(40, 0, 20, 20))
    with pytest.raises(InputError, match="does not overlap the scene"):
        rsclass.open_scene(scene, add=write_raster("far.tif", heights(), crs="EPSG:32610"))


def test_an_added_raster_is_an_input_that_is_never_replaced(scene):
    dem = write_raster("dem.tif", heights())
    with pytest.raises(rsclass.RsclassError, match="input"):
        rsclass.stack(scene, dem, add=dem, overwrite=True)
    np.testing.assert_array_equal(read(dem), heights())


@pytest.mark.parametrize("seed", range(4))
def test_no_window_or_step_changes_a_value(seed):
    random = np.random.default_rng(seed)
    with_cloud("may.tif", 0, random.random(SHAPE) < 0.05)
    turned = TRANSFORM @ Affine.rotation(random.uniform(-20, 20)) @ Affine.scale(random.uniform(0.6, 1.4))
    with_cloud("august.tif", 1, random.random(SHAPE) < 0.05, transform=turned)
    in_degrees("dem.tif", lambda x, y: heights(x.shape), pixel=random.choice([0.0001, 0.0009]))
    add = ["texture:7", "dem.tif", "slope", "august.tif", "texture:nir_august:3", "x=ndvi*slope"]
    scene = pickle.loads(pickle.dumps(rsclass.open_scene("may.tif", add=add)))
    values, valid = scene.read()
    assert 0.1 < valid.mean() < 1
    for _ in range(12):
        col, row, width, height, step = random.integers([0, 0, 1, 1, 1], [40, 30, 20, 18, 4]).tolist()
        place = np.s_[..., row : row + height : step, col : col + width : step]
        part = rsclass.open_scene(scene, window=(col, row, width, height)).read(step=step)
        np.testing.assert_array_equal(part.valid, valid[place])
        np.testing.assert_array_equal(part.values[:, part.valid], values[place][:, part.valid])


def test_dask_arrays_give_the_map_of_their_files(scene):
    dem = in_degrees("dem.tif", lambda x, y: heights(x.shape))
    model = rsclass.MinimumDistance().fit(rsclass.read_samples(scene, stripe_rois(), add=["texture", dem, "slope"]))
    expected = rsclass.classify(scene, model, add=dem).to_numpy()
    lazy, lazy_dem = (rioxarray.open_rasterio(path, chunks={"x": 17, "y": 13}) for path in (scene, dem))
    found = rsclass.classify(lazy, model, add={"dem": lazy_dem}, tile_size=16)
    np.testing.assert_array_equal(found.to_xarray().values, expected)


# Units


@pytest.mark.parametrize(
    ("model", "oracle"),
    [
        (rsclass.MinimumDistance(), [NearestCentroid()]),
        (rsclass.NearestNeighbors(n_neighbors=1), [KNeighborsClassifier(1)]),
        (rsclass.MinimumDistance(reduce="pca:3"), [PCA(3), NearestCentroid()]),
    ],
)
def test_methods_of_distance_standardise_and_say_so(model, oracle, scene, caplog):
    opened = rsclass.open_scene(scene, add=["ndvi", write_raster("dem.tif", heights())])
    samples = rsclass.read_samples(opened, stripe_rois())
    pixels = opened.read().values.reshape(8, -1).T.astype(float)
    expected = make_pipeline(StandardScaler(), *oracle).fit(samples.X.astype(float), samples.y).predict(pixels)
    rsclass.save_model(model.clone().fit(samples), "model.json")
    np.testing.assert_array_equal(rsclass.classify(opened, "model.json").to_numpy().ravel(), expected)
    assert "standardised" in caplog.text


@pytest.mark.parametrize("method", ["mindist", "maxlik", "knn", "mixture", "kmeans", "fuzzy-kmeans", "isodata"])
def test_the_units_of_a_layer_change_no_pixel(method, scene):
    maps = []
    for factor in (1, 1024):
        opened = rsclass.open_scene(scene, add=write_raster(f"dem{factor}.tif", heights() / factor))
        model = rsclass.models.as_model(method)
        if isinstance(model, rsclass.models.Clusterer):
            maps.append(rsclass.cluster(opened, model.set_params(n_clusters=4)).to_numpy())
        else:
            maps.append(
                rsclass.classify(
                    opened, model.fit(rsclass.read_samples(opened, stripe_rois(f"{factor}.gpkg")))
                ).to_numpy()
            )
    np.testing.assert_array_equal(*maps)


def test_clusters_are_found_in_standard_units_and_reported_in_their_own(scene):
    opened = rsclass.open_scene(scene, add=write_raster("dem.tif", heights()))
    pixels = opened.read().values.reshape(7, -1).T.astype(float)
    start = pixels[[5, 25, 45]]
    scaler = StandardScaler().fit(pixels)
    oracle = SklearnKMeans(3, init=scaler.transform(start), tol=0).fit(scaler.transform(pixels))
    centres = rsclass.cluster(opened, rsclass.KMeans(3, init=start, tol=0)).model.cluster_centers_
    expected = scaler.inverse_transform(oracle.cluster_centers_)
    np.testing.assert_allclose(np.sort(centres, axis=0), np.sort(expected, axis=0), rtol=1e-6)


def test_a_plain_scene_is_not_standardised(scene, caplog):
    model = rsclass.MinimumDistance().fit(rsclass.read_samples(scene, stripe_rois()))
    assert model.means_.min() > 15
    assert "standardised" not in caplog.text


# Bands that a user put in


@pytest.mark.parametrize(
    ("others", "used"),
    [
        (["NDVI", "elevation", "soil moisture"], ["NDVI", "elevation", "soil moisture"]),
        (["rededge1", "nir08", "nir09", "coastal", "aot", "visual"], []),
        (["cloud_probability", "dataMask", "label", "count", "CloudScore", "landcover", "rainfall"], ["rainfall"]),
    ],
)
def test_a_users_own_bands_are_used_by_default(others, used):
    values = np.vstack([planted()[0], *(heights()[None] for _ in others)])
    path = write_raster("scene.tif", values, [*ROLES, *others])
    dataset = xr.Dataset({name: (("y", "x"), band) for name, band in zip([*ROLES, *others], values)})
    for source in (path, dataset):
        assert names(rsclass.open_scene(source)) == [*ROLES, *used]


def test_a_users_heights_are_not_scaled_and_do_not_hide_the_collar():
    values = np.vstack([planted()[0], heights()[None]]).astype("int16")
    values[:6, :3] = 0
    values[6, 40] = 0
    scene = rsclass.open_scene(write_raster("scene.tif", values, [*ROLES, "elevation"]), scale=0.002, add="slope")
    assert np.flatnonzero(~scene.read().valid.all(axis=1)).tolist() == [0, 1, 2]
    np.testing.assert_array_equal(layer(scene, "elevation")[3:], values[6, 3:])
    model = rsclass.MinimumDistance().fit(rsclass.read_samples(scene, stripe_rois()))
    assert "standardised" in model.notes_[0]


def test_a_model_of_a_users_band_takes_it_from_an_added_raster(scene):
    both = write_raster("both.tif", np.vstack([planted()[0], heights()[None]]), [*ROLES, "elevation"])
    model = rsclass.MinimumDistance().fit(rsclass.read_samples(both, stripe_rois()))
    with pytest.raises(InputError, match="`add='elevation=FILE'`"):
        rsclass.classify(scene, model)
    write_raster("dem.tif", heights())
    found = rsclass.classify(scene, model, add="elevation=dem.tif")
    np.testing.assert_array_equal(found.to_numpy(), rsclass.classify(both, model).to_numpy())


# Models and stacks

EVERYTHING = ["ndvi", "dem.tif", "slope", "texture", "august.tif", "change=ndvi - (nir_august - red_august) / 255"]


@pytest.fixture
def trained(scene):
    in_degrees("dem.tif", lambda x, y: heights(x.shape))
    write_raster("august.tif", planted(1)[0])
    opened = rsclass.open_scene(scene, add=EVERYTHING)
    model = rsclass.MinimumDistance().fit(rsclass.read_samples(opened, stripe_rois()))
    rsclass.save_model(model, "model.json")
    return model.predict(opened.read().values.reshape(len(opened.bands), -1).T).reshape(SHAPE)


def test_a_model_computes_its_formulas_and_asks_for_its_rasters(trained):
    reordered = write_raster("other.tif", planted()[0][::-1], ROLES[::-1])
    with pytest.raises(InputError, match="`add='dem=FILE'` `add='august=FILE'`"):
        rsclass.classify(reordered, "model.json")
    for add in (["august.tif", "dem.tif"], EVERYTHING, {"DEM": "dem.tif", "august": rsclass.open_scene("august.tif")}):
        np.testing.assert_array_equal(rsclass.classify(reordered, "model.json", add=add).to_numpy(), trained)
    assert "dem.tif" not in json.dumps(json.loads(Path("model.json").read_text())["bands"])


def test_one_raster_of_another_name_stands_in_with_a_notice(trained, scene, caplog):
    write_raster("september.tif", planted(1)[0])
    found = rsclass.classify(scene, "model.json", add=["september.tif", "dem.tif"])
    np.testing.assert_array_equal(found.to_numpy(), trained)
    assert "september.tif stands for the model's raster august" in caplog.text


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (["dem.tif", "august.tif", "nbr"], "not trained with nbr"),
        (["dem.tif", "august.tif", "texture=texture:9"], "computes it by itself"),
        (["dem.tif", "august=dem.tif"], "nir_august"),
    ],
)
def test_a_model_refuses_layers_that_are_not_its_own(add, message, trained, scene):
    with pytest.raises(InputError, match=message):
        rsclass.classify(scene, "model.json", add=add)


def test_a_model_file_cannot_name_a_file_to_open(trained, scene):
    data = json.loads(Path("model.json").read_text())
    data["bands"][6]["formula"] = "dem.tif"
    Path("model.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match="no arithmetic"):
        rsclass.classify(scene, "model.json", add=["dem.tif", "august.tif"])


def test_a_stack_classifies_the_same_and_trains_the_same_model(trained, scene):
    rsclass.stack(scene, "stack.tif", add=EVERYTHING)
    with rasterio.open("stack.tif") as file:
        assert file.descriptions[5:9] == ("B7 swir2", "ndvi", "dem", "slope")
    for copy in (
        "stack.tif",
        rioxarray.open_rasterio("stack.tif"),
        rsclass.open_scene(scene, add=EVERYTHING).to_xarray(),
    ):
        np.testing.assert_array_equal(rsclass.classify(copy, "model.json").to_numpy(), trained)
        again = rsclass.MinimumDistance().fit(rsclass.read_samples(copy, "rois.gpkg"))
        np.testing.assert_array_equal(rsclass.classify(scene, again, add=["dem.tif", "august.tif"]).to_numpy(), trained)


def test_a_model_keeps_the_scale_of_its_texture_at_another_resolution(scene):
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, stripe_rois(), add="texture"))
    finer = rsclass.classify(scene, model, resolution=10, same_units=True).scene
    np.testing.assert_array_equal(
        layer(finer, "texture"), layer(rsclass.open_scene(scene, resolution=10, add="texture:15"), "texture_15")
    )


def test_a_batch_is_made_again_when_an_added_raster_changes(trained, scene):
    def run():
        return rsclass.classify_many([scene], "model.json", "maps", add=["dem.tif", "august.tif"], resume=True)

    assert [run()["scenes"][0]["status"] for _ in range(2)] == ["written", "skipped"]
    write_raster("august.tif", planted(2)[0])
    assert run()["scenes"][0]["status"] == "written"


# check and the command line


def test_check_shows_the_layer_that_separates_the_classes():
    values, truth = planted()
    values[:, :, :20] = values[:, ::-1, 20:40]  # bare ground now looks like forest
    write_raster("dem.tif", heights() + 2000 * (truth == 1))
    write_raster("noise.tif", np.random.default_rng(5).normal(size=SHAPE))
    report = rsclass.check(write_raster("scene.tif", values), stripe_rois(), add=["dem.tif", "noise.tif"])
    layers = {entry["layer"]: entry for entry in report["layers"]["each"]}
    assert report["layers"]["accuracy"] > 0.95
    assert report["layers"]["bands_alone"] < 0.75
    assert layers["dem"]["gain"] > 0.2
    assert layers["dem"]["helps_most"]["classes"] == ["bare", "forest"]
    assert abs(layers["noise"]["gain"]) < 0.02
    assert "What each layer adds" in str(report)


def test_the_command_line_says_what_was_added(cli):
    result = cli("train", OLINDA, "--rois", TRAINING, "--add", "ndvi", "--add", "texture", "-o", "model.json")
    assert "Added texture: the standard deviation of nir in 5 × 5 pixels" in result.stderr
    cli("classify", OLINDA, "--model", "model.json", "-o", "map.tif")
    opened = rsclass.open_scene(OLINDA, add=["ndvi", "texture"])
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(opened, TRAINING))
    np.testing.assert_array_equal(read("map.tif"), rsclass.classify(opened, model).to_numpy())
    cli("preview", OLINDA, "--add", "ndvi,ndbi", "--rgb", "ndbi,ndvi,blue", "-o", "preview.tif")
    assert np.corrcoef(read("preview.tif")[1].ravel(), layer(opened, "ndvi").ravel())[0, 1] > 0.99


def test_what_is_said_of_a_scene_does_not_override_what_a_date_declares():
    values = planted()[0][:4]
    write_raster("bare.tif", values)
    write_raster("august.tif", values[::-1], ROLES[:4][::-1])
    scene = rsclass.open_scene("bare.tif", band_names=ROLES[:4], add=["ndvi", "august.tif", "ndvi:august"])
    np.testing.assert_array_equal(layer(scene, "ndvi_august"), layer(scene, "ndvi"))


def test_bands_choose_among_added_layers_and_a_model_asks_for_what_they_need(trained, scene):
    add = ["dem.tif", "slope", "august.tif", "ndvi:august"]
    everything = rsclass.open_scene(scene, add=add)
    chosen = rsclass.open_scene(rsclass.open_scene(scene, add=add, bands="slope,red,ndvi_august"), nodata=255)
    assert names(chosen) == ["slope", "3", "ndvi_august"]
    np.testing.assert_array_equal(layer(chosen, "slope"), layer(everything, "slope"))
    model = rsclass.MinimumDistance().fit(rsclass.read_samples(chosen, "rois.gpkg"))
    with pytest.raises(InputError, match="needs 'dem'"):
        rsclass.classify(scene, model)
    expected = model.predict(chosen.read().values.reshape(3, -1).T).reshape(SHAPE)
    np.testing.assert_array_equal(rsclass.classify(scene, model, add=["august.tif", "dem.tif"]).to_numpy(), expected)


def test_a_model_checks_the_units_of_an_added_date():
    scene = rsclass.open_scene(LT05, reflectance=True, add={"again": LT05}, window=(0, 0, 40, 40))
    model = rsclass.cluster(scene, rsclass.KMeans(2)).model
    with pytest.raises(InputError, match="again was in top-of-atmosphere reflectance, but this one is in DN"):
        rsclass.classify(LT05, model, reflectance=True, add={"again": rsclass.open_scene(LT05)})


def test_a_model_knows_an_index_of_each_date_from_one_of_their_median(trained, caplog):
    dates = ["scene.tif", "august.tif"]
    by_date = rsclass.composite(dates, add="texture")
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(by_date, "rois.gpkg"))
    by_date.write("median.tif")
    found = rsclass.classify("median.tif", model)
    np.testing.assert_array_equal(layer(found.scene, "texture"), layer(by_date, "texture"))
    assert "each date" not in caplog.text
    rsclass.classify(rsclass.composite(dates), model)
    assert "learned texture from each date of a composite" in caplog.text
