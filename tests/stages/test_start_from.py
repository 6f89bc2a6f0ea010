"""The recipe `transfer`, through the stages and on to `predict`."""

import contextlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from asdcli import load_model
from asdcli.bundle.load import load
from asdcli.bundle.save import save
from asdcli.bundle.start import open_start
from asdcli.errors import InputError
from asdcli.fitting.project import Project
from asdcli.inputs.abide import with_abide1_ids
from asdcli.inputs.series import read_scan
from asdcli.inputs.sources.simulated import write_cohort
from asdcli.params import Classes, Compute, Simulated
from asdcli.predict.explanation import explain
from asdcli.predict.lockbox import open_lockbox
from asdcli.predict.scoring import Scorer
from asdcli.report.check import check_folder
from tests import projects

LAB = {"models": ["transfer"], "predict.recipe": "transfer", "data.source": "folder"}
RIDGE = {"features": {"kind": "log"}, "steps": ["normalize"], "classifier": "ridge"}


def cohort(folder, seed, effect=1.5):
    settings = Simulated(subjects=40, sites=1, seed=seed, effect=effect)
    write_cohort(settings, folder, Compute(workers=1), Classes())
    return folder


def lab(folder, scans, start, **changes):
    settings = {"data.path": str(scans), "recipes.transfer.start_from": str(start)}
    return projects.create(folder, LAB | settings | changes)


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    """A project whose model has only one of the two atlases, and its cohort."""
    scans = cohort(tmp_path_factory.mktemp("theirs"), 1, effect=0.3)
    changes = {"models": ["ridge"], "recipes.ridge": RIDGE, "data.source": "folder"}
    project = projects.create(tmp_path_factory.mktemp("other"), changes | {"data.path": str(scans)})
    return projects.run_stages(project, "train") / "models/latest/ridge", scans


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    return cohort(tmp_path_factory.mktemp("ours"), 2, effect=0.5)


def test_the_bundle_stands_alone_and_scores_as_the_pipeline_does(tmp_path, other, scans):
    start = shutil.copytree(other[0], tmp_path / "private place")
    changes = {
        "data.atlases": {"cc200": None, "ho": None},
        "split.lockbox.share": 0.2,
        "recipes.transfer.grid": {},
        "recipes.transfer.settings": {"trust": 0.7},
    }
    project = projects.run_stages(lab(tmp_path / "lab", scans, start, **changes), "train")
    shutil.rmtree(start)
    folder = project / "models/latest/transfer"
    assert "private place" not in (folder / "bundle.json").read_text()
    assert load(folder).licence is None

    results = {each.subject: each for each in load_model(folder).predict(scans)}
    table = pd.read_csv(project / "data/validate/cohort.csv")
    with contextlib.chdir(project):
        data, model = Project.open().data, load(folder).models[0]
        model = replace(model, recipe=replace(model.recipe, start_from=str(start)))
        expected = model.score(*data.subjects(table.index.to_numpy()))
        _, evaluation, _ = open_lockbox([])
    assert data.table[model.start_column].std() > 0
    np.testing.assert_allclose([results[s].score for s in table["subject"]], expected, atol=1e-4)
    locked = table["subject"].isin(pd.read_csv(project / "data/split/lockbox.csv")["subject"])
    brier = np.square(model.probability(expected) - data.cases)[locked].mean()
    assert evaluation.metrics.set_index("metric").at["brier", "value"] == pytest.approx(brier, 1e-3)
    # The starting model has no say in CC200, and that is no reason to refuse.
    (one,) = load_model(folder).predict(min(scans.rglob("*cc200*")))
    assert one.inputs == ["cc200"]


def test_the_shipped_start_reaches_the_report_with_its_licence(tmp_path, scans):
    project = projects.run_stages(lab(tmp_path, scans, "shipped"), "report")
    table = pd.read_csv(project / "reports/latest/tables/transfer_transfer.csv")
    aucs = table[table["metric"] == "auc"].set_index("model")["value"]
    summary = json.loads((project / "reports/latest/summary.json").read_text())
    assert list(aucs.index) == ["alone", "frozen", "transferred"]
    assert aucs["transferred"] == pytest.approx(summary["best_auc"], abs=1e-3)
    folder = project / "models/latest/transfer"
    (result,) = load_model(folder).predict(min(scans.rglob("*_ho*")))
    page, manifest = project / "reports/latest/report.html", folder / "bundle.json"
    for text in (page.read_text(), manifest.read_text(), result.trained_on):
        assert "CC BY-NC-SA 3.0" in text
    carried = load(folder).start.models
    assert all(model.atlases == ["ho"] or model.takes_any_atlas for model in carried)


def test_at_full_trust_the_explanation_is_the_starting_models(tmp_path, scans, shipped):
    changes = {"recipes.transfer.grid": {}, "recipes.transfer.settings": {"trust": 1}}
    project = projects.run_stages(lab(tmp_path, scans, "shipped", **changes), "train")
    model, series = load_model(project / "models/latest/transfer"), min(scans.rglob("*_ho*"))
    start = Scorer(shipped.bundle)
    (ours,) = model.predict(series, explain=True, tr=2)
    scan = {"ho": read_scan(series, atlas := model.bundle.atlases["ho"])}
    route = start.router.route(scan, {"ho": atlas}, {"tr": 2}, None)
    theirs = explain(
        route.model, shipped.bundle.atlases, *start._scored(route, {"tr": 2})[1:], None, {}
    )
    log_odds = start.log_odds(scan, {"ho": atlas}, {"tr": 2})
    scale = model.bundle.models[0].calibration[0] * np.tanh(log_odds / 2) / log_odds
    for own, their in zip(ours.explanation.largest, theirs.largest, strict=True):
        assert (own.first, own.second) == (their.first, their.second)
        assert own.log_odds == pytest.approx(scale * their.log_odds, rel=1e-4, abs=0)


