"""Tiny projects on disk, run through DVC or stage by stage."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from asdcli.params import load, read_yaml
from asdcli.project import scaffold
from asdcli.stages._running import run_stage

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
RELEASED = {
    "dvc.yaml": "pipeline.yaml",
    "params.yaml": "settings.yaml",
    ".gitignore": "gitignore",
    ".dvcignore": "dvcignore",
}
PREPARING = ["ingest", "validate", "connectivity", "split", "harmonize", "select"]


def create(folder, changes=None, git=False):
    scaffold.create(folder, git)
    change(folder, TINY | (changes or {}))
    return folder


def create_as_released(folder, changes=None, git=False):
    """With the files of release 0.1.0, which are stored under names that DVC and git pass over."""
    scaffold.create(folder, git)
    for name, stored in RELEASED.items():
        shutil.copyfile(ROOT / "tests/project/release-0.1.0" / stored, folder / name)
    change(folder, TINY | (changes or {}))
    return folder


def change(folder, changes):
    settings = read_yaml(folder / "params.yaml")
    for dotted, value in changes.items():
        *parents, key = dotted.split(".")
        section = settings
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = value
    YAML(typ="safe").dump(settings, folder / "params.yaml")


def write_cohort(folder):
    """Enough of a cohort to plan for, and its last scan."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "participants.csv").write_text("subject,diagnosis\ns1,autism\ns2,control\n")
    for subject in ("s1", "s2"):
        np.savetxt(scan := folder / f"{subject}_ho.csv", np.eye(111), "%d", ",")
    return scan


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
        run_stage("plan")
        models = load(Path("params.yaml")).models
        for stage in [*PREPARING, "train", "confounds", "evaluate", "explain", "report"]:
            for recipe in models if stage in ("train", "explain") else [None]:
                run_stage(stage, recipe)
            if stage == last:
                break
    return folder


def predictions(folder):
    return (folder / "reports/latest/predictions.csv").read_bytes()
