"""ComBat, for any subjects at any sites."""

import numpy as np
import pandas as pd

from asdcli import params
from asdcli.arrays import Array, State
from asdcli.cohort.table import CATEGORIES
from asdcli.steps import _combat as combat
from asdcli.steps.base import Step, Training, is_category, known_mean

MIN_SUBJECTS = 3  # with fewer in training a site is left as it is, like an unseen one
MIN_CONTROLS = 5  # with fewer a site is estimated from all of its training subjects
CONSTANT = 3e-7  # a standard deviation below this is rounding, and would make ComBat divide by zero
FORMAT_1_LEVELS = {"sex": ("male", "female")}  # bundles of that format store none


class Harmonize(Step, params.Harmonize):
    takes_missing = fills_missing = cleans = True
    reference = "Pomponio et al. (2020), NeuroImage 208:116450"

    @property
    def is_on(self) -> bool:
        return self.fit_on != "off"

    @property
    def needs_diagnosis(self) -> bool:
        return self.fit_on == "controls"

    @property
    def phenotypes(self) -> tuple[str, ...]:
        return ("site", *self.covariates)

    def fit(self, edges: Array, training: Training) -> State:
        table = training.table
        state = {
            f"{name}.levels": np.array(
                CATEGORIES.get(name) or sorted(set(table[name].dropna())), str
            )
            for name in self.covariates
            if name in CATEGORIES or is_category(table[name])
        }
        covariates = self._covariates(table, state)
        state |= {
            "typical": known_mean(covariates),
            "mean": np.zeros(edges.shape[1], edges.dtype),
            "slopes": np.zeros((covariates.shape[1], edges.shape[1]), np.float32),
        }
        used = self._reference_subjects(training)
        sites, site_of = np.unique(table["site"].to_numpy(str)[used], return_inverse=True)
        if len(sites) < 2:
            sites = sites[:0]
        state["sites"] = sites
        state["shift"] = np.zeros((len(sites), edges.shape[1]), np.float32)
        state["scale"] = np.ones_like(state["shift"])
        rows, plain = np.flatnonzero(used), np.ones(edges.shape[1], bool)
        if len(sites):
            plain = ~_fit_combat(state, edges, rows, _centred(covariates[used], state), site_of)
        state["mean"][plain] = known_mean(edges.compress(plain, axis=1))
        return state

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        # With one covariate, `@` would pass BLAS by and take eight times as long.
        output = np.dot(_centred(self._covariates(table, state), state), state["slopes"])
        places = {site: place for place, site in enumerate(state["sites"].tolist())}
        # Row by row, the temporaries stay in the processor's cache.
        for expected, row, site in zip(output, edges, table["site"], strict=True):
            expected += state["mean"]
            residual = row - expected
            if site in places:
                residual -= state["shift"][places[site]]
                residual *= state["scale"][places[site]]
            if np.isnan(residual @ residual):
                residual[np.isnan(residual)] = 0
            expected += residual
        return output

    def describe(self) -> str:
        subjects = "training controls" if self.fit_on == "controls" else "all training subjects"
        keeping = f", keeping {' and '.join(self.covariates)} effects" if self.covariates else ""
        return (
            "Site effects were removed with ComBat, as in neuroHarmonize, "
            f"fitted on {subjects}{keeping}."
        )

    def _covariates(self, table: pd.DataFrame, state: State) -> Array:
        """A column for a number, and one for each level of a category after its first."""
        columns = [np.empty((len(table), 0))]
        for name in self.covariates:
            levels = state.get(f"{name}.levels", FORMAT_1_LEVELS.get(name))
            if levels is None:
                columns.append(table[name].to_numpy(float)[:, None])
            else:
                one_hot = table[name].to_numpy(object)[:, None] == np.array(levels, object)
                columns.append(np.where(one_hot.any(axis=1)[:, None], one_hot[:, 1:], np.nan))
        return np.hstack(columns).astype(np.float32)

    def _reference_subjects(self, training: Training) -> Array:
        site = training.table["site"].to_numpy(str)

        def at_own_site(counted: Array) -> Array:
            return pd.Series(counted).groupby(site).transform("sum").to_numpy()

        used = at_own_site(np.ones(len(site))) >= MIN_SUBJECTS
        if self.fit_on == "controls":
            used &= ~training.cases | (at_own_site(~training.cases) < MIN_CONTROLS)
        return used


def _centred(covariates: Array, state: State) -> Array:
    return np.nan_to_num(covariates - state["typical"])


def _fit_combat(
    state: State, edges: Array, rows: Array, covariates: Array, site_of: Array
) -> Array:
    """Returns which edges it was fitted for."""
    estimable, sites = _estimable(covariates, site_of), []
    for site in range(len(state["sites"])):
        block = edges[rows[site_of == site]]
        gaps = np.flatnonzero(np.isnan(np.ones(len(block), block.dtype) @ block))
        missing = np.isnan(some := block[:, gaps])
        # The site's own mean, where it has one, leaves the estimate of its effect unbiased.
        stand_in, blank = known_mean(some), missing.all(axis=0)
        stand_in[blank] = known_mean(edges[:, gaps[blank]])
        block[:, gaps] = np.where(missing, stand_in, some)
        sites.append(combat.Moments.of(block, covariates[site_of == site][:, estimable]))
    varies = np.any([site.squares / site.subjects > CONSTANT**2 for site in sites], axis=0)
    if varies.sum() < 2:
        return np.zeros_like(varies)
    columns = slice(None) if varies.all() else varies
    found = combat.estimate(sites, columns)
    state["mean"][columns], state["slopes"][np.ix_(estimable, varies)] = found.mean, found.slopes
    state["shift"][:, columns], state["scale"][:, columns] = found.shift, found.scale
    return np.asarray(varies)


def _estimable(covariates: Array, site_of: Array) -> Array:
    """The covariates that site and the earlier covariates don't already determine."""
    design, estimable = np.eye(site_of.max() + 1)[site_of], []
    for column, values in enumerate(covariates.T):
        wider = np.column_stack([design, values / (np.abs(values).max() or 1)])  # in any unit
        if np.linalg.matrix_rank(wider, tol=1e-3) == wider.shape[1]:
            design = wider
            estimable.append(column)
    return np.array(estimable, int)
