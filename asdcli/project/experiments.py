"""A project's finished runs, as DVC and git have stored them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd
from dvc.api import DVCFileSystem
from dvc.exceptions import NotDvcRepoError
from dvc.repo import Repo
from dvc.scm import NoSCM, SCMError

from asdcli import params
from asdcli._util import layout
from asdcli.analysis.experiments import Experiment
from asdcli.analysis.intervals import Sampling
from asdcli.cohort.table import read_own_csv
from asdcli.errors import InputError

WORKSPACE, LOCK = "workspace", Path("dvc.lock")
SCORING = ("ingest", "validate", "connectivity", "split", "harmonize", "select")  # then `train`
NO_EFFECT = {"models", "compute", "predict"}  # on any one recipe's scores


def find(names: list[str]) -> tuple[list[Experiment], list[str]]:
    """The named runs, or else this commit's, its experiments, and the workspace if it is new.

    Also returns why each of this commit's experiments that can't be shown was left out.
    """
    try:
        repo = Repo()
    except NotDvcRepoError:
        raise InputError("this is no project: go to one, or run `asdcli init DIR`") from None
    with repo:
        if names:
            return [_Stored(repo, name).read() for name in dict.fromkeys(names)], []
        experiments, left_out = _experiments(repo), []
        found: list[Experiment] = []
        for name in ["HEAD", *experiments, WORKSPACE]:
            try:
                run = _Stored(repo, name).read()
            except InputError as error:
                left_out += [str(error)] * (name in experiments)
                continue
            if name != WORKSPACE or not any(run.is_same_as(other) for other in found):
                found.append(run)
    if not found:
        raise InputError("; ".join(left_out) or "no run has finished: run `dvc exp run`")
    return found, left_out


def _experiments(repo: Repo) -> list[str]:
    """Oldest first."""
    if isinstance(repo.scm, NoSCM) or repo.scm.no_commits:
        return []
    listed = [each for own in repo.experiments.ls().values() for each in own]
    listed.sort(key=lambda each: repo.scm.resolve_commit(each[1]).commit_time)
    return [name for name, _ in listed]


@dataclass(frozen=True)
class _Stored:
    repo: Repo
    name: str

    def read(self) -> Experiment:
        try:
            revision = None if self.name == WORKSPACE else self.name
            return self._from(DVCFileSystem(self.repo.root_dir, rev=revision))
        except SCMError:
            known = [*_experiments(self.repo), "HEAD", WORKSPACE]
            raise InputError(params.unknown("experiment", self.name, known)) from None
        except FileNotFoundError:
            raise InputError(
                f"{self.name} has no results here: it never ran, or they need `dvc pull`"
            ) from None

    def _from(self, files: DVCFileSystem) -> Experiment:
        def opened(path: Path) -> IO[bytes]:
            return files.open(f"/{path.as_posix()}")

        stages = params.read_yaml(opened(LOCK))["stages"]
        # The lock has the settings that ran; the workspace's file may have been edited since.
        ran = stages.get("plan", {}).get("params", {}).get(layout.PARAMS.name)
        settings = params.checked(params.Params, ran or params.read_yaml(opened(layout.PARAMS)))
        for stage in [*SCORING, *(f"train@{name}" for name in settings.models)]:
            if stage not in stages or not _is_current(files, stages[stage]):
                raise InputError(f"{self.name} is unfinished: its stage {stage} has yet to run")
        cohort = read_own_csv(opened(layout.VALIDATE / "cohort.csv"))
        folds = read_own_csv(opened(layout.SPLIT / "folds.csv"))
        tables = (layout.TRAIN / name / "predictions.csv" for name in settings.models)
        flat = pd.json_normalize(settings.model_dump(mode="json", by_alias=True, exclude=NO_EFFECT))
        return Experiment(
            name=self.name,
            data=json.load(opened(layout.VALIDATE / "about.json"))["description"],
            settings=flat.to_dict("records")[0],
            predictions=pd.concat([read_own_csv(opened(path)) for path in tables]),
            folds=folds[["repeat", "fold", "subject", "role"]],
            sampling=Sampling.of(cohort, folds, settings.split.scheme),
        )


def _is_current(files: DVCFileSystem, stage: dict[str, Any]) -> bool:
    """Whether the stage ran on what the earlier ones last wrote."""
    ours = [path for paths in layout.OUTPUTS.values() for path in paths]
    needed = [d for d in stage["deps"] if any(map(Path(d["path"]).is_relative_to, ours))]
    return all(files.info(f"/{d['path']}")["dvc_info"]["md5"] == d["md5"] for d in needed)
