"""Change in other people's real files, found through RSCLASS_REAL_DATA."""

import geopandas
import numpy as np
import pytest
import rasterio
from helpers import read, write_raster
from rasterio.features import rasterize
from sklearn.metrics import cohen_kappa_score

import rsclass

RULES = "forest loss=forest to *; stable forest=stable forest; other=*"


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_taizhou(cli, real):
    folder = real / "change_taizhou"
    cli("change", folder / "2000TM", folder / "2003TM", "-o", "change.tif")
    with rasterio.open(folder / "change.bmp") as yes, rasterio.open(folder / "unchanged.bmp") as no:
        changed, unchanged = yes.read(1) > 0, no.read(1) > 0
    labelled = changed | unchanged
    assert cohen_kappa_score(changed[labelled], read("change.tif")[labelled] == 2) >= 0.93


def test_costa_rica_whatever_the_gains(real):
    folder = real / "change_costa_rica"
    earlier, later = folder / "L5TSR_1986.tif", folder / "L5TSR_2001.tif"
    codes = rsclass.change(earlier, later).to_numpy()
    with rasterio.open(earlier) as source:
        place = {"crs": source.crs, "transform": source.transform}
        evened = write_raster("evened.tif", source.read() * np.reshape([0.1, 0.1, 0.1, 1], (4, 1, 1)), **place)
    assert (rsclass.change(evened, later).to_numpy() == codes).all()
    plots = geopandas.read_file(folder / "training.gpkg")
    truth = rasterize(
        zip(plots.geometry, 1 + (plots.class_1986 != plots.class_2001)), codes.shape, transform=place["transform"]
    )
    assert (codes[truth == 2] == 2).mean() > 0.5
    assert (codes[truth == 1] == 2).mean() < 0.15


def test_scenes_ten_days_apart_remove_most_of_what_their_maps_invent(real):
    folder = real / "series_slovenia"
    scenes = [folder / "S2_L1C_2015-08-30.tif", folder / "S2_L1C_2015-09-09.tif"]
    rois = {"rois": folder / "land_cover.tif", "exclude_class": 1}
    maps = [rsclass.classify(one, rsclass.MaximumLikelihood().fit(rsclass.read_samples(one, **rois))) for one in scenes]
    plain, checked = (
        np.array(rsclass.change(*maps, scenes=given).report()["change"]["pixels"]) for given in (None, scenes)
    )
    assert plain.trace() / plain.sum() < 0.9
    assert checked.trace() / checked.sum() > 0.97


def test_forest_loss_in_chiapas(cli, real):
    folder = real / "etm_chiapas"
    scenes = sorted(folder.glob("*stack.gtif"))
    clouds = ["--cloud-band", 8, "--cloud-values", "2,4"]
    cli("classify", scenes[0], "--rois", folder / "training_data.shp", "-o", "1999.tif")
    cli("classify", scenes[1], *clouds, "--rois", folder / "training_data.shp", "-o", "2002.tif")
    plain = cli.json("change", "1999.tif", "2002.tif", "-o", "plain.tif")["change"]
    checked = cli.json("change", "1999.tif", "2002.tif", "--scenes", *scenes, *clouds, "-o", "change.tif")["change"]
    forest = plain["classes"].index("forest")
    before, after = read("1999.tif"), read("2002.tif")
    forest_id = rsclass.open_map("1999.tif").legend.ids[forest]
    assert plain["loss"][forest] == pytest.approx(
        0.09 * ((before == forest_id) & ~np.isin(after, [0, forest_id])).sum()
    )
    assert checked["loss"][forest] == pytest.approx(39.8, abs=1)
    assert checked["unseen"]["after"] == pytest.approx(0.09 * np.isin(read(scenes[1])[7], [2, 4]).sum())


def test_plum_island(cli, real):
    dates = [real / f"change_maps_plum_island/land_use_{year}.tif" for year in (1985, 1991, 1999)]
    table = cli.json("change", dates[0], dates[2], "-o", "true.tif")["change"]
    assert table["pixels"] == [[44107, 4250, 656], [11, 36957, 154], [1259, 2248, 23921]]
    for name, date in [("before.tif", dates[0]), ("after.tif", dates[1])]:
        cli("recode", date, "--classes", "1:forest=1; 2:built=2; 3:other=3", "-o", name)
    cli("change", "before.tif", "after.tif", "-o", "change.tif")
    cli("recode", "change.tif", "--classes", RULES, "-o", "grouped.tif")
    cli("filter", "grouped.tif", "--buffer", "forest loss", "--buffer-in", "stable forest", "-o", "strata.tif")
    cli("sample", "strata.tif", "-n", 2000, "-o", "points.gpkg")
    labels = ["--labels-from", dates[0], "--labels-from", dates[2], "--classes", RULES]
    loss = cli.json("assess", "strata.tif", "--reference", "points.gpkg", *labels)["estimates"]["classes"][0]["area_ha"]
    low, high = loss["interval"]
    assert loss["mapped"] < low < table["loss"][0] < high
