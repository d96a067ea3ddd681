import csv
import io
import json
import os
import re
import shutil
import subprocess
import warnings
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import OLINDA, TRAINING, VALIDATION, pairs_as_rasters, stripe_rois, write_raster
from matplotlib import font_manager, rcParams
from rich.cells import cell_len

import rsclass
from rsclass.base.colors import rgb
from rsclass.plots import figures, legends

AWKWARD = ["<b>x</b>$_$", "=1+1", "林地/裸地"]


def test_every_form_of_one_result(cli):
    forms = [word for suffix in ("json", "txt", "csv") for word in ("--report", f"r.{suffix}")]
    class_map, reference = pairs_as_rasters([[8, 3], [1, 5]])
    printed = cli.json("assess", class_map, "--reference", reference, *forms)
    assert json.loads(Path("r.json").read_text(encoding="utf-8")) == printed
    text = Path("r.txt").read_text(encoding="utf-8")
    assert re.search(r"Map \\ Reference +1 +2 +Total\n +1 +8 +3 +11\n +2 +1 +5 +6\n +Total +9 +8 +17", text)
    assert re.search(r"Producer's +User's.*\n +1 +88.89% \(8/9\) +72.73% \(8/11\)", text)
    rows = list(csv.reader(io.StringIO(Path("r.csv").read_text(encoding="utf-8-sig"))))
    start = rows.index(["Map \\ Reference", "1", "2", "Total"])
    assert rows[start + 1] == ["1", "8", "3", "11"]
    assert ["Overall accuracy", str(13 / 17)] in rows
    assert "<table" in rsclass.assess(class_map, reference)._repr_html_()


def test_each_front_end_spells_the_options_in_every_form(cli):
    words = ["cluster", OLINDA, "-m", "isodata", "-k", 6, "--merge-to", 3, "--full", "--sample", 2000, "-o", "m.tif"]
    printed = cli(*words, "--report", "r.csv", "--report", "r.txt").stdout
    for text in (printed, Path("r.txt").read_text(encoding="utf-8"), Path("r.csv").read_text(encoding="utf-8")):
        assert "Joined by --merge-to" in text
        assert "`" not in text
    clusters = rsclass.cluster(OLINDA, rsclass.Isodata(n_clusters=6, merge_to=3), sample=2000)
    assert "Joined by `merge_to=`" in rsclass.summarize(clusters).to_csv()


def test_a_reworded_report_is_a_copy_of_the_same_kind():
    assessment = rsclass.assess(*pairs_as_rasters([[8, 3], [1, 5]]))
    other = assessment.worded(str.upper).with_command("ASSESS")
    assert other.overall == assessment.overall == 13 / 17
    assert other["accuracy"]["basis"] == "REFERENCE"
    assert other["command"] == "ASSESS"
    assert assessment["accuracy"]["basis"] == "reference"
    assert "command" not in assessment.data


def test_a_summary_of_a_filtered_map_keeps_the_notices_of_its_model(stripes):
    values, _ = stripes
    values[0, :, :20] = 255
    scene = write_raster("scene.tif", values)
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, stripe_rois()))
    assert "singular covariance" in model.notes_[0]
    class_map = rsclass.classify(scene, model)
    filtered = rsclass.filter_map(class_map, majority=3, sieve=4)
    filtered_after_writing = rsclass.filter_map(class_map.write("map.tif"), majority=3)
    for one in (filtered, filtered.write("clean.tif"), filtered_after_writing):
        assert rsclass.summarize(one)["notes"] == model.notes_


def test_names_stay_text(cli, stripes):
    rois, scene = (
        stripe_rois(label=np.repeat(AWKWARD, 2).tolist()),
        write_raster("<i>.tif" if os.name == "posix" else "s.tif", stripes[0]),
    )
    result = cli("classify", scene, "--rois", rois, "-o", "m.tif", "--report", "r.html", "--report", "r.csv")
    page = Path("r.html").read_text(encoding="utf-8")
    assert ("<b>" in page, "<i>" in page, "&lt;b&gt;x&lt;/b&gt;" in page, AWKWARD[2] in page) == (
        False,
        False,
        True,
        True,
    )
    cells = {cell for row in csv.reader(io.StringIO(Path("r.csv").read_text(encoding="utf-8-sig"))) for cell in row}
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)
    assert [item.text for item in ElementTree.parse("m.tif.aux.xml").iter("Category")][1:4] == AWKWARD
    table = result.stdout.split("Error matrix: ")[1].split("\n\n")[0].splitlines()[1:]
    assert len({cell_len(line) for line in table}) == 1


