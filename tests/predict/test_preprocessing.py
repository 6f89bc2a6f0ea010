from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt

from asdcli import InputError, load_model
from asdcli.bundle.save import save
from asdcli.bundle.traits import FAST_SPAN, traits
from asdcli.cohort.scans import Scan, ScanStore
from asdcli.connectivity.views import band_pass, regress_out
from asdcli.predict.preprocessing import TOLERANCES, Preprocessing
from tests.toy import HARMONIZE, SUBJECTS, Toy, phenotypes

BUTTERWORTH = butter(2, (0.009, 0.08), "bandpass", fs=0.5, output="sos")
HIGH_PASS = butter(2, 0.01, "highpass", fs=0.5, output="sos")
FORMS = {
    "raw": lambda x: x,
    "high-pass": lambda x: sosfiltfilt(HIGH_PASS, x, axis=0),
    "ideal": lambda x: band_pass(x, 2),
    "butterworth": lambda x: sosfiltfilt(BUTTERWORTH, x, axis=0),
    "narrow": lambda x: band_pass(x, 0.8),
    "regressed": lambda x: regress_out(x, np.median(x, axis=1)),
}


def scan(number, form):
    rng = np.random.default_rng(number)
    slow = 1.5 * band_pass(rng.normal(size=(150, 5)), 2)
    networks = slow[:, :4].repeat([2, 3, 3, 4], axis=1)
    values = FORMS[form](networks + rng.normal(size=(150, 12)) + slow[:, 4:])
    return (values - values.mean(axis=0)).astype(np.float32)


def model_of(form_of, **recipe):
    toy = Toy(Path.cwd())
    toy.scans = [Scan(scan(number, form_of(number))) for number in range(SUBJECTS)]
    ScanStore(toy.folder, "toy").write(toy.scans)
    return load_model(toy.bundle("model", toy.job(classifier="ridge", steps=[HARMONIZE], **recipe)))


def refusals(model, form, **known):
    found = []
    for number in range(100, 110):
        try:
            model.predict_series(scan(number, form), **known)
        except InputError as error:
            found.append(str(error))
    return found


@pytest.mark.parametrize(
    ("trained", "given", "cause"),
    [
        ("raw", "regressed", "its global signal was regressed"),
        ("regressed", "raw", "their global signal was regressed"),
        ("raw", "ideal", "it was band-pass"),
        ("high-pass", "butterworth", "it was band-pass"),
        ("butterworth", "high-pass", "they were band-pass"),
    ],
)
def test_other_preprocessing_is_refused_without_a_tr(trained, given, cause):
    model = model_of(lambda _: trained)
    assert not refusals(model, trained)
    found = refusals(model, given)
    assert len(found) == 10 and all(cause in text and "`portable`" in text for text in found)


def test_a_like_filter_passes_and_a_much_narrower_one_does_not():
    assert not refusals(model_of(lambda _: "raw"), "high-pass", tr=2)
    model = model_of(lambda _: "ideal")
    assert not refusals(model, "butterworth", tr=2)
    assert str(refusals(model, "narrow", tr=2)).count("kept lower frequencies") == 10


def test_of_a_mixture_only_the_commoner_form_is_scored():
    model = model_of(lambda number: "raw" if number % 3 else "regressed")
    assert not refusals(model, "raw")
    assert str(refusals(model, "regressed")).count("mix two kinds") == 10


def test_where_sites_differ_a_scan_is_held_against_its_own():
    model = model_of(lambda n: "raw" if phenotypes(n)["site"] == "Clinic0" else "regressed")
    assert not refusals(model, "raw", site="Clinic0") + refusals(model, "regressed", site="Clinic1")
    assert str(refusals(model, "raw", site="Clinic1")).count("from its site") == 10
    assert str(refusals(model, "raw")).count("--site") == 10


@pytest.mark.parametrize(
    ("trained", "given"),
    [("raw", "regressed"), ("regressed", "raw"), ("raw", "ideal"), ("ideal", "raw")],
)
def test_a_bundle_without_traits_goes_by_its_mean_edges(trained, given):
    bundle = model_of(lambda _: trained, features={"kind": "log", "band_pass": "both"}).bundle
    references = {"toy": replace(bundle.references["toy"], traits={})}
    save(replace(bundle, references=references), Path("old"))
    assert not refusals(load_model("old"), trained, tr=2)
    assert len(refusals(load_model("old"), given, tr=2)) == 10


@pytest.mark.parametrize(("form", "fast"), [("raw", FAST_SPAN[1]), ("butterworth", FAST_SPAN[0])])
def test_a_filter_shows_through_runs_censoring_and_a_matrix(form, fast):
    values = FORMS[form](np.random.default_rng(0).normal(size=(150, 200))).astype(np.float32)
    kept = np.flatnonzero(np.arange(150) % 25 > 3)
    for given in (
        Scan(values[kept], volumes=kept),
        Scan(values[kept]),
        Scan(np.vstack([values[75:], 9 * values[:75]]), trs=(2, np.nan), ends=(75,)),
        Scan(np.corrcoef(values.T).astype(np.float32), is_matrix=True),
    ):
        assert traits(given, np.nan)["fast"] == pytest.approx(fast)


def test_the_band_of_a_pure_wave_is_its_frequency():
    waves = np.sin(2 * np.pi * 0.03 * 2 * np.arange(200)[:, None] + np.linspace(0, np.pi, 50))
    assert np.exp(traits(Scan(waves), 2)["band"]) == pytest.approx(0.03, rel=0.02)


def test_among_scans_of_one_length_a_rounded_matrix_shows_its_filter():
    def matrix(number, form):
        values = FORMS[form](np.random.default_rng(number).normal(size=(150, 90)))
        return Scan(np.corrcoef(values.T).round(3).astype(np.float32), is_matrix=True)

    trained = np.array([list(traits(matrix(n, "raw"), 2.0).values()) for n in range(20)])
    preprocessing = Preprocessing({"": trained})
    for number in range(100, 105):
        preprocessing.check(matrix(number, "raw"), 2.0, None)
        assert trained[0, -1] - traits(matrix(number, "ideal"), 2.0)["rank"] < TOLERANCES["rank"]
        with pytest.raises(InputError, match="far fewer components"):
            preprocessing.check(matrix(number, "ideal"), 2.0, None)
