import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from asdcli import InputError, load_model
from asdcli.atlases.catalogue import built_in
from asdcli.atlases.edges import to_matrices
from asdcli.predict import batches
from asdcli.predict.checks import mirror_order
from asdcli.predict.choice import SHIPPED
from tests.conftest import ROOT
from tests.predict.conftest import write_cohort
from tests.toy import HARMONIZE, PLANTED, Toy, phenotypes, series

EXAMPLE = ROOT / "subject.csv"


@pytest.fixture(scope="module")
def ho(shipped):
    """Simulated around the shipped model's Harvard-Oxford mean."""
    mean = to_matrices(np.nan_to_num(shipped.bundle.references["ho"].mean), 1.2)
    return np.random.default_rng(0).multivariate_normal(np.zeros(111), mean.astype(float), 150)


def test_the_example_is_scored_without_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-c", "from asdcli.cli import main; main()"]
    done = subprocess.run([*command, "predict", EXAMPLE], capture_output=True, text=True)
    assert done.returncode == 0 and "Warning" not in done.stdout
    for words in ("shipped with asdcli", "ABIDE I", "48.8%", "never saw", "research only"):
        assert words in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "sklearn", "pandera", "matplotlib", "joblib", "dvc"}
    assert not imported & {f"scipy.{part}" for part in ("stats", "signal", "sparse", "optimize")}


@pytest.mark.parametrize("atlases", [["cc200"], ["ho"], ["cc200", "ho"]])
def test_each_set_of_inputs_has_its_own_fit_and_score(shipped, example, ho, atlases):
    scans = {name: {"cc200": example, "ho": ho}[name] for name in atlases}
    choices = [{}, {"tr": 2}, {"age": 12}, {"tr": 2, "age": 12}]
    found = [shipped.predict_series(scans, **given) for given in choices]
    assert [p.inputs for p in found] == [[*atlases, *given] for given in choices]
    assert len({p.score for p in found}) == 4
    assert all(p.validation.scheme == "site" and not p.warnings for p in found)


def test_the_same_scan_in_another_form_gives_the_same_result(shipped, example):
    expected = shipped.predict(EXAMPLE)[0].probability
    for form in (example.T, example * np.arange(1, 201) + 900, np.corrcoef(example.T)):
        assert shipped.predict_series(form).probability == pytest.approx(expected, abs=1e-4)
    assert shipped.predict_series(np.corrcoef(example.T), tr=2).inputs == ["cc200"]


def test_prevalence_multiplies_the_odds_by_bayes_rule(shipped, example):
    usual, rare = (shipped.predict_series(example, prevalence=p) for p in (None, 0.01))
    assert usual.prevalence == pytest.approx(505 / 1035)
    shift = logit(rare.probability) - logit(usual.probability)
    assert shift == pytest.approx(np.log((1 / 99) / (505 / 530)))
    assert rare.prediction == "control"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: x[:69], "too short: 69 time points"),
        (lambda x: x[:, :150], "wrong atlas"),
        (lambda x: x * (np.arange(200) > 20), "21 of 200"),
        (lambda x: np.random.default_rng(0).normal(size=x.shape), "like no brain"),
        (lambda x: np.random.default_rng(0).permutation(x, axis=1), "like no brain"),
        (lambda x: x[:, mirror_order(built_in("cc200"))], "swapped left for right"),
        (lambda x: np.roll(x, 1, axis=1), "shifted 1 to the right"),
        (lambda x: x[0], "time points by regions"),
    ],
)
def test_what_cannot_be_scored_is_refused(shipped, example, spoil, cause):
    with pytest.raises(InputError, match=cause):
        shipped.predict_series(spoil(example))


def test_harvard_oxford_in_another_order_is_refused(shipped, ho):
    assert shipped.predict_series(np.delete(ho, built_in("ho").labels.index("3455"), 1)).inputs
    with pytest.raises(InputError, match="shifted 14 to the left"):
        shipped.predict_series(np.roll(ho, -14, axis=1))


def test_what_is_doubtful_is_scored_with_a_warning(shipped, example):
    found = shipped.predict_series(example[:70] * (np.arange(200) >= 20), age=80, motion=3)
    assert [w.split()[0] for w in found.warnings] == ["20", "age", "motion"]
    with pytest.raises(InputError, match="last 60 s"):
        shipped.predict_series(example, tr=0.4)


def test_real_samples(shipped, shared):
    samples = shared / "samples"
    found = shipped.predict(*sorted(samples.glob("*.1D")), samples / "halfpipe")
    by_name = {p.subject: p for p in found}
    assert by_name["NYU_0050952"].inputs == ["cc200", "ho"]
    assert "118 of 200" in by_name["Caltech_0051478"].error
    assert by_name["sub-10159"].inputs == ["schaefer400"]


@pytest.mark.parametrize("steps", [[HARMONIZE], ["scale"], ["normalize"]])
def test_exact_contributions_add_up(toy, steps):
    job = toy.job(classifier="ridge", steps=steps, settings={"age_functions": 3})
    model = load_model(toy.bundle("model", job))
    found = [model.predict_series(series(n), explain=True, age=15) for n in (61, 62, 63)]
    totals = [sum(pair.log_odds for pair in p.explanation.networks) for p in found]
    rests = [logit(p.probability) - total for p, total in zip(found, totals, strict=True)]
    assert np.ptp(totals) > 1 and np.ptp(rests) < 1e-4
    top = found[0].explanation.connections[0]
    assert found[0].explanation.method == "exact" and {top.first, top.second} == PLANTED


