import re

import numpy as np
import pandas as pd
import pytest

from asdcli import Connectivity, InputError, load_cohort
from tests.projects import ROOT
from tests.toy import phenotypes, series

COUNT = 40


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "data/cohort"
    folder.mkdir(parents=True)
    table = pd.DataFrame(map(phenotypes, range(COUNT)))
    table["subject"] = [f"s{number:02}" for number in table.index]
    table["diagnosis"] = np.where(table.index % 2, "autism", "control")
    table["family_id"] = [f"f{number // 2}" for number in table.index]
    table.to_csv(folder / "participants.csv", index=False)
    for number, subject in table["subject"].items():
        np.savetxt(folder / f"{subject}.csv", series(number), delimiter=",")
    return folder


def test_a_folder_gives_scans_phenotypes_diagnoses_and_groups(folder):
    X, y, groups = load_cohort(folder, atlas="toy")
    assert list(y) == [0, 1] * (COUNT // 2)
    assert len(set(groups)) == COUNT // 2 and (groups[::2] == groups[1::2]).all()
    assert list(X["age"]) == [phenotypes(number)["age"] for number in range(COUNT)]
    assert "diagnosis" not in X and len(X.attrs["regions"]) == 12
    expected = Connectivity(band_pass=True, tr=2).transform(list(map(series, range(COUNT))))
    np.testing.assert_allclose(Connectivity(band_pass=True).transform(X), expected, atol=1e-5)


def test_a_subject_who_is_left_out_is_named_and_so_is_a_wrong_setting(folder):
    np.savetxt(folder / "s07.csv", np.zeros((90, 12)), delimiter=",")
    with pytest.warns(UserWarning, match="s07"):
        assert len(load_cohort(folder, atlas="toy")[0]) == COUNT - 1
    with pytest.raises(InputError, match="did you mean 'task'"):
        load_cohort(folder, tsak="rest")


def test_the_manuals_examples_run(folder, monkeypatch):
    monkeypatch.chdir(folder.parent.parent)
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(code.replace('"data/cohort"', '"data/cohort", atlas="toy"'), found := {})
    assert found["aucs"].mean() > 0.9
    assert found["weights"].idxmax() == "edge_0_4"
    assert np.isfinite(found["r2"]).all()
