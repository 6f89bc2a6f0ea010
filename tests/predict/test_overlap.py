import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from asdcli import load_model
from asdcli._util import layout
from asdcli._util.files import write_csv
from asdcli.predict.overlap import TRAINED_ON_ABIDE1, TRAINED_ON_ID
from asdcli.project import scaffold
from tests.conftest import ROOT
from tests.toy import series


@pytest.mark.parametrize(
    ("trained", "given", "is_flagged"),
    [
        ("50952", "NYU_0050952_rois", True),
        ("NYU_0050952", "sub-50952", True),
        ("sub-01_ses-1", "sub-01_ses-02_task-rest", True),
        ("Person01", "person_1", True),
        ("anna", "sub-Anna", True),
        ("1", "UM_1_0050279", False),
        ("siteA_01", "siteB_01", False),
        ("50952", "50953", False),
    ],
)
def test_a_training_subject_is_known_by_any_spelling(toy, linear, trained, given, is_flagged):
    scaffold.create(project := Path("project"), git=False)
    table = toy.cohort.table[:1].assign(subject=trained, person=trained)
    cohort = replace(toy.cohort, table=table, excluded=pd.DataFrame(columns=["subject"]))
    write_csv(project / layout.SPLIT / "final.csv", table[["subject"]])
    own = shutil.copytree(linear, project / layout.MODELS / "toy")
    np.save(f"{given}_toy.npy", series(1))

    def flagged():
        return TRAINED_ON_ID in load_model(own).predict(f"{given}_toy.npy")[0].warnings

    assert not flagged()  # as after a run that failed in `validate`
    cohort.save(project / layout.VALIDATE)
    assert flagged() == is_flagged
    replace(cohort, fingerprint="another").save(project / layout.VALIDATE)
    assert not flagged()


def test_the_shipped_model_knows_abide_ids(shipped):
    names = ["NYU_0050952_rois_cc200.csv", "sub-0050003.csv", "sub-29001.csv"]
    found = [shipped.predict(shutil.copy(ROOT / "subject.csv", name))[0] for name in names]
    assert [TRAINED_ON_ABIDE1 in p.warnings for p in found] == [True, True, False]
