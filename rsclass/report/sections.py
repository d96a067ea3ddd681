"""From a report's data to its sections: one function for each key."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from rsclass.report import accuracy_sections
from rsclass.report.tables import Cell, Section, class_name, measure, number, percent, words

Data = dict[str, Any]


def _facts(items: Data) -> list[list[Cell]]:
    return [
        [words(label), value if isinstance(value, Cell) else words(value)]
        for label, value in items.items()
        if value is not None
    ]


def _scene(data: Data) -> Iterator[Section]:
    facts = {
        "Name": data["name"],
        "Size": f"{data['width']} × {data['height']} pixels",
        "Pixel size": "{:.6g} × {:.6g}".format(*data["pixel_size"]),
        "Extent": data["extent"],
        **{key.capitalize(): data.get(key) for key in ("satellite", "sensor", "date", "level", "collection")},
        "Bands used": ", ".join(data["bands"]),
        "Other bands": ", ".join(data["other_bands"]) or None,
        "Values": f"{data['dtype']}, {data['units']}",
        "Nodata": data["nodata"],
        "QA band": data.get("quality"),
        "Cloud, cirrus and shadow": percent(data["cloud_share"]) if data.get("cloud_share") is not None else None,
    }
    yield Section("scene", "Scene", _facts(facts))


def _training(data: Data) -> Iterator[Section]:
    rows = [[number(c["id"], "d"), class_name(c), number(c["pixels"]), number(c["rois"])] for c in data["classes"]]
    fields = data["class_fields"]
    text = [f"Classes from the field {' with '.join(fields)}."] if fields else []
    yield Section("training", f"Training pixels from {data['source']}", rows, ["Id", "Class", "Pixels", "ROIs"], text)


def _signatures(data: Data) -> Iterator[Section]:
    for key, title in (("mean", "Class means"), ("sd", "Class standard deviations")):
        rows = [[class_name(c), *map(measure, c[key])] for c in data["classes"]]
        yield Section(key, f"{title}, by band", rows, ["Class", *data["bands"]])


def _isodata_account(run: Data) -> Section:
    """A row for each cause of a gain or a loss, summed over the iterations."""
    changes = {"Split": run["splits"] - run["refills"]}
    if run["refills"]:
        changes["Added to reach `min_clusters=`"] = run["refills"]
    changes["Merged"] = -run["merges"]
    changes["Discarded as too small"] = -run["discards"]
    if run["joined"]:
        changes["Joined by `merge_to=`"] = -run["joined"]
    rows = [[words("At the start"), number(run["start"]), number(run["start"])]]
    total = run["start"]
    for cause, change in changes.items():
        total += change
        rows.append([words(cause), number(change, "+," if change else ","), number(total)])

    text = []
    if run["min_clusters"] is not None:
        text.append("Kept to `min_clusters={min_clusters}` `max_clusters={max_clusters}`.".format(**run))
    if run["changed_shares"] and run["changed_shares"][-1] is not None:
        text.append(
            f"{run['changed_shares'][-1]:.2%} of the pixels changed cluster in the last iteration, "
            f"with `change_threshold={run['change_threshold']:g}`."
        )
    if run["relocations"]:
        text.append(f"Centres moved to lower the error, which leaves their number alone: {run['relocations']}.")
    return Section("isodata", "Clusters gained and lost", rows, ["Cause", "Change", "Running total"], text)


def _clusters(data: Data) -> Iterator[Section]:
    state = "Converged after" if data["converged"] else "Stopped without converging after"
    text = [
        f"{state} {data['iterations']} iterations on {data['fitted_pixels']:,} pixels; "
        f"mean squared error {data['mean_squared_error']:.6g}."
    ]
    if run := data.get("isodata"):
        text.append(
            "Splits {splits}, merges {merges}, discards {discards}, with `max_std={max_std:.4g}` "
            "`min_distance={min_distance:.4g}` `min_size={min_size:.0f}`.".format(**run)
        )
        yield _isodata_account(run)
    rows = [
        [number(c["id"], "d"), class_name(c), number(c["fitted_pixels"]), *map(measure, c["center"])]
        for c in data["clusters"]
    ]
    yield Section(
        "clustering", "Cluster centres, by band", rows, ["Id", "Cluster", "Fitted pixels", *data["bands"]], text
    )


def _map(data: Data) -> Iterator[Section]:
    rows = [
        [number(c["id"], "d"), class_name(c), number(c["pixels"]), percent(c["share"]), number(c["area_ha"], ",.1f")]
        for c in data["classes"]
    ]
    text = [f"Nodata: {data['nodata_pixels']:,} pixels."] * bool(data["nodata_pixels"])
    yield Section("map", "Mapped area", rows, ["Id", "Class", "Pixels", "Share", "Hectares"], text)


def _second(data: Data) -> Iterator[Section]:
    for section in sections({key: data.get(key) for key in ("accuracy", "estimates", "cross_table")}):
        yield replace(section, key=f"second {section.key}", title=f"Second map, {data['name']}. {section.title}")


def _separability(pairs: list[Data]) -> Iterator[Section]:
    rows = [
        [*map(words, p["classes"]), number(p["jeffries_matusita"], ".3f"), number(p["transformed_divergence"], ".3f")]
        for p in pairs
    ]
    columns = ["Class", "Class", "Jeffries-Matusita", "Transformed divergence"]
    yield Section(
        "separability",
        "Separability, worst first",
        rows,
        columns,
        ["From 0 to 2: above 1.9 is good, below 1 very poor."],
    )


def _rois(rois: list[Data]) -> Iterator[Section]:
    worst = sorted(rois, key=lambda roi: 2 if roi["correct"] is None else roi["correct"])[:100]
    rows = [
        [
            words(r["roi"]),
            words(r["class"]),
            number(r["pixels"]),
            percent(r["correct"]),
            words("unlike every class" if r["unlike_every_class"] else r["confused_with"] or ""),
        ]
        for r in worst
    ]
    text = [f"The worst {len(worst)} of {len(rois):,}; the JSON report has all."] * (len(rois) > len(worst))
    yield Section(
        "rois",
        "Each ROI when held out, worst first",
        rows,
        ["ROI", "Class", "Pixels", "Correct", "Mostly taken for"],
        text,
    )


def _findings(findings: list[Data]) -> Iterator[Section]:
    text = [f"{rank}. {finding['text']}" for rank, finding in enumerate(findings[:10], 1)]
    text += [f"The JSON report has {len(findings) - 10} more."] * (len(findings) > 10)
    yield Section("findings", "What to fix", text=text or ["Nothing stands out."])


def _methods(methods: list[Data]) -> Iterator[Section]:
    rows = [
        [
            words(m["method"]),
            percent(m["overall"]),
            percent(m["spread"]),
            percent(m["average"]),
            number(m["kappa"], ".4f"),
            number(m["seconds"], ".2f"),
        ]
        for m in methods
    ]
    text = (
        "All on the same folds, holding out whole ROIs. Spread is the standard deviation of the folds' accuracies; "
        "the time is for all folds."
    )
    yield Section(
        "methods",
        "Methods, best first",
        rows,
        ["Method", "Overall", "Spread", "Mean producer's", "Kappa", "Seconds"],
        [text],
    )


def _sample(data: Data) -> Iterator[Section]:
    rows = [
        [class_name(s), number(s["pixels"]), number(s["area_ha"], ",.1f"), number(s["points"])] for s in data["strata"]
    ]
    text = (
        "Type each point's true class, by name or id, into the field 'label'. Leave the field 'design' and the "
        "coordinates as they are."
    )
    yield Section(
        "sample",
        f"A {data['design']} sample of {data['n']:,} points",
        rows,
        ["Stratum", "Pixels", "Hectares", "Points"],
        [text],
    )


def _batch(scenes: list[Data]) -> Iterator[Section]:
    rows = [[words(s["scene"]), words(s["status"]), words(s.get("error") or s["output"])] for s in scenes]
    yield Section("scenes", "Scenes", rows, ["Scene", "Status", "Map or cause"])


def _notes(notes: list[str]) -> Iterator[Section]:
    yield Section("notes", "Notices", text=notes)


_SECTIONS: dict[str, Callable[[Any], Iterator[Section]]] = {
    "scene": _scene,
    "training": _training,
    "signatures": _signatures,
    "clustering": _clusters,
    "map": _map,
    "estimates": accuracy_sections.estimates,
    "accuracy": accuracy_sections.accuracy,
    "cross_table": accuracy_sections.cross_table,
    "second": _second,
    "mcnemar": accuracy_sections.mcnemar,
    "methods": _methods,
    "separability": _separability,
    "rois": _rois,
    "findings": _findings,
    "sample": _sample,
    "scenes": _batch,
    "notes": _notes,
}


def _settings(data: Data) -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _settings(value)
        elif value not in (None, [], False):
            yield (key.replace("_", " ").capitalize(), ", ".join(map(str, value)) if isinstance(value, list) else value)


def sections(data: Data) -> Iterator[Section]:
    yield from accuracy_sections.missing_labels(data)
    for key, build in _SECTIONS.items():
        if data.get(key) or (key == "findings" and key in data):
            yield from build(data[key])
    if "version" in data:
        facts = {
            "Version": f"rsclass {data['version']}",
            "Command": data.get("command"),
            **dict(_settings(data.get("run", {}))),
        }
        yield Section("run", "To reproduce", _facts(facts))
