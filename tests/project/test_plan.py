"""A stage reruns exactly when its plan changes, so these compare plans."""

import contextlib
import shutil

import pytest

from asdcli._util import fingerprint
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
    return {name for name in before if before[name] != after[name]} - {"leakage", "report"}


def both(*recipes):
    return {f"{stage}/{recipe}" for stage in ("train", "explain") for recipe in recipes}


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


def test_a_code_change_reaches_the_stages_that_run_it(tmp_path):
    projects.create(tmp_path, {"models": MODELS})
    shutil.copytree(projects.ROOT / "asdcli", tmp_path / "asdcli")

    def after_editing(name):
        before = read_plans(tmp_path)
        with (tmp_path / "asdcli" / name).open("a") as file:
            file.write("\n")
        projects.shell(tmp_path, "python -m asdcli.stages plan")
        return {
            name for name, content in read_plans(tmp_path).items() if content != before.get(name)
        }

    after_editing("cli/study.py")
    assert after_editing("cli/study.py") == set()
    assert after_editing("report/templates/report.css") == {"report"}
    assert after_editing("inputs/series.py") & {"ingest", "split"} == {"ingest"}
    assert after_editing("steps/rfe.py") & {"select", "harmonize"} == {"select"}
    assert "ingest" in after_editing("atlases/data/ho.csv")
    touched = after_editing("classifiers/networks/fusion.py")
    assert {name for name in touched if name.startswith("train")} == {"train/rfe_gnn"}


def test_a_scan_behind_a_linked_folder_is_watched(tmp_path):
    project = projects.create(tmp_path / "project", {"data.source": "folder"})
    (scan := tmp_path / "elsewhere/a.1D").parent.mkdir()
    (project / "data/cohort/series").symlink_to(scan.parent)
    scan.write_text("1")
    before = plans(project)
    assert differing(before, plans(project)) == set()
    scan.write_text("12")
    assert differing(before, plans(project)) == {"ingest"}


def test_a_library_upgrade_is_a_code_change():
    assert {"torch", "torch_geometric", "numpy"} <= set(
        fingerprint.versions("asdcli.classifiers.gnn")
    )
    assert "torch" not in fingerprint.versions("asdcli.stages.train", "asdcli.classifiers.ridge")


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
