"""Running a study through DVC, apart from the user's own run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
from ruamel.yaml import YAML

from asdcli import params
from asdcli._util import layout
from asdcli._util.files import claim, replacing
from asdcli.errors import InputError
from asdcli.inputs.measures.finding import measure_files
from asdcli.inputs.subjects import find_subjects
from asdcli.model import recipes
from asdcli.params import Params
from asdcli.project import scaffold
from asdcli.report.run import Run
from asdcli.report.terminal import print_ranking
from asdcli.report.write import write_report
from asdcli.studies.base import FIXED, Settings, Study

ABIDE1_SUBJECTS = 1035
START_UP_SHARE = 0.2  # of a study's time, which neither fewer subjects nor more cores shorten
# The report writes only aggregates, and only these of its files are ever published.
PUBLISHED = (
    "report.html",
    "figures/*.png",
    "figures/*.svg",
    "figures/*.pdf",
    "tables/*.csv",
    "tables/*.bib",
    "tables/*.rtf",
    "tables/*.tex",
)


def run_study(name: str, study: Study, publish: Path | None = None) -> None:
    if not layout.PARAMS.is_file():
        raise InputError("there is no params.yaml here: go to a project, or run `asdcli init DIR`")
    own = params.load(layout.PARAMS)
    if study.needs_folder and "folder" not in (own.data.source, own.data.second.source):
        raise InputError(f"{name} runs on your own ABIDE II: set data.source to folder")
    if publish and "abide1" in publish.parts and own.data.source != "abide1":
        raise InputError(
            f"{publish} is for ABIDE I's results, and data.source is {own.data.source}"
        )
    home = layout.STUDIES / name / own.data.source
    print(
        f"{name} on {own.data.source} data takes about {_minutes(study, own):.0f} minutes here, in "
        f"{home}. If it is interrupted, the same command goes on from the finished folds.",
        flush=True,
    )
    runs: dict[str, Run] = {}
    for run_name, changes in (study.runs | study.further_runs(own)).items():
        run = create_run(own, changes, study.stages, home / run_name)
        _reproduce(run.project, ["evaluate", *["explain"] * (not runs), *study.stages])
        runs[run_name] = run
    page = write_study_report(study, runs, home / "report")
    if publish:
        page = _publish(page.parent, publish)
    print_ranking(next(iter(runs.values())), page)


def create_run(own: Params, changes: Settings, stages: Settings, folder: Path) -> Run:
    """Make a project with the user's data, seed, filters and lockbox, and the study's methods."""
    settings = _merged(_merged(own.model_dump(mode="json", by_alias=True), FIXED), changes)
    settings["recipes"], settings["models"] = changes["recipes"], list(changes["recipes"])
    settings["predict"]["recipe"] = settings["models"][0]
    data = settings["data"]
    if data["second"]["role"] == "test":  # a study must leave that cohort unseen
        data["second"]["source"] = None
    for cohort in (data, data["second"]):
        cohort["path"] = str(Path(cohort["path"]).resolve())
    for origin in data["abide1"]["per_atlas"].values():
        origin["folder"] = origin["folder"] and str(Path(origin["folder"]).expanduser().resolve())
    for name, pattern in data["measures"].items():
        if own.data.source == "abide1" and measure_files(pattern, [Path()]):
            data["measures"][name] = str(Path(pattern).expanduser().absolute())
    data["atlases"] = {
        k: table and str(Path(table).resolve()) for k, table in data["atlases"].items()
    }
    checked = params.checked(Params, settings)

    if not (folder / ".dvc/config").exists():
        scaffold.create(folder, git=False)
    pipeline = params.read_yaml(scaffold.template("dvc.yaml"))
    pipeline["stages"] |= stages
    for file, content in ((layout.PARAMS, settings), ("dvc.yaml", pipeline)):
        YAML().dump(content, folder / file)  # unlike the safe dumper, it keeps the atlases in order
    resolved = {name: recipes.resolve(checked, name) for name in checked.models}
    return Run(checked, resolved, folder.resolve())


def write_study_report(study: Study, runs: dict[str, Run], folder: Path) -> Path:
    return write_report(next(iter(runs.values())), folder, study.sections(runs), study.title)


def _merged(base: Settings, changes: Settings) -> Settings:
    return base | {
        key: _merged(base[key], value) if isinstance(base.get(key), dict) else value
        for key, value in changes.items()
        if key != "recipes"
    }


def _minutes(study: Study, own: Params) -> float:
    def size(source: str | None, path: str) -> int:
        if source == "folder":
            return len(find_subjects([Path(path)], list(own.data.atlases), own.data))
        return {"simulated": own.data.simulated.subjects, "abide1": ABIDE1_SUBJECTS}.get(
            source or "", 0
        )

    subjects = size(own.data.source, own.data.path) + size(
        own.data.second.source, own.data.second.path
    )
    cores = min(own.compute.workers or joblib.cpu_count(), 5)  # a stage often has five folds
    work = subjects / ABIDE1_SUBJECTS * 2 / cores
    return study.minutes * (START_UP_SHARE + (1 - START_UP_SHARE) * work)


def _reproduce(project: Path, targets: list[str]) -> None:
    # The stages call `python`, which must be this one even where its environment isn't activated.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    command = [sys.executable, "-m", "dvc", "repro", *targets]
    if subprocess.run(command, cwd=project, env=os.environ | {"PATH": path}).returncode:
        raise InputError("the study stopped for the reason above; the same command resumes it")


def _publish(report: Path, folder: Path) -> Path:
    if folder.resolve() != report.resolve():
        found = (path for pattern in PUBLISHED for path in report.glob(pattern))
        names = [path.relative_to(report).as_posix() for path in found]
        claim(folder, names)
        for name in names:
            with replacing(folder / name) as partial:
                shutil.copyfile(report / name, partial)
    return folder / "report.html"
