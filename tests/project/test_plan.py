"""A stage reruns exactly when its plan changes, so these compare plans."""

import ast
import contextlib
import os
import shutil
from importlib import metadata

import pytest

from asdcli._util import fingerprint
from asdcli._util.kernels import inner_products
from asdcli.errors import InputError
from asdcli.stages import plan
from tests import projects

MODELS = ["linear_svm", "rfe_gnn", "multiview"]


def plans(folder):
    with contextlib.chdir(folder):
        plan.run()
    return read_plans(folder)


def read_plans(folder):
    root = folder / "data/plan"
    return {
        p.relative_to(root).with_suffix("").as_posix(): p.read_bytes() for p in root.rglob("*.json")
    }


def differing(before, after):
    return {name for name in before if before[name] != after[name]} - {
        "leakage",
        "transfer",
        "report",
    }


def both(*recipes):
    """With `evaluate`, which refits the leading recipe for its learning curve."""
    return {"evaluate", *(f"{stage}/{name}" for stage in ("train", "explain") for name in recipes)}


@pytest.mark.parametrize(
    ("changes", "touched"),
    [
        ({"recipes.linear_svm.settings.C": 0.1}, both("linear_svm")),
        ({"recipes.rfe_gnn.settings.epochs": 5}, both("rfe_gnn")),
        ({"recipes.multiview.grid": {"alpha": [1, 2]}}, both("multiview")),
        ({"recipes.gat.settings.epochs": 5}, set()),
        ({"select.keep": 50}, {"select", *both("linear_svm", "rfe_gnn")}),
        ({"harmonize.fit_on": False}, {"harmonize", "select", "confounds", *both(*MODELS)}),
        ({"evaluate.prevalence": 0.1}, {"evaluate"}),
        ({"validate.sex": "male"}, {"validate"}),
        ({"compute.workers": 2}, {"compute"}),
        ({"compute.device": "cpu"}, {"compute", "train/rfe_gnn"}),
    ],
)
def test_a_setting_reaches_only_the_stages_that_use_it(tmp_path, changes, touched):
    before = plans(projects.create(tmp_path, {"models": MODELS}))
    projects.change(tmp_path, changes)
    assert differing(before, plans(tmp_path)) == touched


def test_a_code_change_reaches_only_the_stages_that_run_it(tmp_path):
    steps = ["harmonize", {"pca": {"components": 5}}]
    projects.create(tmp_path, {"models": [*MODELS, "mlp"], "recipes.mlp.steps": steps})
    package = shutil.copytree(projects.ROOT / "asdcli", tmp_path / "asdcli")

    def after(edit, *paths):
        before = read_plans(tmp_path)
        for path in paths:
            path.write_text(edit(path.read_text("utf-8")), "utf-8")
        projects.shell(tmp_path, "python -m asdcli.stages plan")
        return {name for name, plan in read_plans(tmp_path).items() if plan != before.get(name)}

    def after_editing(*names):
        return after(lambda text: f"{text}\nEDITED = 1\n", *(package / name for name in names))

    def restyled(text):
        return f'"""Other words."""\n# A comment\n{ast.unparse(ast.parse(text))}'

    after_editing()
    assert after(restyled, *package.glob("steps/*.py"), package / "stages/train.py") == set()
    assert after_editing("cli/study.py", "params.py") == set()
    assert after_editing("report/templates/report.css") == {"report"}
    assert after_editing("inputs/sources/simulated.py") & {"ingest", "split"} == {"ingest"}
    assert after_editing("steps/pca.py") - {"report", "leakage"} == {"select", *both("mlp")}
    assert "ingest" in after_editing(next(package.glob("atlases/data/*.csv")))
    touched = after_editing("classifiers/gnn.py")
    assert {name for name in touched if name.startswith("train")} == {"train/rfe_gnn"}


