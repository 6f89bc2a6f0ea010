"""Tiny projects on disk, run through DVC or stage by stage."""

import contextlib
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from asdcli.params import read_yaml
from asdcli.project import scaffold
from asdcli.project.planning import Plan

ROOT = Path(__file__).resolve().parent.parent
TINY = {
    "models": ["linear_svm", "phenotypes_only"],
    "data.simulated.subjects": 48,
    "data.simulated.sites": 2,
    "data.atlases": {"ho": None},
    "split.folds": 3,
    "split.inner_folds": 2,
    "select.keep": 200,
    "explain.shuffles": 1,
    "compute.workers": 1,
}
PREPARING = ["ingest", "validate", "connectivity", "split", "harmonize", "select"]


def create(folder, changes=None, git=False):
    scaffold.create(folder, git)
    change(folder, TINY | (changes or {}))
    return folder


def change(folder, changes):
    settings = read_yaml(folder / "params.yaml")
    for dotted, value in changes.items():
        *parents, key = dotted.split(".")
        section = settings
        for parent in parents:
            section = section[parent]
        section[key] = value
    YAML(typ="safe").dump(settings, folder / "params.yaml")


def environment(**extra):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    identity = {
        f"GIT_{role}_{field}": "test@example.org"
        for role in ("AUTHOR", "COMMITTER")
        for field in ("NAME", "EMAIL")
    }
    return os.environ | identity | {"PATH": path, "PYTHONUNBUFFERED": "1"} | extra


def shell(folder, command, status=0, **extra):
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=environment(**extra),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert done.returncode == status, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def stages_run(output):
    return re.findall(r"^Running stage '(.+)'", output, re.MULTILINE)


def run_stages(folder, last="evaluate"):
    """The pipeline in this process, which saves each stage's start-up."""
    with contextlib.chdir(folder):
        importlib.import_module("asdcli.stages.plan").run()
        models = read_yaml(Path("params.yaml"))["models"]
        for stage in [*PREPARING, "train", "confounds", "evaluate", "explain", "report"]:
            for recipe in models if stage in ("train", "explain") else [None]:
                run_stage(stage, recipe)
            if stage == last:
                break
    return folder


def run_stage(stage, recipe=None):
    importlib.import_module(f"asdcli.stages.{stage}").run(Plan.load(stage, recipe))


def predictions(folder):
    return (folder / "reports/latest/predictions.csv").read_bytes()
