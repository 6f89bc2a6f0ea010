import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from asdcli import InputError, load_model
from asdcli._util import methods
from asdcli.bundle.load import load
from asdcli.bundle.save import checksum, content_hash, save
from asdcli.classifiers.base import Classifier
from tests.toy import FOLD, HARMONIZE, RFE, phenotypes, series

# Never regenerate this folder or the archives beside it: they stand for what users have stored.
STORED = Path(__file__).parent / "format1"
QUICK = {
    "random_forest": {"trees": 20},
    "xgboost": {"trees": 20},
    "mlp": {"width": 8, "learning_rate": 0.02, "epochs": 40},
    "ridge": {"age_functions": 3},
    **{name: {"epochs": 3} for name in ("gnn", "gat", "region_gnn", "tabnet")},
}


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def resign(folder, change):
    content = json.loads((folder / "bundle.json").read_text())
    del content["checksum"]
    change(content)
    (folder / "bundle.json").write_text(json.dumps(content | {"checksum": checksum(content)}))


@pytest.fixture
def copy():
    return shutil.copytree(STORED, Path("copy"))


@pytest.mark.parametrize("name", methods.names(Classifier))
def test_every_classifier_scores_from_its_bundle_as_in_its_fold(toy, name):
    written = {"steps": [HARMONIZE, RFE], "phenotypes": ["site", "sex", "age"]}
    written["calibration"] = "none" if "epochs" in QUICK.get(name, {}) else None
    job = toy.job(classifier=name, settings=QUICK.get(name, {}), **written)
    result, model = job.run(FOLD), load_model(toy.bundle("model", job))
    found = [model.predict_series(series(n), **phenotypes(n)) for n in FOLD.test]
    assert np.ptp(result.scores) > 0
    np.testing.assert_allclose([p.score for p in found], result.scores, atol=1e-4)
    np.testing.assert_allclose([p.probability for p in found], result.probabilities, atol=1e-3)
    assert json.loads(Path("model/bundle.json").read_text())["holds_subjects"] == (
        name == "rbf_svm"
    )

    # The explanation's largest connections are those found by making each edge average in turn.
    explanation = model.predict_series(series(61), explain=True, **phenotypes(61)).explanation
    (fit,), (features, table) = model.bundle.models, job.data.subjects(np.full(67, 61))
    occluded = {view: np.where(np.eye(67, 66), np.nan, features[view]) for view in fit.views}
    scores = fit.score(occluded, table)
    effects = sorted(fit.calibration[0] * (scores[-1] - scores[:-1]), key=abs, reverse=True)
    found = [connection.log_odds for connection in explanation.connections[:3]]
    np.testing.assert_allclose(found, effects[:3], atol=1e-4)
    assert len(explanation.networks) == 6


def test_a_stored_format_1_bundle_still_gives_its_scores():
    model = load_model(STORED)
    for case in json.loads((STORED / "expected.json").read_text()):
        found = model.predict_series(series(case["subject"]), **case["phenotypes"])
        assert found.score == pytest.approx(case["score"], abs=1e-4)
        assert found.probability == pytest.approx(case["probability"], abs=1e-4)


def test_the_same_model_gives_the_same_bytes_and_names_nobody(toy):
    job = toy.job(classifier="ridge", steps=["normalize"])
    first, second = (contents(toy.bundle(name, job)) for name in "ab")
    save(load(Path("a")), Path("again"))
    assert first == second == contents(Path("again"))
    assert contents(toy.bundle("twice", job, job)).keys() == first.keys()
    everything = b"".join(first.values()).replace(b"\0", b"")
    assert b"person" not in everything and str(toy.folder).encode() not in everything


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.data())
def test_damage_is_refused_or_changes_nothing(copy, data):
    files = [copy / "bundle.json"] * 10 + sorted(copy.glob("arrays/*"))
    path = data.draw(st.sampled_from(files))
    whole = path.read_bytes()
    start = data.draw(st.integers(0, len(whole) - 1))
    end = data.draw(st.sampled_from([start, start + 1, len(whole)]))
    path.write_bytes(whole[:start] + data.draw(st.binary(max_size=2)) + whole[end:])
    try:
        found = load_model(copy).predict_series(series(0), tr=2)
    except InputError as error:
        assert "copy" in str(error)
    else:
        assert found.score == load_model(STORED).predict_series(series(0), tr=2).score
    finally:
        path.write_bytes(whole)


def test_other_line_ends_are_no_damage_but_an_edited_number_is(copy):
    manifest = copy / "bundle.json"
    manifest.write_bytes(manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert load(copy).data.subjects == 60
    manifest.write_text(manifest.read_text().replace('"subjects": 60', '"subjects": 61'))
    with pytest.raises(InputError, match=r"damaged.*checksum"):
        load(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c.update(version=3), "needs a newer asdcli: it has bundle format 3"),
        (lambda c: c.update(format="other"), "not an asdcli model"),
        (lambda c: c["fits"][0]["recipe"].update(classifier="next"), "newer asdcli.*'next'"),
        (lambda c: c["fits"][0].pop("chains"), "damaged"),
        (lambda c: c["fits"][0]["classifier"].update(intercept="0" * 32), "damaged.*is missing"),
        (lambda c: c["fits"][0]["classifier"].update(intercept="../bundle"), "damaged"),
    ],
)
def test_a_newer_or_foreign_bundle_is_named_as_such(copy, change, message):
    resign(copy, change)
    with pytest.raises(InputError, match=message):
        load(copy)


def test_a_pickled_array_is_never_opened(copy, monkeypatch):
    np.save("objects.npy", np.array([{}], object))
    name = content_hash(Path("objects.npy").read_bytes())
    shutil.move("objects.npy", copy / "arrays" / f"{name}.npy")
    resign(copy, lambda c: c["fits"][0]["classifier"].update(intercept=name))
    monkeypatch.setattr(pickle, "load", pytest.fail)
    with pytest.raises(InputError, match="damaged"):
        load(copy)


def test_a_folder_of_models_lists_them(copy):
    with pytest.raises(InputError, match="choose one of copy"):
        load(Path())
    with pytest.raises(InputError, match="not a folder"):
        load(Path("nowhere"))


def test_stored_bundles_of_the_other_methods_score_as_they_did(tmp_path):
    shutil.unpack_archive(STORED.with_name("format1-methods.zip"), tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    assert len(expected) == 9
    for name, scores in expected.items():
        model = load_model(tmp_path / name)
        found = [model.predict_series(series(n), **phenotypes(n)).score for n in (100, 101, 102)]
        assert found == pytest.approx(scores, abs=1e-4), name


def test_format_1_bundles_of_every_classifier_give_the_release_s_probabilities(tmp_path):
    """`released.json` has the scores and probabilities that the last release of format 1 gave."""
    for archive in ("format1-methods.zip", "format1-more.zip"):
        shutil.unpack_archive(STORED.with_name(archive), tmp_path)
    models = []
    for name, expected in json.loads((tmp_path / "released.json").read_text()).items():
        assert json.loads((tmp_path / name / "bundle.json").read_text())["version"] == 1
        saved = load_model(tmp_path / name)
        found = [
            saved.predict_series(series(n), motion=0.1, **phenotypes(n)) for n in range(100, 104)
        ]
        np.testing.assert_allclose([(p.score, p.probability) for p in found], expected, atol=1e-4)
        models += saved.bundle.models
    assert len({model.recipe.classifier.name for model in models}) == 11
    assert any(model.calibration[0] == 0 for model in models)  # flat, and it stays so
