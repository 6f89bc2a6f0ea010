import pytest

from asdcli import InputError, load_model
from asdcli.model.score import Score
from asdcli.predict.sites import Sites
from tests.predict.conftest import edited, write_cohort
from tests.toy import series

NAMES = (
    "NYU",
    "UCLA_1",
    "UCLA_2",
    "MAX_MUN",
    "Stanford",
    "Site A",
    "Hospital North",
    "Clinic0",
    "UM_1",
)
SITES = Sites(NAMES, NAMES)


@pytest.mark.parametrize(
    ("given", "meant"),
    [("nyu", "NYU"), ("ucla-1", "UCLA_1"), ("UCLA02", "UCLA_2"), ("MaxMun", "MAX_MUN")],
)
def test_case_and_punctuation_make_no_other_site(given, meant):
    assert SITES.find(given) == meant


@pytest.mark.parametrize(
    "given",
    [
        "NUY",
        "NYUU",
        "NY",
        "nyi",
        "UCLA",
        "ULCA_1",
        "Standford",
        "Hospital Nroth",
        "ClinicO",
        "Clnic0",
    ],
)
def test_a_near_miss_is_refused(given):
    with pytest.raises(InputError, match="did you mean"):
        SITES.find(given)


@pytest.mark.parametrize(
    "given",
    ["UCLA_3", "Site C", "Hospital South", "Clinic7", "ABIDEII-NYU_2", "USM", "CMU", "東京"],
)
def test_a_new_site_is_not_taken_for_a_near_miss(given):
    assert SITES.find(given) is None


def test_a_training_site_is_adjusted_for_and_any_other_is_called_untested(linear):
    model = load_model(linear)
    found = [model.predict_series(series(0), site=s) for s in ("Clinic0", "CLINIC0", "Oslo", None)]
    assert found[0].score == found[1].score != found[2].score == found[3].score
    assert ["threshold is untested" in str(p.warnings) for p in found] == [False, False, True, True]
    tested = edited(linear, "model", scores=(Score(scheme="site", metrics={"auc": 0.7}),))
    warnings = str(load_model(tested).predict_series(series(0), site="Oslo").warnings)
    assert "untested" not in warnings and "Oslo is not a training site" in warnings


def test_a_mistyped_site_in_a_table_stops_only_its_subject(linear):
    write_cohort(range(2), site=["Clinic0", "Clinc0"])
    right, wrong = load_model(linear).predict("cohort")
    assert right.prediction and "did you mean 'Clinic0'" in wrong.error
