"""Maps and models reveal no plots, load without side effects, and keep opening."""

import copy
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import rioxarray
from helpers import OLINDA, ROOT, TRAINING, VALIDATION, gaussian_classes, read, stripe_rois, write_raster
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import rsclass

STORED = ROOT / "tests/data/stored"
TRAINING_PIXELS = 3257


def left_out(class_map):
    return rsclass.assess(class_map, [TRAINING, VALIDATION])["accuracy"]["excluded"]["training"]


@pytest.mark.parametrize("folder", sorted(STORED.glob("*")), ids=lambda path: path.name)
def test_files_of_released_versions_still_open(folder):
    expected = json.loads((folder / "expected.json").read_text())
    for name, counts in expected["counts"].items():
        assert rsclass.classify(OLINDA, folder / name).counts.tolist() == counts
    class_map = rsclass.open_map(folder / "map.tif")
    assert class_map.legend == rsclass.load_model(folder / "maxlik.json").legend_
    assert_array_equal(class_map.to_numpy(), rsclass.classify(OLINDA, folder / "maxlik.json").to_numpy())
    assert left_out(class_map) == left_out(rsclass.classify(OLINDA, folder / "maxlik.json")) == TRAINING_PIXELS
    for name in ("sample.csv", "sample.geojson"):
        estimates = rsclass.assess(class_map, folder / name).estimates
        assert estimates["overall"]["value"] == pytest.approx(expected["overall"])


@pytest.mark.parametrize("path", sorted((STORED / "0.1.0").glob("[!e]*.json")), ids=lambda path: path.name)
def test_a_model_of_format_1_saves_as_the_current_one(path):
    old = rsclass.load_model(path)
    rsclass.save_model(old, "new.json")
    assert_array_equal(rsclass.classify(OLINDA, "new.json").to_numpy(), rsclass.classify(OLINDA, old).to_numpy())
    with pytest.raises(rsclass.InputError, match="unlike every class"):
        rsclass.classify(write_raster("doubled.tif", read(OLINDA).astype("u2") * 2), "new.json")
    if old.footprint_:
        assert left_out(rsclass.classify(OLINDA, "new.json")) == old.footprint_.runs.lengths.sum()
        assert old.footprint_.to_json()["runs"][:40] not in Path("new.json").read_text()


def test_files_of_later_versions_are_refused(cli, model):
    rsclass.save_model(model, "model.json")
    text = re.sub(r'"format_version": \d+', '"format_version": 99', Path("model.json").read_text())
    Path("model.json").write_text(text)
    assert "Upgrade rsclass" in cli.fails("classify", OLINDA, "--model", "model.json", "-o", "m.tif")


def test_published_files_are_the_same_wherever_the_plots_lie(stripes):
    """Swapping two sets of equal rows moves the plots and changes no value, so only ids and checksums may differ."""
    values = stripes[0].copy()
    values[:, 24:] = values[:, :24]
    scene = write_raster("scene.tif", values)
    published = []
    for top in (0, 24):
        mask = np.zeros((48, 60), "u1")
        mask[top + 2 : top + 12] = stripes[1][:10]
        model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, write_raster("mask.tif", mask)))
        rsclass.save_model(model, "model.json", overwrite=True)
        class_map = rsclass.classify(scene, model).write("map.tif", overwrite=True)
        rsclass.filter_map("map.tif", sieve=4).write("sieved.tif", cog=True, overwrite=True)
        class_map.to_xarray().rio.to_raster("array.tif")
        record = json.loads(Path("map.tif.training.json").read_text())["id"].encode()
        files = ["model.json", "map.tif", "map.tif.aux.xml", "sieved.tif", "array.tif"]
        contents = [Path(file).read_bytes().replace(record, b"") for file in files]
        published.append([re.sub(rb'(?<=RSCLASS_COUNTS">)\w{8}', b"", content) for content in contents])
    assert published[0] == published[1]


def test_the_record_follows_a_map_by_itself(cli, olinda_map):
    cli("train", OLINDA, "--rois", TRAINING, "-o", "model.json")
    os.mkdir("out")
    cli("classify", OLINDA, "--model", "model.json", "-o", "out/map.tif")
    cli("filter", "out/map.tif", "--majority", 3, "-o", "clean.tif", "--cog")
    os.rename("clean.tif", "renamed.tif")
    olinda_map.to_xarray().rio.to_raster("array.tif")
    in_memory = olinda_map.to_xarray()
    for class_map in ("out/map.tif", "renamed.tif", "array.tif", rioxarray.open_rasterio("array.tif"), in_memory):
        assert left_out(class_map) == TRAINING_PIXELS


