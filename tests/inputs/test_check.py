from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, mannwhitneyu
from typer.testing import CliRunner

from asdcli.cli import app
from asdcli.project import scaffold
from asdcli.report.check import _association, check_folder
from tests.inputs.cohorts import people, signals, write_cohort


def test_everything_wrong_is_listed_in_one_go(home):
    write_cohort(home, people(age=["[b]ten", *range(7)]))
    (home / "s01_ho.npy").write_bytes(b"")
    (home / "s02_ho.npy").rename(home / "s50_ho.npy")
    np.save(home / "s03_ho.npy", signals([0, 4]))
    np.save(home / "s05_ho.npy", signals(0) * (np.arange(111) > 30))
    result = CliRunner().invoke(app, ["check", str(home)])
    assert result.exit_code == 2
    for finding in (
        *("row 2, age", "'[b]ten'", "s01_ho.npy: the file is empty", "no scan: s02"),
        *("no row in the table: s50", "same scan: s03, s04", "regions empty: s05", "under 70"),
    ):
        assert finding in result.output


@pytest.mark.parametrize("confound", ["Site", "Motion", None])
def test_a_confound_is_named_only_where_there_is_one(home, confound):
    table = people(40, motion=np.repeat(np.linspace(0.05, 0.2, 20), 2)).drop(columns="sex")
    cases = table["diagnosis"] == "autism"
    if confound == "Site":
        table.loc[:27, "site"] = np.where(cases[:28], "north", "south")
    if confound == "Motion":
        table["motion"] += 0.1 * cases
    findings = check_folder(write_cohort(home, table))
    named = [line.split()[0] for line in findings.warnings if "predicts the diagnosis" in line]
    assert named == [confound] * bool(confound) and not findings.errors


def test_p_values_agree_with_scipy():
    rng = np.random.default_rng(1)
    cases = rng.random(400) < 0.5
    motion, site = rng.normal(size=400) + 0.15 * cases, rng.choice(list("abcde"), 400)
    reference = mannwhitneyu(motion[cases], motion[~cases])
    area = reference.statistic / cases.sum() / (~cases).sum()
    assert _association(pd.Series(motion), cases) == pytest.approx(
        (max(area, 1 - area), reference.pvalue), abs=0.03
    )
    expected = chi2_contingency(pd.crosstab(site, cases)).pvalue
    assert _association(pd.Series(site), cases)[1] == pytest.approx(expected, abs=0.04)


def test_odd_cohorts_get_findings_and_no_crash(home):
    write_cohort(home, people(3, diagnosis="control", site="one"))
    assert "both autism and control" in check_folder(home).errors[0]
    write_cohort(home, people(3)[["subject"]])
    assert "3 no diagnosis" in check_folder(home).errors[0]
    write_cohort(home, people(20, diagnosis=["autism"] * 2 + ["control"] * 18))
    assert "9.0 control subjects to each autism" in str(check_folder(home))


def test_a_lab_is_led_from_its_own_workbook_to_a_run(tmp_path, monkeypatch):
    scaffold.create(tmp_path / "mon étude", git=False)
    monkeypatch.chdir(tmp_path / "mon étude")
    home, settings = Path("data/cohort"), Path("params.yaml")
    table = people(20, diagnosis=[1, 0] * 10).drop(columns="site")
    (write_cohort(home, table) / "participants.csv").unlink()
    table.to_excel(home / "Nos sujets.xlsx", startrow=2, index=False)
    assert "If that is Nos sujets.xlsx, rename it to participants.xlsx" in str(check_folder(home))

    (home / "Nos sujets.xlsx").rename(home / "participants.xlsx")
    findings = check_folder(home)
    ones, _ = findings.errors
    assert "rows 4, 6, 8" in ones and "and 2 more, diagnosis" in ones and "data.coding" in ones
    assert "Left out" not in str(findings)

    for old, new, advice in (
        ("{autism: null, control: null}", "{autism: 1, control: 0}", "set data.source to folder"),
        ("source: simulated", "source: folder", "ready to train on. Run `dvc repro`."),
    ):
        settings.write_text(settings.read_text().replace(old, new))
        assert advice in str(check_folder(home))
