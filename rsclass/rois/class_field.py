"""Which of a vector layer's fields holds the class. Where two could, and they disagree, the user must say."""

import re
from collections.abc import Sequence

from rsclass.base.errors import InputError, listing, require, unknown
from rsclass.base.frozen import frozen
from rsclass.base.transitions import DATE_FIELDS, transition_name
from rsclass.rois import field_names as known
from rsclass.rois.columns import Column
from rsclass.rois.field_names import key
from rsclass.rois.options import RoiOptions

_SOME_AGREEMENT = 0.2
_CLOSE_ASSOCIATION = 0.5
_MOST_UNREPEATED_CLASSES = 20


@frozen
class ClassFields:
    """The fields with the ids and the names. With neither, the vector layer's own name is the class."""

    ids: Column | None = None
    names: Column | None = None


@frozen
class Attributes:
    """The fields of the vector layer called `source`."""

    source: str
    columns: list[Column]
    options: RoiOptions

    @property
    def filled(self) -> list[Column]:
        return [column for column in self.columns if column.vocabulary]

    def called(self, keys: Sequence[str], whole: bool | None = None) -> list[Column]:
        """The filled fields with these names, in that order; with `whole`, only those that hold ids, or names."""
        found = [column for wanted in keys for column in self.filled if key(column.name) == wanted]
        return [column for column in found if whole is None or column.is_whole == whole]

    def class_fields(self) -> ClassFields:
        wanted = self.options.class_field
        if dates := self._date_fields():
            return self._at_both_dates(*dates)
        if wanted is None:
            return self._evident()
        matches = [column for column in self.columns if key(column.name) == key(wanted)]
        if matches:
            return self._named(min(matches, key=lambda column: column.name != wanted))
        if self.options.class_is_layer:
            may_be_for_others = self.options.field_optional and not self.options.several
            has_class_field = bool(self.called(known.SURE_NAMES + known.SURE_IDS))
            return self._evident() if may_be_for_others and has_class_field else ClassFields()
        if self.options.field_optional:
            return self._evident()
        raise unknown("field", wanted, [*(column.name for column in self.columns), "layer"], self.source)

    def _date_fields(self) -> list[Column]:
        """A reference's two fields that `class_field` names, as in "y2000,y2020"; or those that a sample has for it."""
        if not self.options.is_reference:
            return []
        wanted = self.options.class_field
        by_key = {key(column.name): column for column in self.columns}
        if wanted is not None:
            names = wanted.split(",")
            if len(names) != len(DATE_FIELDS) or key(wanted) in by_key:
                return []
            for name in names:
                if key(name) not in by_key:
                    raise unknown("field", name.strip(), [column.name for column in self.columns], self.source)
            return [by_key[key(name)] for name in names]
        if not (by_key.keys() >= {*DATE_FIELDS, "design"} and self.called(DATE_FIELDS)):
            return []
        require(
            not self.called(["label"]),
            f"{self.source} has labels both in 'label' and in 'before' and 'after'. Choose with `class_field='label'` "
            "or `class_field='before,after'`.",
        )
        return [by_key[name] for name in DATE_FIELDS]

    def _at_both_dates(self, before: Column, after: Column) -> ClassFields:
        """A row that lacks either date has no label."""
        cells = [
            transition_name(first, last) if first and last else None for first, last in zip(before.cells, after.cells)
        ]
        require(any(cells), f"No row of {self.source} has both '{before.name}' and '{after.name}'. Fill in both.")
        return ClassFields(names=Column(f"{before.name},{after.name}", cells))

    def _named(self, chosen: Column) -> ClassFields:
        """A named field alone is the class. For training, a field that goes one to one with it adds names or ids."""
        require(chosen.vocabulary, f"The field '{chosen.name}' of {self.source} is empty. Fill in the classes first.")
        if self.options.is_reference:
            return self._paired(chosen, [])
        return self._paired(chosen, [column.where_filled(chosen) for column in self._partners(chosen)])

    def _evident(self) -> ClassFields:
        chosen = self._surest() or self._likeliest()
        if chosen is None:
            return ClassFields()
        rivals = [column for column in self.columns if column is not chosen and self._is_rival(column, chosen)]
        if rivals:
            raise self._disagreement([chosen, *rivals])
        sure_ids = [] if chosen.is_whole else self.called(known.SURE_IDS, whole=True)
        partners = self._partners(chosen)
        if sure_ids and not set(sure_ids) & set(partners):
            partners = sure_ids  # one name with several ids makes several classes, and the reverse is reported later
        return self._paired(chosen, partners)

    def _surest(self) -> Column | None:
        sure = self.called(known.SURE_NAMES, whole=False)
        sure += self.called(known.SURE_IDS)
        sure += self.called(known.SURE_NAMES, whole=True)
        if sure:
            return sure[0]
        empty = [column.name for column in self.columns if key(column.name) in known.SURE_NAMES + known.SURE_IDS]
        if empty and not self.options.several:
            raise InputError(
                f"The field '{empty[0]}' of {self.source} is empty. "
                "Fill in the classes, or name another with `class_field=`."
            )
        return None

    def _could_hold_class(self, column: Column) -> bool:
        if self.options.is_reference and known.is_mapped_class(column.name):
            return False
        return not (known.holds_no_class(column.name) or known.is_row_number(column.name))

    def _likeliest(self) -> Column | None:
        others = [column for column in self.filled if self._could_hold_class(column)]
        likely = self.called(known.LIKELY_NAMES + known.LIKELY_IDS) or others
        if self.options.several and not likely:
            return None
        likely = likely or [column for column in self.called(["id"], whole=True) if column.repeats]
        if not likely or not all(likely[0].is_one_to_one_with(column) for column in likely):
            raise self._unclear()
        first = likely[0]
        rows = len(first.cells)
        if not first.repeats and rows > 1:  # it may only name each feature
            has_better = any(column.repeats for column in others)
            if self.options.several or rows > _MOST_UNREPEATED_CLASSES or has_better:
                raise self._unclear()
        return first

    def _is_rival(self, other: Column, chosen: Column) -> bool:
        """Whether `other` could hold the class too, and would give other labels."""
        if not self._could_hold_class(other) or other.equals(chosen):
            return False
        if key(other.name) in known.SUBCLASSES and key(chosen.name) not in known.SUBCLASSES:
            return False
        if not other.vocabulary:
            return self._outranks(other, chosen)
        if other.is_whole == chosen.is_whole and self._in_the_same_terms(other, chosen):
            return True
        if not self.options.is_reference:
            gives_the_ids = key(other.name) in known.SURE_IDS and other.is_whole and not chosen.is_whole
            return self._is_sure(other) and not gives_the_ids and not other.is_one_to_one_with(chosen)
        if other.is_one_to_one_with(chosen):
            return known.hints_at_class(other.name) and not other.is_filled_like(chosen)
        return self._is_sure(other) or self._outranks(other, chosen) or self._is_entangled(other, chosen)

    @staticmethod
    def _is_sure(column: Column) -> bool:
        return key(column.name) in known.SURE_NAMES + known.SURE_IDS

    def _outranks(self, other: Column, chosen: Column) -> bool:
        is_truer = known.hints_at_truth(other.name) and not known.hints_at_truth(chosen.name)
        return self.options.is_reference and is_truer

    def _in_the_same_terms(self, other: Column, chosen: Column) -> bool:
        """Small numbers occur in any field, so ids count only if their name or their agreement says so."""
        if not other.shares_words_with(chosen):
            return False
        if not chosen.is_whole:
            return True
        if other.is_one_to_one_with(chosen) and other.is_filled_like(chosen):
            return self._outranks(other, chosen)  # otherwise it is the same classes under other numbers
        if other.determines(chosen) and not other.repeats:
            return self._outranks(other, chosen)  # otherwise it counts the features
        return known.hints_at_class(other.name) or other.agreement_with(chosen) >= _SOME_AGREEMENT

    @staticmethod
    def _is_entangled(other: Column, chosen: Column) -> bool:
        """Whether two fields relate as a map and its reference do: closely, but with neither nested in the other."""
        if other.determines(chosen) or chosen.determines(other):
            return False
        if known.hints_at_class(other.name):
            return True
        return min(other.predicts(chosen), chosen.predicts(other)) >= _CLOSE_ASSOCIATION

    def _partners(self, chosen: Column) -> list[Column]:
        """The fields that spell the chosen one's classes in the other way: names for ids, or ids for names."""
        if chosen.is_whole:
            offered = self.called(known.SURE_NAMES + known.LIKELY_NAMES, whole=False)
        else:
            offered = self.called((*known.SURE_IDS, *known.SURE_NAMES, *known.LIKELY_IDS, "id"), whole=True)
        fitting = [column for column in offered if column.is_one_to_one_with(chosen)]
        if self.options.is_reference:
            fitting = [column for column in fitting if column.is_filled_like(chosen)]
        if self.options.several:  # each file counts its own features
            fitting = [column for column in fitting if key(column.name) != "id"]
        return fitting

    def _paired(self, chosen: Column, partners: list[Column]) -> ClassFields:
        partner = partners[0] if partners else None
        if chosen.is_whole:
            return ClassFields(ids=chosen, names=partner)
        fraction = next((cell for cell in chosen.cells if cell and re.fullmatch(r"-?\d+\.\d{3,}", cell)), None)
        require(
            not fraction,
            f"The field '{chosen.name}' of {self.source} holds numbers such as {fraction}, not classes. "
            "Name another with `class_field=`.",
        )
        return ClassFields(ids=partner, names=chosen)

    def _unclear(self) -> InputError:
        choices = _described(self.filled) or "it has no filled field"
        if self.options.several or not self.filled:
            choices += "; or layer, for the name of the layer or file"
        return InputError(
            f"Cannot tell which field of {self.source} holds the class. Name it with `class_field=`: {choices}."
        )

    def _disagreement(self, columns: list[Column]) -> InputError:
        wanted = "the true class, not the map's" if self.options.is_reference else "the class"
        return InputError(
            f"Several fields of {self.source} could hold the class, and they disagree. "
            f"Use `class_field=` to name the one with {wanted}: {_described(columns)}."
        )


def _described(columns: list[Column]) -> str:
    return listing(
        f"{column.name} (such as {column.example[:20]})" if column.example else f"{column.name} (empty)"
        for column in columns
    )
