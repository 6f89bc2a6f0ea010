"""Projects that release 0.1.0 made."""

import json
from importlib.metadata import version
from pathlib import Path

from asdcli.params import read_yaml
from tests import projects

OWN_STAGE = "  notes: # mine\n    cmd: echo ${seed} > notes.out\n    outs: [notes.out]\n\nplots:\n"


def test_it_runs_as_it_is_and_an_upgrade_trains_nothing_again(cli, tmp_path):
    projects.create_as_released(tmp_path, {"models": ["linear_svm"], "explain.shuffles": 0})
    assert "report" in projects.stages_run(projects.shell(tmp_path, "dvc repro"))
    assert json.loads(Path("reports/latest/summary.json").read_text())["subjects"] == 48
    assert cli("upgrade").status == 0
    assert Path("dvc.yaml").read_text() == (projects.ROOT / "dvc.yaml").read_text()
    assert projects.stages_run(projects.shell(tmp_path, "dvc repro")) == ["plan"]


def test_an_upgrade_keeps_what_is_the_users(cli, tmp_path):
    projects.create_as_released(tmp_path, {"recipes.mlp.settings.width": 7})
    pipeline, rules, settings = map(Path, ("dvc.yaml", ".gitignore", "params.yaml"))
    pipeline.write_text(pipeline.read_text().replace("plots:\n", f"{OWN_STAGE}  - mine.csv\n"))
    rules.write_text(rules.read_text() + "/drafts")
    before = {path: path.read_text() for path in (pipeline, rules, settings)}

    assert "mlp" in cli("upgrade").out
    upgraded, ours = read_yaml(pipeline), read_yaml(projects.ROOT / "dvc.yaml")
    assert upgraded["stages"].pop("notes")["outs"] == ["notes.out"]
    assert upgraded["plots"].pop() == "mine.csv" and upgraded == ours
    assert rules.read_text() == (projects.ROOT / ".gitignore").read_text() + "/drafts\n"
    assert settings.read_text() == before.pop(settings)
    assert all((".before-upgrade/1" / path).read_text() == text for path, text in before.items())
    assert "up to date" in cli("upgrade").out


def test_an_upgrade_leaves_another_tools_pipeline_alone(cli):
    Path("dvc.yaml").write_text("stages: {}")
    assert cli("upgrade").status == 2 and Path("dvc.yaml").read_text() == "stages: {}"


def test_the_version(cli):
    assert cli("--version").out == f"asdcli {version('asdcli')}\n"