def test_a_map_of_format_1_gives_up_its_plots_when_it_is_written_again():
    rsclass.filter_map(STORED / "0.1.0/map.tif", sieve=2).write("clean.tif")
    assert b"runs" in (STORED / "0.1.0/map.tif").read_bytes()
    assert b"runs" not in Path("clean.tif").read_bytes()
    assert left_out("clean.tif") == TRAINING_PIXELS


def test_a_map_without_training_replaces_the_record_of_the_one_before(cli, olinda_map):
    olinda_map.write("map.tif")
    cli("cluster", OLINDA, "-k", 3, "-o", "map.tif", "--overwrite")
    assert not Path("map.tif.training.json").exists()


def test_format_1_refits_with_no_setting_that_reaches_a_file_or_a_stream(cli):
    assert '"cache_folder"' in (STORED / "0.1.0/search.json").read_text()
    report = cli.json("classify", OLINDA, "--model", STORED / "0.1.0/search.json", "-o", "map.tif")
    assert len(report["map"]["classes"]) == 5
    assert sorted(os.listdir()) == ["map.tif", "map.tif.aux.xml", "map.tif.training.json"]


ESTIMATORS = [
    RandomForestClassifier(10, random_state=0),
    ExtraTreesClassifier(5, max_depth=4, random_state=0),
    DecisionTreeClassifier(random_state=0),
    make_pipeline(StandardScaler(), SVC(C=10)),
    make_pipeline(StandardScaler(), Perceptron(random_state=0)),
    LogisticRegression(),
    HistGradientBoostingClassifier(max_iter=5, random_state=0),
    KNeighborsClassifier(),
    GridSearchCV(make_pipeline(StandardScaler(), LogisticRegression()), {"memory": ["cache"]}, cv=2, verbose=1),
]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: repr(estimator)[:14])
def test_a_loaded_model_gives_scikit_learns_classes_and_fits_nothing(estimator, classes, monkeypatch, capsys):
    X, y = gaussian_classes(1, 3, classes, spread=1)
    pixels = np.random.default_rng(0).normal(0, 2, (3000, 3))
    theirs = clone(estimator).fit(X, y)
    rsclass.save_model(rsclass.Scikit(estimator).fit(X, y), "model.json")
    shutil.rmtree("cache", ignore_errors=True)
    capsys.readouterr()
    monkeypatch.setattr(type(estimator), "fit", None)
    loaded = rsclass.load_model("model.json")
    assert_array_equal(loaded.predict(pixels), theirs.predict(pixels))
    assert os.listdir() == ["model.json"]
    assert not capsys.readouterr().out
    if hasattr(theirs, "predict_proba"):
        assert_allclose(loaded.predict_proba(pixels), theirs.predict_proba(pixels), atol=1e-9)


def test_the_ready_made_methods_load_without_scikit_learn(samples):
    rsclass.save_model(rsclass.RandomForest().fit(samples), "model.json")
    script = "import sys; sys.modules['sklearn'] = None; import rsclass.__main__"
    words = ["classify", OLINDA, "--model", "model.json", "-o", "map.tif"]
    subprocess.run([sys.executable, "-c", script, *words], check=True, capture_output=True)
    assert_array_equal(read("map.tif"), rsclass.classify(OLINDA, "model.json").to_numpy())


def test_an_estimator_that_another_version_cannot_reproduce_is_refused():
    X, y = gaussian_classes(1, 3, 3)
    rsclass.save_model(rsclass.Scikit(LogisticRegression()).fit(X, y), "model.json")
    data = json.loads(Path("model.json").read_text())
    data["parameters"]["sklearn_version"] = "0.1"
    data["fitted"]["trial_classes"]["array"][0] += 1
    Path("model.json").write_text(json.dumps(data))
    with pytest.raises(rsclass.InputError, match=r"saved with scikit-learn 0\.1, and .* cannot reproduce it"):
        rsclass.load_model("model.json")


@pytest.mark.parametrize("key", [3, "water"])
def test_class_weight_goes_by_the_classes_own_ids(stripes, key):
    samples = rsclass.read_samples(write_raster("scene.tif", stripes[0]), stripe_rois())
    stump = DecisionTreeClassifier(min_samples_leaf=10**6, class_weight={key: 50})
    assert set(rsclass.Scikit(stump).fit(samples).predict(samples.X)) == {3}
    with pytest.raises(rsclass.InputError, match="no class '0'"):
        rsclass.Scikit(DecisionTreeClassifier(class_weight={0: 2})).fit(samples)


