"""The short params.yaml, and the `-S` lines that work on it."""

import shutil

import pytest
from dvc.repo import Repo
from dvc.utils.hydra import apply_overrides, get_hydra_sweeps

from asdcli import params
from asdcli._util import layout
from asdcli.model import recipes
from asdcli.project import outputs
from tests import projects

TEMPLATE = projects.ROOT / "params.yaml"


def values(settings):
    """By dotted key, without the nulls that only show where a code would go."""
    found = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            found |= {f"{key}.{inner}": each for inner, each in values(value).items()}
        else:
            found[key] = value
    return {k: v for k, v in found.items() if v is not None or not k.startswith("data.coding")}


def test_params_yaml_fits_on_a_screen_and_repeats_only_defaults():
    assert len(TEMPLATE.read_text().splitlines()) <= 45
    assert values(params.load(TEMPLATE).model_dump()) == values(params.Params().model_dump())


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("select.keep=1000", [1000]),
        ("select.keep=500,1000,2500", [500, 1000, 2500]),
        ("seed=0,1,2", [0, 1, 2]),
        ("data.source=abide1", ["abide1"]),
        ("data.source=folder", ["folder"]),
        ("data.path=data/my-cohort", ["data/my-cohort"]),
        ("models=[multiview,region_gnn]", [["multiview", "region_gnn"]]),
        ("compute.cluster='tcp://node:8786'", ["tcp://node:8786"]),
        ("train.permutations=99", [99]),
        ("split.scheme=site", ["site"]),
        ("data.classes.case=ADHD", ["ADHD"]),
        ("data.variant=36P", ["36P"]),
        ("validate.exclude=[s1,s2]", [["s1", "s2"]]),
        ("+data.atlases.aal=aal.csv", ["aal.csv"]),
        ("+data.columns.dx=diagnosis", ["diagnosis"]),
        ("+recipes.linear_svm.settings.C=0.1", [0.1]),
    ],
)
def test_a_setting_can_be_set_from_the_command_line(option, expected):
    key = option.lstrip("+").partition("=")[0]
    found = [values(each.model_dump(by_alias=True))[key] for each in experiments(option)]
    assert found == expected


def experiments(option):
    """What `dvc exp run -S` makes of params.yaml."""
    for sweep in get_hydra_sweeps({"params.yaml": [option]}):
        shutil.copy(TEMPLATE, layout.PARAMS)
        apply_overrides(layout.PARAMS, sweep["params.yaml"])
        yield params.load(layout.PARAMS)


def test_a_grid_can_be_added_to_a_built_in_recipe():
    (settings,) = experiments("+recipes.linear_svm.grid={C:[0.01,1],rfe.keep:[500,2500]}")
    recipe = recipes.resolve(settings, "linear_svm")
    assert recipe.grid == {"C": [0.01, 1], "rfe.keep": [500, 2500]}
    assert recipe.classifier.name == "linear_svm"


def test_the_pipeline_needs_only_models_and_its_outputs_are_the_guarded_ones(tmp_path):
    projects.create(tmp_path)
    layout.PARAMS.write_text("models: [mlp]")
    projects.shell(tmp_path, "dvc repro plan")
    with Repo() as repo:
        declared = {out.def_path for stage in repo.index.stages for out in stage.outs}
        assert [dep.params for dep in repo.index.params] == [[]]  # the whole file, and no key
    guarded = {*outputs.of(layout.OUTPUTS, ["mlp"]), layout.SUMMARY} - {
        layout.LEAKAGE,
        layout.TRANSFER,
    }
    assert declared == {path.as_posix() for path in guarded}
