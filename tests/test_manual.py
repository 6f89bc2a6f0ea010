"""The manual's commands, run as written in a fresh clone with a tiny cohort."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from asdcli.inputs.sources.abide1 import PASSING_RATINGS, TABLE
from asdcli.inputs.sources.simulated import write_cohort
from tests import projects
from tests.cohorts import DEFAULTS

COPIED = ["asdcli", "scripts", "subject.csv", "requirements.lock", "pyproject.toml"]


def blocks(page, language):
    text = (projects.ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def lay_out_as_abide(scans, home):
    """Simulated subjects where nilearn keeps ABIDE, so that nothing is downloaded."""
    table = pd.read_csv(scans / "participants.csv")
    series = home / "ABIDE_pcp/cpac/nofilt_noglobal"
    shutil.copytree(scans, series)
    columns = {
        "SUB_ID": table.index + 1,
        "FILE_ID": table["subject"],
        "SITE_ID": table["site"],
        "DX_GROUP": table["diagnosis"].map({"autism": 1, "control": 2}),
    }
    pd.DataFrame(columns | dict.fromkeys(PASSING_RATINGS, "OK")).to_csv(home / "ABIDE_pcp" / TABLE)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    root = tmp_path_factory.mktemp("manual")
    folder = projects.create(root / "my clone", {"models": ["linear_svm"]}, git=True)
    for name in COPIED:
        copy = shutil.copytree if (projects.ROOT / name).is_dir() else shutil.copy
        copy(projects.ROOT / name, folder / name)
    # This environment stands in for the one that `scripts/setup` would install.
    (folder / ".venv/bin").mkdir(parents=True)
    (folder / ".venv/bin/activate").write_text(f'export PATH="{Path(sys.executable).parent}:$PATH"')
    projects.shell(folder, "cat requirements.lock pyproject.toml | cksum > .venv/installed")
    projects.shell(folder, "git add . && git commit -qm Start")
    settings = DEFAULTS.data.simulated.model_copy(update={"subjects": 36, "sites": 2})
    write_cohort(settings, root / "scans")
    lay_out_as_abide(root / "scans", root / "nilearn")
    return folder


def run(clone, command):
    nilearn = {"NILEARN_DATA": str(clone.parent / "nilearn"), "NILEARN_SHARED_DATA": ""}
    script = clone.parent / "command.sh"
    script.write_text(f"set -e\n{command}\n")
    return projects.shell(clone, subprocess.list2cmdline(["bash", str(script)]), **nilearn)


def test_the_readme(clone):
    lines = "".join(blocks("README.md", "sh")).splitlines()
    outputs = {line: run(clone, line) for line in lines if not line.startswith("scripts/test")}

    def output_of(start):
        return next(text for line, text in outputs.items() if line.startswith(start))

    assert "shipped" in output_of("asdcli predict")
    assert "reports/latest/report.html" in output_of("scripts/repro")
    rerun = projects.stages_run(output_of("dvc exp run -S select.keep"))
    assert rerun == [
        "plan",
        "select",
        "train@linear_svm",
        "evaluate",
        "explain@linear_svm",
        "report",
    ]
    table = output_of("dvc exp show")
    assert re.search(r"simulated +48 .* 1000", table)
    assert max(map(len, table.splitlines())) <= 100
    assert "36 subjects" in output_of("dvc exp run -S data.source=abide1")
    assert "ROC" in run(clone, "dvc plots show --json")


def test_a_queue_runs_on_all_three_sources(clone):
    shutil.copytree(clone.parent / "scans", clone / "data/my-cohort")
    run(clone, "git checkout -q . && dvc add data/my-cohort && git add data/my-cohort.dvc")
    sources = "-S data.source=simulated,abide1,folder -S data.path=data/my-cohort"
    run(clone, f"dvc exp run evaluate --queue {sources} -S seed=7 && dvc exp run --run-all")
    assert run(clone, "dvc queue status").count("Success") == 3
    table = run(clone, "dvc exp show --csv --keep 'source|subjects|seed' --drop '.*'")
    assert {"simulated,48,7", "abide1,36,7", "folder,36,7"} <= {
        ",".join(row.split(",")[:3]) for row in table.splitlines()
    }


def test_adding_a_classifier_takes_one_file(clone):
    page = "docs/adding-a-classifier.md"
    (clone / "asdcli/classifiers/centroid.py").write_text(blocks(page, "python")[0])
    recipe = YAML(typ="safe").load(blocks(page, "yaml")[0])["centroid"]
    example = YAML(typ="safe").load(blocks("docs/experiments.md", "yaml")[0])["my_model"]
    added = {"recipes.centroid": recipe, "recipes.my_model": example, "models": ["centroid"]}
    projects.change(clone, added | {"data.source": "simulated", "select.keep": 30})
    run(clone, "dvc repro explain")
    edges = pd.read_csv(clone / "data/explain/centroid/edges.csv")
    assert edges["importance"].abs().max() > 0


def test_every_link_in_the_manual_leads_somewhere():
    for page in [projects.ROOT / "README.md", *projects.ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