ODD_VALUES = [None, True, -1, 0, 10**30, 1.5, "", "x", [], [1], [[1]], {}, {"array": [], "dtype": "float64"}, "DELETE"]


def places_in(value, path=()):
    """The path to each value inside some JSON, but only to the first items of a list."""
    inner = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    for key, item in inner:
        yield (*path, key)
        yield from places_in(item, (*path, key))


def edited(data, path, value):
    data = copy.deepcopy(data)
    holder = data
    for key in path[:-1]:
        holder = holder[key]
    if value == "DELETE":
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return json.dumps(data)


def outcomes_of_edits(data, save, use, examples):
    """Whether `use` worked after each edit. Any exception but rsclass's own fails the test."""
    worked = set()

    @given(st.sampled_from(list(places_in(data))), st.sampled_from(ODD_VALUES))
    @settings(max_examples=examples * int(os.environ.get("RSCLASS_FUZZ", 1)))
    def run(path, value):
        save(edited(data, path, value))
        try:
            use()
        except rsclass.RsclassError:
            worked.add(False)
        else:
            worked.add(True)

    save(json.dumps(data))
    use()
    run()
    return worked


@pytest.mark.parametrize("source", ["mixture", "svm", "random-forest", "knn", "isodata", "mindist.json", "knn.json"])
def test_a_hand_edited_model_gives_a_map_or_a_clear_error(samples, source):
    if source.endswith(".json"):
        shutil.copy(STORED / "0.1.0" / source, "model.json")
    else:
        few = samples.subset(np.arange(len(samples)) % 20 == 0)
        rsclass.save_model(rsclass.models.METHODS[source]().fit(few), "model.json")
    scene = rsclass.open_scene(OLINDA, window=(0, 0, 20, 20))

    def use():
        rsclass.summarize(rsclass.classify(scene, "model.json", context=True)).to_text()

    data = json.loads(Path("model.json").read_text())
    assert False in outcomes_of_edits(data, Path("model.json").write_text, use, 120)


@pytest.mark.parametrize("part", ["RSCLASS_LEGEND", "RSCLASS_RECIPE", "record"])
def test_a_hand_edited_tag_or_record_gives_a_report_or_a_clear_error(stripes, part):
    scene = write_raster("scene.tif", stripes[0])
    model = rsclass.Mahalanobis().fit(rsclass.read_samples(scene, stripe_rois()))
    rsclass.filter_map(rsclass.classify(scene, model), majority=3).write("map.tif")
    reference = write_raster("reference.tif", stripes[1])
    domain = "rsclass" if part == "RSCLASS_RECIPE" else None
    record = Path("map.tif.training.json")

    def save_tag(text):
        with rasterio.open("map.tif", "r+") as dataset:
            dataset.update_tags(ns=domain, **{part: text})

    def use():
        rsclass.assess(rsclass.filter_map("map.tif", sieve=2), reference).to_text()

    with rasterio.open("map.tif") as dataset:
        text = record.read_text() if part == "record" else dataset.tags(ns=domain)[part]
    assert False in outcomes_of_edits(json.loads(text), record.write_text if part == "record" else save_tag, use, 80)


def test_a_renamed_map_keeps_its_record_when_its_old_name_is_used_again(cli, olinda_map):
    olinda_map.write("map.tif")
    os.rename("map.tif", "first.tif")
    cli("classify", OLINDA, "--rois", VALIDATION, "-o", "map.tif")
    assert left_out("first.tif") == TRAINING_PIXELS != left_out("map.tif")


def test_a_clip_does_not_show_in_a_model():
    samples = rsclass.read_samples(rsclass.open_scene(OLINDA, clip=TRAINING), TRAINING)
    rsclass.save_model(rsclass.MaximumLikelihood().fit(samples), "model.json")
    landmarks = rsclass.load_model("model.json").origin_
    assert (landmarks.grid.shape, len(landmarks.rows)) == ((352, 349), 64 * 64)


@pytest.mark.parametrize(("estimator", "holds"), [(KNeighborsClassifier(), True), (LogisticRegression(), False)])
def test_saving_says_when_a_model_holds_training_spectra(caplog, estimator, holds):
    pipeline = make_pipeline(StandardScaler(), estimator)
    rsclass.save_model(rsclass.Scikit(pipeline).fit(*gaussian_classes(1, 3, 3)), "model.json")
    assert ("holds training spectra" in caplog.text) == holds
