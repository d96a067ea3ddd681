"""Change between two maps and between two scenes, and buffer strata."""

import pickle

import numpy as np
import pytest
import rasterio
from affine import Affine
from helpers import OLINDA, TRAINING, TRANSFORM, box, read, write_raster, write_shapes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, ndimage, stats

import rsclass
from rsclass.models.alteration import fit_alteration, otsu_threshold

PATCH = np.s_[100:130, 150:190]


def named_map(path, values, names, **profile):
    """`names` has the name of each id."""
    write_raster("plain.tif", np.array(values, np.uint8), nodata=0, **profile)
    rules = {f"{id}:{name}": [id] for id, name in names.items()}
    rsclass.recode("plain.tif", rules).write(path, overwrite=True)
    return path


def names_of(class_map):
    names = {entry.id: entry.name for entry in class_map.legend.with_unclassified()}
    return np.vectorize(names.get, otypes=[object])(class_map.to_numpy())


def later_olinda(path="later.tif", noise=2.0, change=True, gains=1.0):
    """Olinda with noise, and with a patch that takes the values of another place."""
    with rasterio.open(OLINDA) as source:
        values = source.read().astype(np.float32)
        place = {"crs": source.crs, "transform": source.transform}
    if change:
        values[:, *PATCH] = values[:, 300:330, 305:345]
    values += np.random.default_rng(0).normal(0, noise, values.shape)
    return write_raster(path, (values * np.reshape(gains, (-1, 1, 1))).astype(np.float32), **place)


@given(st.integers(0, 1000), st.integers(2, 12), st.sampled_from([None, 16]))
def test_transitions_against_numpy(seed, classes, tile_size):
    before, after = np.random.default_rng(seed).integers(0, classes + 1, (2, 40, 50)).astype(np.uint8)
    files = [write_raster(name, values, nodata=0) for name, values in [("a.tif", before), ("b.tif", after)]]
    changed = rsclass.change(*files, tile_size=tile_size)
    seen = (before > 0) & (after > 0)
    written = changed.write("change.tif", overwrite=True)
    assert_array_equal(read("change.tif"), seen * (before.astype(int) * (10 if classes < 10 else 100) + after))
    assert_array_equal(written.counts, rsclass.open_map("change.tif").counts)
    table = np.histogram2d(before[seen], after[seen], classes)[0] * 0.09
    for report in (changed.report()["change"], rsclass.change(*files).report()["change"]):
        assert_allclose(report["hectares"], table)
        assert_allclose(report["gain"], table.sum(axis=0) - table.diagonal())
        assert_allclose(report["loss"], table.sum(axis=1) - table.diagonal())
        assert_allclose(report["net"], table.sum(axis=0) - table.sum(axis=1), atol=1e-9)
        assert_allclose(report["unseen"]["after"], 0.09 * ((before > 0) & (after == 0)).sum())
        assert_allclose(sum(report["unseen"].values()), 0.09 * (~seen).sum())


def test_classes_match_by_name_and_stay_text(cli):
    named_map("a.tif", [[1, 1, 2, 2, 1]], {1: "forest", 2: "<b>crop"})
    named_map("b.tif", [[7, 1, 1, 2, 0]], {7: "Forest", 1: "<b>crop", 2: "urban"})
    result = cli("change", "a.tif", "b.tif", "-o", "c.tif", "--report", "r.html")
    written = rsclass.open_map("c.tif")
    assert names_of(written).tolist() == [
        ["stable forest", "forest to <b>crop", "stable <b>crop", "<b>crop to urban", None]
    ]
    assert len(set(written.legend.colors)) == len(written.legend)
    assert "overstate change" in result.stdout
    assert "Only b.tif has the class urban" in result.stderr
    with open("r.html", encoding="utf-8") as page:
        assert "<b>crop" not in page.read()


def test_a_later_map_on_another_grid():
    values = np.random.default_rng(0).integers(1, 4, (20, 30)).astype(np.uint8)
    write_raster("a.tif", values, nodata=0)
    finer = TRANSFORM @ Affine.translation(10, 0) @ Affine.scale(1 / 3)
    write_raster("b.tif", np.kron(np.roll(values, -10, axis=1), np.ones((3, 3), np.uint8)), nodata=0, transform=finer)
    changed = rsclass.change("a.tif", "b.tif")
    assert_array_equal(changed.to_numpy(), values * 11 * (np.arange(30) >= 10))
    assert_array_equal(changed.to_numpy(step=3), changed.to_numpy()[::3, ::3])
    assert changed.report()["change"]["unseen"]["after"] == pytest.approx(200 * 0.09)
    assert any("reaches beyond" in note for note in changed.notes)


