"""Subjects' data never enters git."""

import shutil
from pathlib import Path

import pytest

from asdcli.errors import InputError
from asdcli.project import scaffold
from tests import projects

PLACES = ["raw", "lab [a]/my cohort", "data/cohort", "data", "reports/scans", "tests/scans", "."]


def write_cohort(folder):
    """With files whose names give nothing away."""
    projects.write_cohort(Path(folder))
    (Path(folder) / "0051").mkdir()
    for name in ("0051/series.txt", "ados.xlsx"):
        (Path(folder) / name).write_text("1")


def added():
    listed = projects.shell(".", "git add . && git ls-files -z").split("\0")[:-1]
    return set(listed) - set(scaffold.FILES)


@pytest.mark.parametrize("place", PLACES)
def test_init_hides_a_cohort_that_is_there_but_not_code(cli, place):
    write_cohort(place)
    Path("analysis.py").write_text("")
    assert cli("init", ".").status == 0
    assert added() == {"analysis.py"}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("key", ["data", "data.second"])
def test_a_run_hides_the_cohort(tmp_path, key, place):
    projects.create(tmp_path, {f"{key}.source": "folder", f"{key}.path": place}, git=True)
    write_cohort(place)
    projects.run_stage("plan")
    assert added() == set()


def test_a_run_hides_a_cohort_that_it_cannot_read(tmp_path):
    projects.create(tmp_path, {"data.source": "folder", "data.path": "raw"}, git=True)
    write_cohort("raw")
    Path("raw/participants.csv").unlink()
    with pytest.raises(InputError, match="participants"):
        projects.run_stage("plan")
    assert added() == set()


def test_a_run_hides_where_a_link_leads(tmp_path):
    projects.create(tmp_path, {"data.source": "folder", "data.path": "data/link"}, git=True)
    write_cohort("raw")
    Path("data/link").symlink_to("../raw")
    projects.run_stage("plan")
    assert added() == set()


def test_scans_and_their_table_are_hidden_before_any_run(tmp_path):
    projects.create(tmp_path, git=True)
    projects.write_cohort(Path("raw"))
    assert added() == set()


def test_a_run_stops_where_git_already_has_the_cohort(tmp_path):
    projects.create(tmp_path, {"data.source": "folder", "data.path": "raw"}, git=True)
    write_cohort("raw")
    projects.shell(".", "git add --force raw")
    with pytest.raises(InputError, match="git rm -r --cached"):
        projects.run_stage("plan")


def test_an_experiment_of_the_first_release_commits_no_cohort(tmp_path):
    projects.create_as_released(tmp_path, git=True)
    pipeline = Path("dvc.yaml").read_text().partition("  validate:")[0]
    Path("dvc.yaml").write_text(
        pipeline.replace("python -m asdcli.stages ingest", "mkdir data/ingest")
    )
    projects.shell(".", "git add . && git commit -qm Start")
    write_cohort("raw")
    shutil.copytree("raw", "second")
    cohorts = "-S data.source=folder -S data.path=raw -S data.second.path=second"
    projects.shell(".", f"dvc exp run {cohorts}")
    committed = projects.shell(".", "git log --all --name-only --format=").split()
    assert set(committed) == {*scaffold.FILES, "dvc.lock"}
    assert added() == {"dvc.lock"}
