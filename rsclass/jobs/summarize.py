"""One report on a finished map."""

from __future__ import annotations

from functools import partial
from typing import Any

from rsclass.maps import open_map
from rsclass.models import Clusterer
from rsclass.report import Report, pictures
from rsclass.report.results import Assessment, clustering_data, map_data, training_data
from rsclass.samples.samples import Samples


def summarize(class_map: Any, accuracy: Assessment | None = None, samples: Samples | None = None) -> Report:
    """One report from the parts given: a map's areas and clusters, its `accuracy`, its training `samples`."""
    data: dict[str, Any] = {}
    drawn: list[Any] = []
    name, files, notes, run = "", list[str](), list[str](), dict[str, Any]()
    if samples is not None:
        name, data["training"] = samples.scene.name, training_data(samples)
        files, notes, run = list(samples.files), list(samples.notes), {"rois": samples.labels.name}
        drawn = [partial(pictures.of_samples, samples)]
    if accuracy:
        data |= accuracy.data
        files, notes = files + accuracy.files, notes + accuracy["notes"]
        run |= {key: value for key, value in accuracy["run"].items() if key not in ("map", "made_with")}
    if class_map is not None:
        opened = open_map(class_map)
        scene, model = opened.scene, opened.model
        name, data["map"] = (scene or opened).name, map_data(opened)
        files, notes, run = (files + list(opened.files), notes + list(opened.notes), run | (opened.recipe or {}))
        if scene and isinstance(model, Clusterer):
            data["clustering"], drawn = (
                clustering_data(model, scene.bands),
                [partial(pictures.of_clusters, scene, model)],
            )
        drawn.insert(0, partial(pictures.of_map, opened, scene, accuracy.places if accuracy else None))
    return Report(f"Land cover of {name}", data | {"notes": list(dict.fromkeys(notes)), "run": run}, drawn, files)
