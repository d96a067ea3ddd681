"""Where a map comes from, as one value that every map made from it passes on."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any

from rsclass.base.errors import InputError
from rsclass.base.footprint import Footprint
from rsclass.base.frozen import frozen
from rsclass.base.legend import Legend
from rsclass.io import records
from rsclass.io.map_tags import FORMAT_1_RECORD_TAG, RECIPE_TAG, RECORD_TAG

if TYPE_CHECKING:
    from rsclass.models import Model
    from rsclass.scenes.scene import Scene


@frozen(kw_only=True)
class Provenance:
    """What a map's values mean, and how it was made.

    Attributes
    ----------
    recipe
        The method, settings and later steps, as JSON data. The map's file keeps it.
    footprint
        Where the training pixels lie.
    record_id
        The training record that the map's file or model names, even if that record was not found.
    files
        The inputs, which are never overwritten.
    scene, model
        Known only for a map that was predicted in this process.
    """

    legend: Legend
    recipe: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    footprint: Footprint | None = None
    record_id: str | None = None
    files: tuple[str, ...] = ()
    scene: Scene | None = None
    model: Model | None = None

    def __getstate__(self) -> dict[str, object]:
        """Workers only predict, so they are spared the reading that a model's origin takes to pickle."""
        return vars(self) | {"model": self.model and self.model.without_origin()}

    def extended(
        self, *, recipe: Mapping[str, object] | None = None, notes: Iterable[str] = (), files: Iterable[str] = ()
    ) -> Provenance:
        return replace(
            self, recipe={**self.recipe, **(recipe or {})}, notes=(*self.notes, *notes), files=(*self.files, *files)
        )

    def after_filter(self, settings: Mapping[str, object]) -> Provenance:
        return self.extended(recipe={"filters": [*self.recipe.get("filters", []), settings]})

    @property
    def recipe_tags(self) -> dict[str, str]:
        return {RECIPE_TAG: json.dumps(self.recipe)} if self.recipe else {}

    @property
    def record_tags(self) -> dict[str, str]:
        record_id = records.record_id(self.footprint) if self.footprint else self.record_id
        return {RECORD_TAG: record_id} if record_id else {}

    def with_tags(self, tags: Mapping[str, str], name: str) -> Provenance:
        """With what the tags of the map called `name` say. A map of format 1 holds its footprint in them."""
        try:
            recipe = dict(json.loads(tags.get(RECIPE_TAG, "{}")))
            if not isinstance(recipe.get("filters", []), list):
                raise TypeError("its filters are not a list")
            old_record = tags.get(FORMAT_1_RECORD_TAG)
            footprint = Footprint.from_json(json.loads(old_record)) if old_record else None
        except (ValueError, LookupError, TypeError, ArithmeticError) as error:
            raise InputError(f"The record of how {name} was made is damaged. Make the map again.") from error
        record_id = str(tags[RECORD_TAG]) if RECORD_TAG in tags else None
        return replace(self, recipe=recipe, footprint=footprint, record_id=record_id)