def test_matrices_in_another_atlas_need_no_tr_no_age_and_no_autism(tmp_path, other, scans):
    recipe = RIDGE | {"features": {"kind": "log", "any_atlas": True}}
    changes = {"models": ["ridge"], "recipes.ridge": recipe, "data.atlases": {"cc200": None}}
    changes |= {"data.source": "folder", "data.path": str(other[1])}
    start = projects.run_stages(projects.create(tmp_path / "theirs", changes), "train")
    (matrices := tmp_path / "matrices").mkdir()
    table = pd.read_csv(scans / "participants.csv")[["subject", "diagnosis"]]
    table.replace({"autism": "ADHD", "control": "TD"}).to_csv(
        matrices / "participants.csv", index=False
    )
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(8, 100))
    for subject in table["subject"]:
        series = rng.normal(size=(150, 8)) @ loadings + 3 * rng.normal(size=(150, 100))
        np.savetxt(
            file := matrices / f"{subject}_atlas-schaefer100_7networks.tsv", np.corrcoef(series.T)
        )
    changes = {
        "data.atlases": {"schaefer100": None},
        "data.classes": {"case": "ADHD", "control": "TD"},
        "recipes.transfer.grid": {},
        "recipes.transfer.settings": {"trust": 0.5},
    }
    project = lab(tmp_path / "lab", matrices, start / "models/latest/ridge", **changes)
    model = load_model(projects.run_stages(project, "train") / "models/latest/transfer")
    (result,) = model.predict(file, explain=True)
    assert result.prediction in ("ADHD", "TD")
    assert {name.partition(":")[0] for name in result.explanation.regions} == {
        "schaefer100",
        "cc200",
    }


def test_a_changed_start_reruns_its_recipe_alone(tmp_path, other, scans):
    start = shutil.copytree(other[0], tmp_path / "start")
    project = lab(tmp_path / "lab", scans, start, models=["transfer", "linear_svm"])

    def plans():
        with contextlib.chdir(project):
            projects.run_stage("plan")
        return {p.stem: p.read_bytes() for p in (project / "data/plan").rglob("*.json")} | {
            p.stem: p.read_bytes() for p in (project / "data/plan/train").iterdir()
        }

    before = plans()
    save(replace(load(start), name="renamed"), start)
    assert {k for k, plan in plans().items() if plan != before[k]} == {"connectivity", "transfer"}


def test_a_start_that_saw_the_cohort_stops_the_run_under_any_ids(tmp_path, other):
    start, scans = other
    with pytest.raises(InputError, match="these very subjects"):
        projects.run_stages(lab(tmp_path / "same", scans, start), "connectivity")
    (renamed := tmp_path / "renamed").mkdir()
    for file in scans.rglob("*_ho*"):
        shutil.copy(file, renamed / file.name.replace("sim", "new"))
    table = (scans / "participants.csv").read_text().replace("sim", "new")
    (renamed / "participants.csv").write_text(table)
    with pytest.raises(InputError, match="far beyond what luck allows"):
        projects.run_stages(lab(tmp_path / "lab", renamed, start), "connectivity")


def test_a_shared_site_only_warns_and_abides_ids_stop_the_run(tmp_path, scans, capsys):
    copy = shutil.copytree(scans, tmp_path / "scans")
    table = pd.read_csv(copy / "participants.csv").assign(site="ABIDEII-NYU_1")
    table.to_csv(copy / "participants.csv", index=False)
    project = projects.run_stages(lab(tmp_path / "lab", copy, "shipped"), "connectivity")
    assert "trained at ABIDEII-NYU_1 too" in capsys.readouterr().out
    assert "Add `transfer` to `models`" in str(check_folder(copy))

    for file in list(copy.rglob("sim00001*")):
        file.rename(file.with_name(file.name.replace("sim00001", "sub-0050952")))
    table.replace("sim00001", "sub-0050952").to_csv(copy / "participants.csv", index=False)
    with pytest.raises(InputError, match="ABIDE I's ids: sub-0050952"):
        projects.run_stages(project, "connectivity")
    assert "transfer" not in check_folder(copy).next_step


@pytest.mark.parametrize(
    ("ids", "site", "count"),
    [
        (["50002", "NYU_0050952", "sub-51607_ses-2"], "my lab", 3),
        (["50952", "29006", "29007"], "ABIDEII-UPSM_Long", 1),
        (["50952", "18233", "74410"], "my lab", 0),
        (["150952", "29006", "s1"], "NYU", 0),
    ],
)
def test_abides_ids_are_told_from_chance(ids, site, count):
    assert with_abide1_ids(pd.DataFrame({"subject": ids, "site": site})).sum() == count


@pytest.mark.parametrize(
    ("start", "message"), [("nowhere", "is not a folder"), ("models/latest/x", "a run rewrites")]
)
def test_a_wrong_start_stops_the_plan(tmp_path, scans, start, message):
    with pytest.raises(InputError, match=message):
        projects.run_stages(lab(tmp_path, scans, start), "ingest")


def test_a_backwards_contrast_turns_the_start_round():
    def calibration(**classes):
        return np.array(open_start("shipped", Classes(**classes)).models[0].calibration)

    assert (calibration(case="ADHD", control="TD") == calibration()).all()
    assert (calibration(case="Control", control="ASD") == -calibration()).all()
