"""All that the user has made in the Train view, as one value, and the edits that lead to the next."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from typing import Any

from rsclass.base import limits
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.editing.drawing import Drawing
from rsclass.models import CLUSTERING, METHODS, Model, as_model
from rsclass.web.fields import Fields
from rsclass.web.shapes import parse_shape


@frozen(kw_only=True)
class Method:
    """How the map is made. `clusters` counts only for a clustering method."""

    name: str = "maxlik"
    context: bool = False
    clusters: int = 12

    @classmethod
    def of(cls, fields: Fields) -> Method:
        name = fields.choice("name", METHODS)
        return cls(name=name, context=fields.flag("context"), clusters=fields.whole("clusters", 2, limits.CLASSES))

    @property
    def is_clustering(self) -> bool:
        return self.name in CLUSTERING

    @property
    def without_context(self) -> Method:
        """Context changes the map, but not the model or its clusters."""
        return replace(self, context=False)

    def unfitted(self) -> Model:
        model = as_model(self.name)
        return model.set_params(n_clusters=self.clusters) if self.is_clustering else model


@frozen(kw_only=True)
class Work:
    """`cluster_classes` has the class id that each named cluster was given.

    That was under the clustering `clustered_by`, whose clusters then had the `cluster_sizes`.
    """

    drawing: Drawing
    method: Method = field(default_factory=Method)
    clustered_by: Method | None = None
    cluster_sizes: tuple[int, ...] = ()
    cluster_classes: Mapping[int, int] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        """What is saved beside the drawing."""
        return {
            "method": vars(self.method),
            "clustered_by": self.clustered_by and vars(self.clustered_by),
            "cluster_sizes": self.cluster_sizes,
            "cluster_classes": list(self.cluster_classes.items()),
        }

    @classmethod
    def resumed(cls, drawing: Drawing, settings: Mapping[str, Any]) -> Work:
        """Settings that are missing or damaged give way to the defaults."""
        work = cls(drawing=drawing)
        with contextlib.suppress(InputError, LookupError, TypeError, ValueError, AttributeError):
            work = replace(work, method=Method.of(Fields(settings["method"])))
            named = {int(cluster): int(class_id) for cluster, class_id in settings["cluster_classes"]}
            clustering = Method.of(Fields(settings["clustered_by"]))
            require(clustering.is_clustering, "It finds no clusters.")
            work = replace(
                work, clustered_by=clustering, cluster_sizes=tuple(settings["cluster_sizes"]), cluster_classes=named
            )
        return work.with_drawing(drawing)

    def with_drawing(self, drawing: Drawing) -> Work:
        """A cluster whose class is gone has no name any more."""
        ids = {entry.id for entry in drawing.classes}
        named = {cluster: class_id for cluster, class_id in self.cluster_classes.items() if class_id in ids}
        return replace(self, drawing=drawing, cluster_classes=named)

    def maps_like(self, other: Work) -> bool:
        """Whether both give the same model. Names and colours do not count."""
        return self.method == other.method and (self.method.is_clustering or self.drawing.rois == other.drawing.rois)


def _add_class(work: Work, fields: Fields) -> Work:
    return work.with_drawing(work.drawing.with_class(fields.text("name")))


def _change_class(work: Work, fields: Fields) -> Work:
    changes = {name: fields.text(name) for name in ("name", "color") if name in fields}
    return work.with_drawing(work.drawing.with_class_changed(fields.whole("id"), **changes))


def _merge_classes(work: Work, fields: Fields) -> Work:
    merged = fields.whole("id")
    kept = fields.whole("into")
    named = {cluster: kept if class_id == merged else class_id for cluster, class_id in work.cluster_classes.items()}
    return replace(work, cluster_classes=named).with_drawing(work.drawing.with_classes_merged(merged, kept))


def _delete_class(work: Work, fields: Fields) -> Work:
    return work.with_drawing(work.drawing.without_class(fields.whole("id")))


def _add_roi(work: Work, fields: Fields) -> Work:
    return work.with_drawing(work.drawing.with_roi(fields.whole("classId"), parse_shape(fields.values.get("shape"))))


def _change_roi(work: Work, fields: Fields) -> Work:
    class_id = fields.whole("classId") if "classId" in fields else None
    shape = parse_shape(fields.values["shape"]) if "shape" in fields else None
    return work.with_drawing(work.drawing.with_roi_changed(fields.whole("key"), class_id=class_id, shape=shape))


def _delete_roi(work: Work, fields: Fields) -> Work:
    return work.with_drawing(work.drawing.without_rois([fields.whole("key")]))


def _set_method(work: Work, fields: Fields) -> Work:
    """Other clusters lose the names of these. A supervised method leaves them for later."""
    method = Method.of(fields)
    method.unfitted().prepare()
    clustering = method.without_context
    if method.is_clustering and clustering != work.clustered_by:
        return replace(work, method=method, clustered_by=clustering, cluster_classes={})
    return replace(work, method=method)


def _name_cluster(work: Work, fields: Fields) -> Work:
    """Without a class, it loses its name."""
    require(work.method.is_clustering, "The method finds no clusters to name.")
    named = dict(work.cluster_classes)
    cluster = fields.whole("cluster", 1, limits.CLASSES)
    named.pop(cluster, None)
    if "classId" in fields:
        named[cluster] = fields.whole("classId")
        require(named[cluster] in [entry.id for entry in work.drawing.classes], "That class is gone.")
    return replace(work, cluster_classes=named)


EDITS: dict[str, Callable[[Work, Fields], Work]] = {
    "add class": _add_class,
    "change class": _change_class,
    "merge classes": _merge_classes,
    "delete class": _delete_class,
    "add roi": _add_roi,
    "change roi": _change_roi,
    "delete roi": _delete_roi,
    "set method": _set_method,
    "name cluster": _name_cluster,
}