@pytest.mark.skipif(
    not any("cjk" in path.lower() or "wqy" in path for path in font_manager.findSystemFonts()),
    reason="needs a Chinese font",
)
@pytest.mark.parametrize("installed_since", [False, True])
def test_chinese_and_accented_names_find_a_font(monkeypatch, installed_since):
    """Even one that matplotlib's list lacks, and without adding it there."""
    known = [font for font in font_manager.fontManager.ttflist if "DejaVu" in font.name or not installed_since]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(known))
    figure = figures.new_figure(3, 3)
    legends.add_legend(figure.subplots(), [legends.Entry("林地 Forêt", "#1b6b34")])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(io.BytesIO(), format="png")
    assert [str(warning.message) for warning in caught] == []
    assert font_manager.fontManager.ttflist == known


def test_drawing_leaves_the_settings_of_matplotlib_alone(olinda_map, samples):
    before = rcParams.copy()
    assert "<img" in rsclass.summarize(olinda_map, samples=samples).to_html()
    assert dict.__eq__(rcParams, before)


def test_default_colours():
    names = ["Water", "dense forest", "Urban", "non-forest", "deep water", *(f"class {n}" for n in range(15))]
    water, forest, urban, other, *_ = colours = [
        np.array(rgb(c)) for c in rsclass.Legend.of(rsclass.LandClass(*e) for e in enumerate(names)).colors
    ]
    assert [water.argmax(), forest.argmax(), urban.argmax(), other.argmax()] == [2, 1, 0, 0]
    assert min(np.linalg.norm(a - b) for a, b in combinations(colours, 2)) > 45
    assert len(set(rsclass.Legend.of(rsclass.LandClass(n, "") for n in range(256)).colors)) == 256


def test_plot(olinda_map):
    ax = olinda_map.plot(figures.new_figure(4, 4).subplots())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == olinda_map.legend.names
    assert tuple(ax.images[0].get_array()[-1, -1]) == (43, 108, 176, 255)


COMMANDS = {
    "classify": (["classify", OLINDA, "--rois", TRAINING, "-o", "m.tif"], 4, "Error matrix"),
    "cluster": (["cluster", OLINDA, "-k", 24, "--merge-to", 20, "-o", "m.tif", "--sample", 5000], 5, "Dendrogram"),
    "assess": (
        ["assess", "map.tif", "--reference", VALIDATION, "--scene", OLINDA, "--design", "stratified"],
        2,
        "95% interval",
    ),
    "check": (["check", OLINDA, "--rois", TRAINING], 3, "What to fix"),
    "compare": (["compare", OLINDA, "--rois", TRAINING, "-m", "maxlik,mindist"], 5, "Accuracy by fold"),
}

# Opens the report in a frame, and writes down what the browser made of it.
PROBE = """<iframe src="r.html" onload="const d = this.contentDocument; document.body.textContent = JSON.stringify({
  widths: [...d.images].map(image => image.naturalWidth), text: d.body.innerText,
  links: [...d.querySelectorAll('[src], [href]')].map(e => (e.src || e.href).slice(0, 5)),
  fetched: this.contentWindow.performance.getEntriesByType('resource').length})"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium") and not os.environ.get("CI"), reason="needs Chromium")
@pytest.mark.parametrize("name", COMMANDS)
def test_html_loads_in_a_browser(cli, olinda_map, name):
    words, pictures, heading = COMMANDS[name]
    olinda_map.write("map.tif")
    cli(*words, "--report", "r.html")
    Path("probe.html").write_text(PROBE)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
    flags += "disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    browser = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={Path.cwd() / 'profile'}"]
    page = subprocess.run(
        [*browser, Path("probe.html").absolute().as_uri()], capture_output=True, text=True, timeout=120
    )
    seen = json.loads(re.search(r"<body>(.*)</body>", page.stdout, re.S)[1])
    assert len(seen["widths"]) == pictures
    assert min(seen["widths"]) > 500
    assert (set(seen["links"]), seen["fetched"]) == ({"data:"}, 0)
    assert heading in seen["text"]
    assert f"rsclass {rsclass.__version__}" in seen["text"]
