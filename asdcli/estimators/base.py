"""What the estimators around a step and around a classifier share."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from asdcli._util import methods
from asdcli.arrays import Array
from asdcli.errors import InputError
from asdcli.estimators.frames import PHENOTYPES, Phenotypes, phenotypes_of
from asdcli.params import unknown


class MethodEstimator(BaseEstimator):
    """A method by name, each of whose settings is a parameter that a search can reach."""

    _family: ClassVar[type[methods.Method]]
    name: str
    settings: dict[str, Any] | None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, and with `deep` each of the method's settings too."""
        own = super().get_params(deep=False)
        if not deep or self.name not in methods.names(self._family):
            return own
        given = self.settings if isinstance(self.settings, dict) else {}
        return self._defaults() | given | own

    def set_params(self, **params: Any) -> Self:
        """Set the constructor's arguments, or single settings such as ``alpha=3``."""
        for key in params.keys() & self.get_params(deep=False).keys():
            setattr(self, key, params.pop(key))
        changes = {key.removeprefix("settings__"): value for key, value in params.items()}
        for key in changes.keys() - self._defaults().keys() if changes else ():
            raise InputError(f"{self.name}: {unknown('setting', key, list(self.get_params()))}")
        if changes:
            self.settings = (self.settings or {}) | changes
        return self

    def _defaults(self) -> dict[str, Any]:
        fields = methods.find(self._family, self.name, self.name).model_fields
        return {
            name: field.get_default(call_default_factory=True) if not field.is_required() else None
            for name, field in fields.items()
        }

    def _method(self) -> Any:
        # A search's values are often NumPy's, as from `np.arange`.
        settings = {
            key: value.item() if isinstance(value, np.generic) else value
            for key, value in (self.settings or {}).items()
        }
        return methods.create(self._family, self.name, settings, self.name)

    def _read(
        self, X: Any, phenotypes: Iterable[str], *, fitting: bool, takes_missing: bool = False
    ) -> tuple[Array, Phenotypes]:
        """The edges of `X`, and its phenotypes: the usual ones, and these."""
        edges = X
        if isinstance(X, pd.DataFrame):
            if "series" in X:
                raise InputError("X has series and not edges: put Connectivity() before this")
            edges = X.drop(columns=[*PHENOTYPES, *phenotypes], errors="ignore")
        try:
            values = validate_data(
                self, edges, reset=fitting, dtype=np.float32, ensure_all_finite="allow-nan"
            )
        except ValueError as error:
            raise InputError(str(error)) from None
        if not takes_missing and np.isnan(values).any():
            raise InputError("some edges are NaN: put StepTransformer('fill') before this")
        return np.ascontiguousarray(values), phenotypes_of(X, len(values), phenotypes)