def test_a_result_never_depends_on_the_batch(linear, monkeypatch):
    write_cohort(range(100, 108))
    model = load_model(linear)
    alone = [model.predict(f"cohort/s{n}_toy.npy", **phenotypes(n))[0] for n in range(100, 108)]
    assert model.predict("cohort") == alone
    monkeypatch.setattr(batches, "SUBJECTS_PER_TASK", 3)
    monkeypatch.setattr(batches, "SECONDS_EACH", 9)
    assert model.predict("cohort") == alone


def test_one_bad_subject_stops_no_other(cli, linear):
    write_cohort(range(4), age=[9, "old", 11, 12], diagnosis=[0, 1, 0, 1], fiq="high")
    Path("cohort/s2_toy.npy").write_text("junk")
    done = cli("predict", "cohort", "--model", linear, "--json", "--output", "results.csv")
    found, written = json.loads(done.out), pd.read_csv("results.csv")
    assert done.status == 2 and "2 of 4" in done.err and "s1: row 3, age" in done.err
    assert [p["prediction"] for p in found] == ["control", None, None, "autism"]
    assert "SIMULATED" in found[0]["warnings"][0]
    assert written["probability"][3] == pytest.approx(found[3]["probability"])
    assert list(written["error"].notna()) == [False, True, True, False]


def test_ids_stay_text(cli, linear):
    write_cohort(range(2), subject=["=1+[/b]", "a\x1b[2Jb"], toy=["s0_toy.npy", "s1_toy.npy"])
    shown = cli("predict", "cohort", "--model", linear).out
    assert "=1+[/b]" in shown and "\x1b" not in shown
    for _ in range(2):  # our own results may be replaced
        assert cli("predict", "cohort", "--model", linear, "-o", "out.csv").status == 0
    assert pd.read_csv("out.csv")["subject"][0] == "'=1+[/b]"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--prevalence", "5"], "between 0 and 1"),
        (["--prevalence", "nan"], "between 0 and 1"),
        (["--tr", "2000"], "tr: expected"),
        (["--output", "scan.csv"], "one of the inputs"),
        (["--output", "notes.csv"], "exists, and holds no scores"),
        (["--output", "out.xlsx"], "ends in .csv"),
        (["--model", "nowhere"], "not a folder"),
        (["absent.csv"], "absent.csv"),
    ],
)
def test_a_bad_option_is_named(cli, options, cause):
    shutil.copy(EXAMPLE, "scan.csv")
    Path("notes.csv").write_text("subject,probability\n")
    done = cli("predict", "scan.csv", *options)
    assert done.status == 2 and cause in done.err
    assert Path("scan.csv").read_bytes() == EXAMPLE.read_bytes()


def test_what_subjects_share_is_said_once(cli, linear):
    write_cohort(range(12), age=range(60, 72))
    for number in range(6):
        np.save(f"cohort/s{number}_toy.npy", series(number)[:, : 5 + number])
    done = cli("predict", "cohort", "--model", linear)
    assert done.out.count("outside the training range") == done.err.count("wrong atlas") == 1
    assert "6 of 12" in done.err and "s5" in done.err and "s11" in done.out


def test_a_matrix_of_a_few_time_points_is_refused(shipped, example):
    with pytest.raises(InputError, match="only 14 components"):
        shipped.predict_series(np.corrcoef(example[:15].T))


def test_an_atlas_can_be_chosen(shipped, example, ho):
    np.save("s1_cc200.npy", example)
    np.save("s1_ho.npy", ho)
    (alone,) = shipped.predict("s1_ho.npy")
    assert shipped.predict(".")[0].inputs == ["cc200", "ho"]
    assert shipped.predict(".", atlas="HarvardOxford") == [alone]
    assert all("aal" in each.error for each in shipped.predict(".", atlas="aal"))


def test_a_phenotype_that_no_training_subject_had_is_not_asked_for_or_claimed(toy):
    job = toy.job(classifier="logistic", phenotypes=["sex", "eyes", "fiq"])
    model = load_model(toy.bundle("model", job))
    without = model.predict_series(series(0))
    assert any(warning.startswith("no sex given") for warning in without.warnings)
    given = model.predict_series(series(0), eyes="open", fiq=100)
    assert (given.inputs, given.score) == (["toy"], without.score)


def test_the_shipped_model_is_small_and_has_only_aggregates(shipped):
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*") if path.is_file()) < 15e6
    assert not shipped.bundle.holds_subjects
    for array in map(np.load, SHIPPED.glob("arrays/*")):
        assert array.dtype.kind in "fb" and 1035 not in array.shape


def test_a_covariate_reaches_the_model_from_a_table_or_a_keyword():
    toy = Toy(Path.cwd())
    toy.cohort.table["dose"] = toy.cohort.table.index % 7 + 3.0 * (toy.cohort.table.index % 2)
    toy.cohort = replace(toy.cohort, covariates={"dose": "number"})
    model = load_model(toy.bundle("model", toy.job(classifier="logistic", phenotypes=["dose"])))
    write_cohort(range(2), dose=[1, 8])
    found = model.predict("cohort")[1]
    assert found.inputs == ["toy", "dose"]
    assert found.score == pytest.approx(model.predict_series(series(1), dose=8).score)
    assert found.score > model.predict_series(series(1), dose=1).score