def test_areas_in_degrees_and_without_a_crs():
    values = np.random.default_rng(0).integers(1, 3, (2, 30, 30)).astype(np.uint8)
    degrees = {"crs": "EPSG:4326", "transform": Affine(1, 0, 0, 0, -1, 70)}
    changed = rsclass.change(write_raster("a.tif", values[0], **degrees), write_raster("b.tif", values[1], **degrees))
    assert_allclose(np.ravel(changed.report()["change"]["hectares"]), changed.areas()[:4])
    report = rsclass.change(*(write_raster(f"{n}.tif", values[n], crs=None) for n in (0, 1))).report()
    assert report["change"]["hectares"] is None
    assert "900 pixels seen" in str(report)


def test_many_classes(cli):
    ids = np.arange(1, 21, dtype=np.uint8)
    write_raster("a.tif", np.tile(ids, (20, 1)))
    write_raster("few.tif", np.tile(np.roll(ids, 1), (20, 1)))
    write_raster("all.tif", np.tile(ids, (20, 1)).T)
    assert len(rsclass.change("a.tif", "few.tif").legend) == 20
    assert "400 different transitions" in cli.fails("change", "a.tif", "all.tif", "-o", "c.tif")


def test_guesses_and_idle_options_are_refused(cli):
    named_map("a.tif", [[1, 2, 0, 0]], {1: "forest", 2: "water"})
    named_map("slip.tif", [[1, 2, 0, 0]], {1: "forrest", 2: "water"})
    named_map("other.tif", [[1, 2, 0, 0]], {1: "Wald", 2: "See"})
    named_map("clusters.tif", [[1, 2, 0, 0]], {1: "Cluster 1", 2: "Cluster 2"})
    named_map("apart.tif", [[0, 0, 1, 2]], {1: "forest", 2: "water"})
    named_map("far.tif", [[1, 2]], {1: "forest", 2: "water"}, transform=TRANSFORM @ Affine.translation(99, 0))
    for words, message in [
        (["slip.tif"], "--match name"),
        (["other.tif"], "--match id"),
        (["clusters.tif"], "unnamed clusters"),
        (["apart.tif"], "No pixel has a class in both"),
        (["far.tif"], "does not overlap"),
        ([OLINDA], "two maps or two scenes"),
        (["a.tif", "--threshold", 3], "--threshold is for scenes"),
        (["a.tif", "--scale", 0], "--scale is for scenes"),
    ]:
        assert message in cli.fails("change", "a.tif", *words, "-o", "c.tif")
    assert "goes with two maps" in cli.fails("change", OLINDA, OLINDA, "--match", "id", "-o", "c.tif")
    assert rsclass.change("a.tif", "other.tif", match="id").counts["stable forest"] == 1
    assert rsclass.change("a.tif", "slip.tif", match="name").counts["forest to forrest"] == 1


def test_irmad_against_the_generalised_eigenproblem():
    random = np.random.default_rng(0)
    earlier = random.normal(size=(4, 5000))
    later = random.normal(size=(4, 4)) @ earlier + random.normal(0, 0.5, earlier.shape)
    later[:, :500] += 4
    pixels = np.vstack([earlier, later])
    fitted = fit_alteration(pixels, 4)
    weights = np.ones(5000)
    for _ in range(fitted.rounds):
        (xx, xy), (yx, yy) = (np.hsplit(half, 2) for half in np.vsplit(np.cov(pixels, aweights=weights, ddof=0), 2))
        squares, a = linalg.eigh(xy @ linalg.solve(yy, yx), xx)
        b = linalg.solve(yy, yx @ a) / np.sqrt(squares)
        centred = pixels - np.average(pixels, axis=1, weights=weights)[:, None]
        chi_squared = ((a.T @ centred[:4] - b.T @ centred[4:]) ** 2).T @ (0.5 / (1 - np.sqrt(squares)))
        weights = stats.chi2.sf(chi_squared, 4)
    assert_allclose(fitted.correlations, np.sqrt(squares[::-1]), atol=1e-5)
    assert_allclose(fitted.distances(pixels), np.sqrt(chi_squared / np.median(chi_squared)), rtol=1e-3)


