from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import ClassifierTags, Tags, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted

from asdcli._util import methods
from asdcli.arrays import Array
from asdcli.atlases.edges import edge_ends, regions_behind
from asdcli.cohort.table import CATEGORIES
from asdcli.errors import InputError
from asdcli.estimators.base import MethodEstimator
from asdcli.estimators.frames import views
from asdcli.params import unknown
from asdcli.steps.base import Step, Training


class StepTransformer(OneToOneFeatureMixin, TransformerMixin, MethodEstimator):
    """One of a recipe's steps, such as harmonization, as a transformer of edges.

    As in a recipe, each view of ``Connectivity(band_pass="both")`` goes through it separately.

    Parameters
    ----------
    name : str, default="fill"
        "fill", "harmonize", "motion", "normalize", "scale", "rfe", "pca", "tangent" or
        "drop_regions".
    settings : dict, optional
        The step's settings, such as ``{"keep": 1000}``. Each is also a parameter for
        ``set_params`` and ``GridSearchCV``.

    Attributes
    ----------
    states_ : list of dict
        The arrays that the step learnt, for each view.
    n_features_in_ : int
        The number of edges.
    feature_names_in_ : ndarray of str
        Their names, if `X` was a data frame.
    """

    _family = Step

    def __init__(self, name: str = "fill", settings: dict[str, Any] | None = None) -> None:
        self.name = name
        self.settings = settings

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the step from the training subjects.

        Parameters
        ----------
        X : array-like or DataFrame of shape (subjects, edges)
            A data frame may have phenotypes, in its index or in columns such as `site`.
        y : array-like of shape (subjects,), optional
            Read only by "rfe", which takes any two classes, and by "harmonize" with
            ``fit_on="controls"``, where controls are 0, False or "control".

        Returns
        -------
        self
        """
        step: Step = self._method()
        if not step.is_on:
            raise InputError(f"these settings switch {self.name} off: leave the step out")
        if step.evens_preprocessing:
            raise InputError(f"{self.name} needs each subject's series: run it as a recipe")
        edges, rows = self._read(X, step.phenotypes, fitting=True, takes_missing=step.takes_missing)
        # Harmonization keeps age's effect by default, but can do without.
        self.phenotypes_ = [name for name in step.phenotypes if name != "age" or name in rows.given]
        rows.require(self.phenotypes_, self.name)
        table = rows.table
        if "site" in step.phenotypes and table["site"].isna().any():
            raise InputError(f"{self.name} needs each subject's `site`, and some have none")
        for name in CATEGORIES.keys() & step.phenotypes:
            for word in set(table[name].dropna()) - set(CATEGORIES[name]):
                raise InputError(unknown(name, word, list(CATEGORIES[name])))
        cases = _cases(step, y, edges) if step.needs_diagnosis else np.zeros(len(edges), bool)
        self.views_ = views(super().get_feature_names_out())
        parts = self._by_view(edges)
        if (step.comes_first or step.is_kind) and not all(map(_is_triangle, parts)):
            raise InputError(f"{self.name} needs all edges of one view: put it after Connectivity")
        self.step_, self.states_ = step, [step.fit(part, Training(table, cases)) for part in parts]
        return self

    def transform(self, X: Any) -> Any:
        """Apply the step to each subject.

        Parameters
        ----------
        X : array-like or DataFrame of shape (subjects, edges)

        Returns
        -------
        ndarray or DataFrame of shape (subjects, features)
            A data frame for a data frame, with the phenotypes in its index.
        """
        check_is_fitted(self, "states_")
        step = self.step_
        edges, rows = self._read(
            X, step.phenotypes, fitting=False, takes_missing=step.takes_missing
        )
        rows.require(self.phenotypes_, self.name)
        table = rows.table
        parts = zip(self.states_, self._by_view(edges), strict=True)
        output = np.hstack([step.apply(state, part, table) for state, part in parts])
        return output if rows.index is None else rows.frame(output, self.get_feature_names_out())

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the edges that the step keeps, or "pca0", "pca1", ... for mixtures.

        Parameters
        ----------
        input_features : array-like of str, optional
            By default those seen in `fit`.

        Returns
        -------
        ndarray of str
        """
        names, kept = super().get_feature_names_out(input_features), []
        for (view, columns), state in zip(self.views_.items(), self.states_, strict=True):
            if (axes := self.step_.projection(state)) is None:
                kept.extend(names[columns][self.step_.kept(state)])
            else:
                kept.extend(f"{view}{self.name}{number}" for number in range(axes.shape[1]))
        return np.array(kept, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        if self.name in methods.names(Step):
            step = methods.find(Step, self.name, self.name)
            tags.input_tags.allow_nan = step.takes_missing
            tags.target_tags.required = step.selects
            tags.classifier_tags = ClassifierTags(multi_class=False) if step.selects else None
        return tags

    def _by_view(self, edges: Array) -> list[Array]:
        if len(self.views_) == 1:
            return [edges]
        return [edges.take(columns, axis=1) for columns in self.views_.values()]


def _is_triangle(edges: Array) -> bool:
    return len(edge_ends(regions_behind(edges.shape[1]))[0]) == edges.shape[1]


def _cases(step: Step, y: Any, edges: Array) -> Array:
    if y is None:
        raise InputError(f"{step.name} requires y to be passed, but the target y is None")
    y = column_or_1d(y)
    check_consistent_length(edges, y)
    classes = np.unique(y).tolist()
    if len(classes) != 2:
        raise InputError(f"{step.name} needs two classes in y, not {len(classes)} class(es)")
    controls = [each for each in classes if str(each).casefold() == "control" or each == 0]
    if not (controls or step.selects):  # a selection is the same either way round
        raise InputError(f"{step.name} must know the controls: make them 0 or 'control' in y")
    return y != (controls or classes)[0]
