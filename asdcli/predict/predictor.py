"""A saved model at work. Each subject is scored alone, so no result depends on its batch."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from asdcli._util.prose import marked
from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.bundle.contents import Bundle
from asdcli.cohort.scans import Scan
from asdcli.cohort.table import CATEGORIES, NUMBERS
from asdcli.errors import InputError
from asdcli.inputs.folders import is_example
from asdcli.inputs.formats.base import Grid
from asdcli.inputs.repeats import sketch
from asdcli.inputs.roster import OTHER_GROUP
from asdcli.inputs.series import scan_in_grid
from asdcli.inputs.subjects import Subject, clean_phenotypes, find_subjects
from asdcli.params import Data, unknown
from asdcli.predict.atlases import Reader
from asdcli.predict.batches import for_each
from asdcli.predict.measures import MEASURES, files_beside, in_order, stated_files, with_measures
from asdcli.predict.overlap import Trainees
from asdcli.predict.results import SIMULATED_SCAN, Prediction
from asdcli.predict.scoring import Scorer
from asdcli.predict.settings import with_options

OPTIONS = [name for name in ("site", *CATEGORIES, *NUMBERS) if name != "diagnosis"]
CHOICES = ("atlas", "task", "session", "run", "variant")
SHARED = ("site", "tr", "eyes")  # many subjects may well have one value of these


class Attempt(NamedTuple):
    prediction: Prediction
    known: dict[str, Any]  # its phenotypes, with what its files and the options say
    sketches: dict[str, Array]  # by atlas, to find repeated scans


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """A trained model that scores new scans. Get one from `asdcli.load_model`.

    Attributes
    ----------
    name : str
        The model's name, and where it came from.
    trained_on : str
        A description of its training data.
    """

    bundle: Bundle
    name: str  # the model's, with where it came from
    note: str = ""  # for every result, such as why the project's own model was passed over
    data: Data = field(default_factory=Data)  # how to read tables and folders
    trainees: Trainees = field(default_factory=Trainees)
    one_atlas: bool = False  # read only that of `data.atlases`, and not all of the model's

    def __repr__(self) -> str:
        return f"<{self.name}, trained on {self.trained_on}>"

    @property
    def trained_on(self) -> str:
        data = self.bundle.data
        source = marked(data.description)
        own = f"{source}: {data.subjects:,} subjects at {data.sites} site{'s' * (data.sites > 1)}"
        if not (start := self.bundle.start):
            return own
        licence = f". Licence: {start.licence}" * bool(start.licence)
        return f"{own}, starting from a model of {start.trained_on}{licence}"

    def predict(
        self,
        *paths: str | os.PathLike[str],
        prevalence: float | None = None,
        explain: bool = False,
        measures: Mapping[str, str | os.PathLike[str]] | None = None,
        **phenotypes: Any,
    ) -> list[Prediction]:
        """Score the subjects in files, folders or tables.

        Parameters
        ----------
        *paths : path
            Files of time series or correlation matrices, folders of them, or participants tables.
        prevalence : float, optional
            The share of cases that the probability should assume. By default it is the training
            set's.
        explain : bool, default=False
            Also find the connections and networks that moved the score.
        measures : dict, optional
            For a model with tables of measures, each one's files, as in ``{"anatomy":
            "freesurfer"}``. By default they are looked for beside the scans.
        **phenotypes
            Values for subjects who have none of their own, such as ``age=12, tr=2``, and the
            model's covariates by name. `atlas`, `task`, `session`, `run` and `variant` choose
            among the files.

        Returns
        -------
        list of Prediction
            One for each subject. A subject who could not be scored has an `error`.
        """
        chosen = self.reading(**{name: phenotypes.pop(name, None) for name in CHOICES})
        subjects = chosen.find(paths, (f"{name}={own}" for name, own in (measures or {}).items()))
        return chosen.predict_subjects(subjects, prevalence, explain, phenotypes)

    def reading(self, atlas: str | None = None, **choices: str | None) -> Predictor:
        """The same model, reading only this atlas (NAME or NAME=IMAGE), task, session and so on."""
        if atlas is None and set(choices.values()) <= {None}:
            return self
        data = with_options(self.data, atlas, **choices)
        return replace(self, data=data, one_atlas=self.one_atlas or atlas is not None)

    def predict_series(
        self,
        series: Any,
        *,
        prevalence: float | None = None,
        explain: bool = False,
        measures: Mapping[str, Mapping[str, float]] | None = None,
        **phenotypes: Any,
    ) -> Prediction:
        """Score one scan that is already in memory.

        Parameters
        ----------
        series : array, DataFrame or dict
            Time points by regions, or a dict of such arrays by atlas name.
        prevalence : float, optional
            The share of cases that the probability should assume. By default it is the training
            set's.
        explain : bool, default=False
            Also find the connections and networks that moved the score.
        measures : dict, optional
            For a model with tables of measures, the subject's values by table and then by measure.
        **phenotypes
            The subject's phenotypes, such as ``age=12, tr=2``, and the model's covariates by name.

        Returns
        -------
        Prediction
            The subject's result.

        Raises
        ------
        InputError
            If the scan fails a quality check, or lacks something that the model needs.
        """
        scans, atlases = {}, {}
        for name, given in series.items() if isinstance(series, dict) else [(None, series)]:
            options = self._reader.usual if name is None else [self._reader.atlas(str(name))]
            atlas, scan = scan_in_grid(_grid(given), options)
            scans[atlas.name], atlases[atlas.name] = scan, atlas
        blank = self._blank("subject", prevalence)
        known = self._cleaned(phenotypes) | {
            MEASURES: in_order(measures or {}, self.bundle.measures)
        }
        with threadpool_limits(1):
            return self._scorer.score(blank, scans, atlases, known, explain)

    def find(
        self, paths: Sequence[str | os.PathLike[str]], measures: Iterable[str] = ()
    ) -> list[Subject]:
        """`measures` are as `--measures` takes them."""
        given, tables = [Path(path) for path in paths], self.bundle.measures
        names = dict.fromkeys([*self.data.measures, *tables])
        files = {name: files_beside(given, name, self.data.measures.get(name)) for name in names}
        stated = stated_files(measures, list(tables))
        every = {file for own in (*files.values(), *stated.values()) for file in own}
        subjects = find_subjects(given, self._reader.names, self.data, every)
        wanted = {name: own for name, own in (files | stated).items() if own and name in tables}
        return with_measures(subjects, wanted, tables) if wanted else subjects

    def predict_subjects(
        self,
        subjects: Sequence[Subject],
        prevalence: float | None = None,
        explain: bool = False,
        options: Mapping[str, Any] | None = None,
    ) -> list[Prediction]:
        """`options` are phenotypes for every subject that has none of its own."""
        # A score doesn't depend on the diagnosis, so a third group is scored like the rest.
        anyone = [replace(s, faults=[]) if s.left_out == OTHER_GROUP else s for s in subjects]
        return [each.prediction for each in self.attempts(anyone, prevalence, explain, options)]

    def attempts(
        self,
        subjects: Sequence[Subject],
        prevalence: float | None = None,
        explain: bool = False,
        options: Mapping[str, Any] | None = None,
        sketched: bool = False,
    ) -> list[Attempt]:
        given, blank = self._cleaned(options or {}), self._blank("", prevalence)
        if len(subjects) > 1 and (personal := [name for name in given if name not in SHARED]):
            warning = f"one {' and '.join(personal)} was given for all the subjects"
            blank = replace(blank, warnings=[*blank.warnings, warning])
        return for_each(partial(self._attempt, blank, given, explain, sketched), subjects)

    def _blank(self, subject: str, prevalence: float | None) -> Prediction:
        prevalence = self.bundle.data.prevalence if prevalence is None else prevalence
        if not 0 < prevalence < 1:
            raise InputError(
                f"prevalence: expected a share between 0 and 1, such as 0.01, not {prevalence:g}"
            )
        return Prediction(
            subject=subject,
            model=self.name,
            prevalence=prevalence,
            trained_on=self.trained_on,
            warnings=[self.note] if self.note else [],
        )

    def _attempt(
        self,
        blank: Prediction,
        given: dict[str, Any],
        explain: bool,
        sketched: bool,
        subject: Subject,
    ) -> Attempt:
        made_up = [SIMULATED_SCAN] * any(map(is_example, subject.paths[:1]))
        blank = replace(blank, subject=subject.id, warnings=[*blank.warnings, *made_up])
        try:
            scans, atlases, own = self._read(subject)
            overruled = [
                f"its own {name}, {own[name]}, was used in place of the option's {value}"
                for name, value in given.items()
                if own.get(name, value) != value
            ]
            seen = filter(None, [self.trainees.warning(subject)])
            blank = replace(blank, warnings=[*blank.warnings, *overruled, *seen, *subject.notes])
            prediction = self._scorer.score(blank, scans, atlases, given | own, explain)
        except InputError as error:
            return Attempt(replace(blank, error=str(error)), {}, {})
        sketches = {name: sketch(scan) for name, scan in scans.items() if sketched}
        return Attempt(prediction, given | own, sketches)

    def _read(self, subject: Subject) -> tuple[dict[str, Scan], dict[str, Atlas], dict[str, Any]]:
        # A bad cell in a column that the model never reads is no reason to refuse.
        bad_cells = [f for name, f in subject.bad_cells.items() if name in self._scorer.columns]
        if faults := bad_cells + subject.faults:
            raise InputError("; ".join(faults))
        return self._reader.read(subject)

    def _cleaned(self, phenotypes: Mapping[str, Any]) -> dict[str, Any]:
        for name in phenotypes:
            if name not in (*OPTIONS, *self.data.covariates):
                raise InputError(unknown("phenotype", name, OPTIONS + self.data.covariates))
        given = {name: value for name, value in phenotypes.items() if value is not None}
        ours = {name: value for name, value in given.items() if name in OPTIONS}
        given |= clean_phenotypes(ours) if ours else {}
        self._scorer.sites.find(given.get("site"))  # a mistyped option is one fault, not everyone's
        return given

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.bundle, self.data.atlases)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.bundle, self.data, self.one_atlas)


def _grid(given: Any) -> Grid:
    try:
        values = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"expected an array of numbers ({error})") from None
    if values.ndim != 2 or not values.size:
        raise InputError(f"expected time points by regions, not an array of shape {values.shape}")
    return Grid(values, list(map(str, given.columns)) if isinstance(given, pd.DataFrame) else None)