@given(st.integers(0, 1000))
def test_otsu_against_every_cut(seed):
    values = np.random.default_rng(seed).gamma(2, size=40)
    within = {
        cut: sum(part.var() * len(part) for part in (values[values < cut], values[values >= cut]))
        for cut in np.sort(values)[1:]
    }
    assert_array_equal(values > otsu_threshold(values), values >= min(within, key=within.get))


def test_two_scenes_whatever_the_gains_and_tiles():
    changed = rsclass.change(OLINDA, later_olinda())
    found = changed.to_numpy() == 2
    assert found[PATCH].mean() > 0.99
    assert found.sum() - found[PATCH].sum() < 30
    assert_array_equal(rsclass.change(OLINDA, "later.tif", tile_size=48, workers=1).to_numpy(), changed.to_numpy())
    assert_array_equal(pickle.loads(pickle.dumps(changed)).to_numpy(step=3), changed.to_numpy()[::3, ::3])
    scaled = later_olinda("scaled.tif", gains=[8, 8, 8, 1, 0.125, 1])
    assert_array_equal(rsclass.change(OLINDA, scaled).to_numpy(), changed.to_numpy())
    assert rsclass.change(OLINDA, "later.tif", threshold=1).counts["change"] == pytest.approx(found.size / 2, rel=0.01)


@pytest.mark.parametrize("noise", [0, 0.3, 2, 10])
def test_noise_is_not_change(noise):
    report = rsclass.change(OLINDA, later_olinda(noise=noise, change=False)).report()
    assert report["map"]["classes"][1]["share"] <= (0.015 if noise else 0)


def test_clouds_another_grid_and_a_constant_band(cli):
    with rasterio.open(later_olinda()) as source:
        values, place = source.read()[:, :, 20:], {"crs": source.crs}
        place["transform"] = source.transform @ Affine.translation(20, 0) @ Affine.scale(0.5)
    flags = np.zeros_like(values[:1])
    flags[:, :50] = 4
    values[:, :50] = 250
    write_raster("fine.tif", np.concatenate([values, flags]).repeat(2, axis=1).repeat(2, axis=2), **place)
    later = rsclass.open_scene("fine.tif", cloud_band=7, cloud_values=[4])
    codes = rsclass.change(OLINDA, later, window=(0, 0, 300, 300)).to_numpy()
    assert_array_equal(codes > 0, (np.arange(300) >= 50)[:, None] & (np.arange(300) >= 20))
    assert (codes == 2).sum() == pytest.approx(1200, abs=30)
    notes = cli.json("change", "fine.tif", "fine.tif", "--bands", "all", "--window", "0,200,99,99", "-o", "c.tif")[
        "notes"
    ]
    assert "is constant" in notes[0]
    assert "clear at both dates" in cli.fails("change", OLINDA, OLINDA, "--window", "0,0,5,5", "-o", "d.tif")


def test_scenes_hold_back_what_only_the_maps_show(cli, olinda_map, model):
    olinda_map.write("a.tif")
    later = rsclass.open_scene(later_olinda(), sensor="ETM+")
    rsclass.classify(later, model, same_units=True).write("b.tif")
    report = cli.json("change", "a.tif", "b.tif", "--scenes", OLINDA, "later.tif", "-o", "c.tif")["change"]
    before, after = read("a.tif"), read("b.tif")
    moved = rsclass.change(OLINDA, "later.tif").to_numpy() == 2
    assert_array_equal(read("c.tif"), 10 * before + np.where(moved, after, before))
    assert report["held_back"] == pytest.approx(((before != after) & ~moved).sum() * 0.081225, rel=1e-3)
    assert report["held_back"] > 100


def test_the_training_pixels_of_both_dates_are_left_out(olinda_map):
    part = rsclass.open_scene(OLINDA, window=(100, 0, 249, 352))
    other = rsclass.read_samples(part, TRAINING.with_name("olinda_validation.geojson"))
    later = rsclass.classify(part, rsclass.MinimumDistance().fit(other))
    footprint = rsclass.change(olinda_map, later).write("c.tif").provenance.footprint
    expected = olinda_map.provenance.footprint.runs.mask(olinda_map.grid.window)
    expected[other.rows, other.cols + 100] = True
    assert_array_equal(footprint.runs.mask(olinda_map.grid.window), expected)


