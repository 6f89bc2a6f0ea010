from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from neuroHarmonize import harmonizationApply, harmonizationLearn

from asdcli import params
from asdcli.cohort.folds import make_folds
from asdcli.cohort.table import Cohort, is_case
from asdcli.errors import InputError
from asdcli.fitting.phenotypes import check_phenotypes, giveaway
from asdcli.model import recipes
from asdcli.model.phenotypes import encode, fit_encoding
from asdcli.steps.base import Training
from asdcli.steps.harmonize import Harmonize
from tests.cohorts import people, split

COUNT = 200
CASES = is_case(people(COUNT))
NOISE, CHANCE = np.random.default_rng(0).normal(size=COUNT), np.random.default_rng(1).random(COUNT)


def resolved(written, **sections):
    given = {"data": {"covariates": ["dose", "scanner"]}, "recipes": {"mine": written}} | sections
    return recipes.resolve(params.checked(params.Params, given), "mine")


def keeping(*covariates):
    return {"features": {}, "steps": [{"harmonize": {"covariates": list(covariates)}}]}


@pytest.mark.parametrize("name", ["diagnosis", "DIAGNOSIS", "group", "subject", "adi_r", "Dose"])
@pytest.mark.parametrize("place", ["phenotypes", "step", "section", "grid"])
def test_any_other_name_is_refused_when_the_run_is_planned(name, place):
    plain = {"features": {}, "steps": ["harmonize"]}
    written, sections = {
        "phenotypes": ({"phenotypes": ["dose", name]}, {}),
        "step": (keeping(name), {}),
        "section": (plain, {"harmonize": {"covariates": [name]}}),
        "grid": (plain | {"grid": {"harmonize.covariates": [["age"], [name]]}}, {}),
    }[place]
    with pytest.raises(InputError, match=name):
        resolved(written | {"classifier": "ridge"}, **sections)


@pytest.mark.parametrize(
    ("values", "kind", "why"),
    [
        (NOISE + 3 * CASES, "number", "it alone"),
        (NOISE - 3 * CASES, "number", "it alone"),
        (np.where(CASES, 2, np.where(NOISE > 0, 1, 3)), "number", "it alone"),
        (np.where(CHANCE < 0.3, NOISE + 5 * CASES, np.nan), "number", "it alone"),
        (np.where((CHANCE < 0.95) == CASES, "yes", "no"), "category", "it alone"),
        (np.where(CASES, np.arange(COUNT).astype(str), "none"), "category", "it alone"),
        (np.where(CASES & (CHANCE < 0.7), NOISE, np.nan), "number", "merely having"),
        (np.where(CASES, None, "none"), "category", "merely having"),
        (NOISE + CASES, "number", None),
        (np.where(CHANCE < 0.5, NOISE, np.nan), "number", None),
        (np.where(CASES & (CHANCE < 0.4), "yes", "no"), "category", None),
        (np.arange(COUNT).astype(str), "category", None),
        (np.full(COUNT, np.nan), "number", None),
    ],
)
def test_a_giveaway_is_told_from_a_column_that_just_tracks_the_diagnosis(values, kind, why):
    found = giveaway(pd.Series(values), CASES, kind)
    assert found.startswith(why) if why else found is None


def test_having_an_adi_r_score_gives_abide_away_and_iq_does_not(shared):
    table = pd.read_csv(shared / "abide1/Phenotypic_V1_0b_preprocessed1.csv", na_values=[-9999])
    cases = (table["DX_GROUP"] == 1).to_numpy()
    assert "merely having" in giveaway(table["ADI_R_SOCIAL_TOTAL_A"], cases, "number")
    assert not giveaway(table["FIQ"], cases, "number")
    assert not giveaway(table["CURRENT_MED_STATUS"], cases, "category")


@pytest.mark.parametrize("written", [{"phenotypes": ["dose"]}, keeping("dose")])
def test_a_giveaway_stops_a_recipe_that_takes_it_whatever_the_lockbox_holds(written):
    recipe, lockbox = resolved(written | {"classifier": "ridge"}), np.arange(40, COUNT)

    def check(dose, recipe=recipe):
        table = people(COUNT).assign(dose=dose)
        cohort = replace(
            Cohort(table, table[:0], {}, "", "", True, ""), covariates={"dose": "number"}
        )
        check_phenotypes({"mine": recipe}, cohort, make_folds(table, split(), 0, lockbox))

    outside = np.arange(COUNT) < 40
    with pytest.raises(InputError, match=r"mine may not take dose: it alone .* AUC 1\.00"):
        check(NOISE + 20 * CASES * outside)
    check(NOISE + 20 * CASES * ~outside)
    check(NOISE + 20 * CASES, resolved({"phenotypes": ["age"], "classifier": "ridge"}))


def with_covariates():
    scanner = np.array(["3", "GE", "Prisma"])[(3 * CHANCE).astype(int)]
    return people(COUNT).assign(dose=NOISE / 1e5, scanner=scanner)


def test_covariates_are_encoded_as_our_own_phenotypes_are():
    table = with_covariates()
    as_ours = table.assign(fiq=table["dose"], eyes=table["scanner"])
    found, expected = (
        encode(fit_encoding(each[:150], names, "median"), each[150:], names)
        for each, names in ((table, ("dose", "scanner")), (as_ours, ("fiq", "eyes")))
    )
    assert found.shape == (50, 4)
    np.testing.assert_equal(found, expected)


def test_harmonize_keeps_covariates_as_neuroharmonize_does():
    table, rng = with_covariates(), np.random.default_rng(2)
    effects = NOISE + (table["scanner"] == "GE") + pd.factorize(table["site"])[0]
    edges = (rng.normal(size=(COUNT, 20)) + np.outer(effects, rng.normal(size=20))).astype("f4")
    design = pd.get_dummies(table["scanner"], drop_first=True, dtype=float)
    design = design.assign(SITE=table["site"], dose=NOISE)
    expected = harmonizationApply(edges, design, harmonizationLearn(edges.astype(float), design)[0])
    step = Harmonize(covariates=["dose", "scanner"])
    state = step.fit(edges, Training(table, CASES))
    np.testing.assert_allclose(step.apply(state, edges, table), expected, atol=1e-4)
    unseen, absent = (step.apply(state, edges, table.assign(scanner=v)) for v in ("new", None))
    np.testing.assert_equal(unseen, absent)