def test_an_upgrade_of_a_library_or_of_one_that_it_needs_is_a_code_change(tmp_path):
    project = projects.create(tmp_path / "project", {"models": MODELS})

    def after_installing(name):
        before = plans(project)
        (home := tmp_path / name / f"{name}-99.dist-info").mkdir(parents=True)
        (home / "METADATA").write_text(f"Name: {name}\nVersion: 99\n")
        path = os.pathsep.join([str(home.parent), str(projects.ROOT)])
        projects.shell(project, "python -m asdcli.stages plan", PYTHONPATH=path)
        return differing(before, read_plans(project))

    assert after_installing("charset_normalizer") >= {"ingest"}
    touched = after_installing("neuroCombat")
    assert "harmonize" in touched and "ingest" not in touched
    touched = after_installing("sympy")  # which only torch imports
    assert "train/rfe_gnn" in touched and "train/multiview" not in touched


@pytest.mark.parametrize("module", ["asdcli.steps.rfe", "asdcli.fitting.kernels"])
def test_the_code_that_computes_inner_products_is_hashed(module):
    assert inner_products.__module__ in fingerprint.imports(module)


def test_libraries_go_by_their_distributions_names():
    found = fingerprint.versions("asdcli.classifiers.gnn", "asdcli.steps.rfe")
    assert {"torch", "numpy", "scikit-learn"} <= set(found)
    assert found == {name: metadata.version(name) for name in found}
    assert "torch" not in fingerprint.versions("asdcli.stages.train", "asdcli.classifiers.ridge")


@pytest.mark.parametrize("path", ["data/cohort", "studies/cohort", "../cohort", "."])
def test_a_cohort_is_watched_wherever_it_lies(tmp_path, path):
    project = projects.create(tmp_path / "project", {"data.source": "folder", "data.path": path})
    scan = projects.write_cohort(project / path)
    before = plans(project)
    assert differing(before, plans(project)) == set()
    scan.write_text(scan.read_text().replace("1", "2"))
    assert differing(before, plans(project)) == {"ingest"}


def test_a_scan_behind_a_linked_folder_is_watched(tmp_path):
    project = projects.create(tmp_path / "project", {"data.source": "folder"})
    scan = projects.write_cohort(tmp_path / "elsewhere")
    (scan.parent / "participants.csv").rename(project / "data/cohort/participants.csv")
    (project / "data/cohort/series").symlink_to(scan.parent)
    before = plans(project)
    scan.write_text("12")
    assert differing(before, plans(project)) == {"ingest"}


def test_the_default_plan_is_the_same_in_any_folder(tmp_path):
    assert plans(projects.create(tmp_path / "here")) == plans(projects.create(tmp_path / "there"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"split.fold": 3}, "split: unknown setting 'fold'; did you mean 'folds'"),
        ({"split.folds": 1}, "split.folds: Input should be greater than or equal to 2, not 1"),
        ({"data.source": "abide"}, "data.source: Input should be 'simulated'"),
        ({"models": ["linear_svn"]}, "did you mean 'linear_svm'"),
        ({"recipes.mlp.settings.width": 0}, "recipes.mlp.settings.width"),
        ({"recipes.mlp.grid": {"widht": [1]}}, "recipes.mlp.grid: unknown setting 'widht'"),
        ({"recipes.mlp.grid": {"pca.components": [1]}}, "unknown step 'pca'"),
        ({"recipes.mlp.classifier": "forest"}, "unknown classifier 'forest'"),
        ({"recipes.mlp.steps": [{"pca": {"components": 3}}, "scale"]}, "pca must be the last"),
        ({"recipes.gat.features.atlas": "all"}, "one view of one atlas"),
        ({"recipes.gat.features.atlas": "aal"}, "unknown atlas 'aal'"),
        ({"recipes.mlp.steps": ["harmonize", "drop_regions"]}, "drop_regions must be the first"),
        ({"recipes.multiview.grid": {"alpha": [1e-8]}}, "multiview.grid.alpha"),
        ({"split.scheme": "external"}, "data.second"),
        ({"data.atlases": {"aal": "nowhere.csv"}}, "data.atlases.aal"),
    ],
)
def test_a_bad_parameter_fails_at_once_by_name(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        plans(projects.create(tmp_path, changes))