@given(st.integers(0, 1000), st.integers(1, 4), st.sampled_from([None, 1]))
def test_buffers_against_scipy(seed, width, inside):
    values = np.random.default_rng(seed).choice(4, (40, 50), p=[0.1, 0.45, 0.44, 0.01]).astype(np.uint8)
    values[0, 0] = 3
    source = write_raster("map.tif", values, nodata=0)
    buffered = rsclass.filter_map(source, buffer=3, buffer_in=inside, buffer_width=width, tile_size=16)
    near = ndimage.binary_dilation(values == 3, np.ones((3, 3)), iterations=width)
    assert_array_equal(buffered.to_numpy(), values + 3 * (near & np.isin(values, inside or [1, 2])))
    assert_array_equal(buffered.to_numpy(step=3), buffered.to_numpy()[::3, ::3])
    assert rsclass.assess(buffered, source).overall == 1


def test_faults_in_a_buffer(cli):
    named_map("a.tif", [[1, 2]], {1: "loss", 2: "stable"})
    cli("filter", "a.tif", "--buffer", "loss", "-o", "b.tif")
    for words, message in [
        (["a.tif", "--buffer", "lost"], "no class 'lost'"),
        (["a.tif", "--buffer", "loss", "--buffer-in", "loss"], "Leave it out of one"),
        (["a.tif", "--buffer", "loss", "--buffer-width", 51], "from 1 to 50"),
        (["a.tif", "--majority", 3, "--buffer-width", 2], "go with --buffer"),
        (["b.tif", "--buffer", "loss"], "has a buffer already"),
    ]:
        assert message in cli.fails("filter", *words, "-o", "c.tif")


def test_cloud_that_only_the_map_masks_does_not_hide_the_change(olinda_map, model):
    later = read(later_olinda())
    later[:, 250:, :200] = np.random.default_rng(1).uniform(500, 9000, (6, 102, 200))
    place = {"crs": olinda_map.grid.crs, "transform": olinda_map.grid.transform}
    cloudy = write_raster("cloudy.tif", later, **place)
    clear = write_raster("clear.tif", (later[0] < 400).astype("uint8"), **place)
    after = rsclass.classify(cloudy, model, mask=clear)
    report = rsclass.change(olinda_map, after, scenes=[OLINDA, cloudy]).report()
    moved = np.array(report["change"]["pixels"])
    expected = np.count_nonzero(olinda_map.to_numpy()[*PATCH] != after.to_numpy()[*PATCH])
    assert expected <= moved.sum() - moved.trace() < 1.05 * expected
    unmasked = rsclass.change(OLINDA, cloudy)
    assert (unmasked.to_numpy()[*PATCH] == 2).all()
    assert any("unmasked cloud does" in sentence for sentence in unmasked.report()["weaknesses"])


def test_nodata_reaches_the_maps_beside_their_scenes(olinda_map):
    codes = olinda_map.to_numpy()
    codes[:20] = 0
    untagged = write_raster("map.tif", codes, crs=olinda_map.grid.crs, transform=olinda_map.grid.transform)
    changed = rsclass.change(untagged, untagged, scenes=[OLINDA, OLINDA], nodata=0)
    assert changed.nodata_pixels == 20 * 349


def test_a_district_is_compared_and_drawn_alone():
    before = named_map("before.tif", np.ones((8, 8)), {1: "forest"})
    after = named_map("after.tif", np.tril(np.ones((8, 8))) + 1, {1: "forest", 2: "urban"})
    district = write_shapes("district.gpkg", [box(2, 1, 3, 4)])
    changed = rsclass.change(before, after, clip=district)
    assert changed.grid.shape == (4, 3)
    assert changed.report()["change"]["pixels"] == [[6, 6], [0, 0]]
    assert changed.report()["weaknesses"][0].startswith("Only after.tif has the class urban")
    assert rsclass.plot(after, clip=district).ax.get_xlim() == pytest.approx((500_060, 500_150))


def test_a_buffer_is_no_change(olinda_map):
    moved = np.array(
        rsclass.change(olinda_map, rsclass.filter_map(olinda_map, buffer="sand")).report()["change"]["pixels"]
    )
    assert moved.sum() == moved.trace()
