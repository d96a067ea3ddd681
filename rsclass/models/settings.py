"""Settings as scikit-learn expects them: the constructor's arguments, stored unchanged under their own names."""

from __future__ import annotations

import copy
import inspect
from collections import defaultdict
from typing import Protocol, Self, TypeGuard, runtime_checkable

from rsclass.base.errors import InputError, unknown


@runtime_checkable
class HasParams(Protocol):
    """An rsclass model or a scikit-learn estimator."""

    def get_params(self, deep: bool = True) -> dict[str, object]: ...

    def set_params(self, **settings: object) -> Self: ...


def has_params(value: object) -> TypeGuard[HasParams]:
    """Whether this is a model or an estimator, and not merely the class of one."""
    return issubclass(type(value), HasParams)


class Configurable:
    """An object whose constructor only stores its arguments. They are checked when they are used."""

    @classmethod
    def setting_names(cls) -> list[str]:
        """The names of the constructor's parameters."""
        return list(inspect.signature(cls).parameters)

    @classmethod
    def default_of(cls, name: str) -> object:
        """The value that a setting has unless it is given."""
        return inspect.signature(cls).parameters[name].default

    @property
    def settings(self) -> dict[str, object]:
        """The constructor's arguments, by name."""
        return {name: vars(self)[name] for name in self.setting_names()}

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """The settings, by name.

        Parameters
        ----------
        deep
            Also give those of a wrapped estimator, under names such as "estimator__max_depth".

        Examples
        --------
        >>> rsclass.MaximumLikelihood(reduce="pca:3").get_params()
        {'priors': 'equal', 'reduce': 'pca:3'}
        """
        params = self.settings
        for name, value in self.settings.items():
            if deep and has_params(value):
                params |= {f"{name}__{inner}": item for inner, item in value.get_params().items()}
        return params

    def set_params(self, **settings: object) -> Self:
        """Change settings for the next fit, and return the model.

        Parameters
        ----------
        **settings
            New values, under the names that `get_params` gives.

        Examples
        --------
        >>> rsclass.KMeans().set_params(n_clusters=5)
        KMeans(n_clusters=5)
        """
        nested: dict[str, dict[str, object]] = defaultdict(dict)
        for path, value in settings.items():
            name, _, inner = path.partition("__")
            if name not in self.setting_names():
                raise unknown("setting", name, self.setting_names(), type(self).__name__)
            if inner:
                nested[name][inner] = value
            else:
                setattr(self, name, value)
        for name, inner_settings in nested.items():
            part = self.settings[name]
            if not has_params(part):
                raise InputError(f"`{name}=` of {type(self).__name__} has no settings of its own.")
            part.set_params(**inner_settings)
        return self

    def clone(self) -> Self:
        """A model with a copy of the settings, not fitted."""
        return type(self)(**copy.deepcopy(self.settings))

    def __repr__(self) -> str:
        changed = [
            f"{name}={value!r}" for name, value in self.settings.items() if repr(value) != repr(self.default_of(name))
        ]
        return f"{type(self).__name__}({', '.join(changed)})"
