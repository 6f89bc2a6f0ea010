import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from asdcli.atlases.catalogue import built_in
from asdcli.cohort import schema
from asdcli.cohort.ids import id_key
from asdcli.errors import InputError
from asdcli.inputs.abide import institution_of
from asdcli.inputs.formats import sheets
from asdcli.inputs.phenotypes import COLUMNS, read_phenotypes
from asdcli.inputs.subjects import clean_phenotypes, find_subjects
from asdcli.params import Classes, Data
from tests.inputs.cohorts import people, signals, write_cohort

ATLASES = [built_in("cc200"), built_in("ho")]
CLEAN = "subject,site,diagnosis,age,sex\n007,Zürich,autism,10.5,male\nNA,Köln,control,,female\n"


def read(content, coding=None, encoding="utf-8"):
    Path("t.csv").write_bytes(content.encode(encoding))
    return read_phenotypes(Path("t.csv"), Data(coding=coding or {}))


def rows(table):
    typed, _ = schema.checked(table, Classes())
    return [row.dropna().to_dict() for _, row in typed[list(COLUMNS)].iterrows()]


def bad_cells(table):
    return schema.checked(table, Classes())[1]


EXPECTED = [
    {"subject": "007", "site": "Zürich", "diagnosis": "case", "sex": "male", "age": 10.5},
    {"subject": "NA", "site": "Köln", "diagnosis": "control", "sex": "female"},
]


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "cp1252"),
        (CLEAN.replace("\n", "\r"), "utf-8-sig"),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace(".", ","), "cp1252"),
        ("Our cohort,,\n\n" + CLEAN.replace("\n", "\n,,,,\n"), "utf-8"),
        (
            "Participant ID, SITE ,Group,Age (years),Gender,ADOS\n"
            '007, Zürich ,ASD,10.5,M,"9,\n1"\nNA,Köln,TD,-9999,f,\n',
            "utf-8",
        ),
    ],
)
def test_a_table_as_people_save_it(content, encoding):
    assert rows(read(content, encoding=encoding)) == EXPECTED


def test_excel_with_a_cover_sheet_and_a_title():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"About": ["our study"]}).to_excel(book, sheet_name="cover")
        pd.DataFrame(EXPECTED).to_excel(
            book, sheet_name="people", startrow=2, startcol=1, index=False
        )
    table = read_phenotypes(Path("t.xlsx"), Data())
    assert rows(table) == EXPECTED and list(table["row"]) == [4, 5]


def test_a_workbook_is_read_no_further_than_the_limit_and_damage_is_named(monkeypatch):
    people(400).to_excel("whole.xlsx", index=False)
    with zipfile.ZipFile("whole.xlsx") as whole, zipfile.ZipFile("t.xlsx", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name)[: -500 if "sheet1" in name else None])
    Path("cut.xlsx").write_bytes(Path("whole.xlsx").read_bytes()[:-100])
    for name in ("t.xlsx", "cut.xlsx"):
        with pytest.raises(InputError, match=f"^{name}: it is not a whole Excel"):
            read_phenotypes(Path(name), Data())
    monkeypatch.setattr(sheets, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="more than 10 rows"):
        read_phenotypes(Path("t.xlsx"), Data())


def test_numbers_for_a_diagnosis_are_never_guessed():
    content = "subject,diagnosis,sex\na,1,0\nb,2.0,1\n"
    faults = list(map(str, bad_cells(read(content))))
    assert len(faults) == 4 and "row 2, diagnosis" in faults[0] and "data.coding" in faults[0]
    coding = {"diagnosis": {"autism": "2", "control": "1"}, "sex": {"male": "1", "female": "0"}}
    table = read(content, coding)
    assert list(table["diagnosis"]) == ["control", "case"]
    assert list(table["sex"]) == ["female", "male"]


def test_abides_coding_holds_only_where_nothing_contradicts_it():
    content = "SUB_ID,SITE_ID,DX_GROUP\n1,NYU,1\n2,NYU,2\n"
    assert list(read(content)["diagnosis"]) == ["case", "control"]
    assert len(bad_cells(read(content.replace(",2\n", ",0\n")))) == 2
    with pytest.raises(InputError, match="contradict"):
        read(content, {"diagnosis": {"autism": "2", "control": "1"}})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,age\nx,3\n", "no `subject` column"),
        ("subject,age\n", "no rows"),
        ("subject,age,Age\na,1,2\n", "two columns"),
        ("subject,age,sex\na,10,5,male\n", "row 2 has 4 cells"),
        ('subject,note\na,"open\nb,x\nc,y\n', "quote"),
        ("subject\n" + "a\n" * 50_001, "50,000 rows"),
        ("subject" + ",x" * 20_000, "20,000 columns"),
        ("", "empty"),
        ("<html><body>Sign in</body></html>", "web page"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_table_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text(',;\t\n\r"\0 é1-', max_size=4))
def test_a_damaged_table_gives_rows_or_a_message(start, length, inserted):
    try:
        table = read(CLEAN[:start] + inserted + CLEAN[start + length :])
    except InputError as error:
        assert str(error).startswith("t.csv")
    else:
        assert len(rows(table)) and all(fault.place in table.index for fault in bad_cells(table))


@pytest.mark.parametrize(
    ("name", "size", "cases", "institutions"),
    [("Phenotypic_V1_0b.csv", 1112, 539, 17), ("ABIDEII_Composite_Phenotypic.csv", 1114, 521, 18)],
)
def test_published_tables(shared, name, size, cases, institutions):
    table = read_phenotypes(shared / "samples" / name, Data())
    assert not bad_cells(table)
    assert (len(table), (table["diagnosis"] == "case").sum()) == (size, cases)
    assert table[["age", "sex"]].notna().all(axis=None)
    assert table["site"].map(institution_of).nunique() == institutions


def test_institutions():
    assert institution_of("ABIDEII-NYU_1") == institution_of("NYU") == "NYU"
    assert institution_of("ABIDEII-KUL_3") == institution_of("Leuven_2")
    assert institution_of("ABIDEII-U_MIA_1") != institution_of("UM_1")
    assert institution_of("ABIDEII-ONRC_2") == institution_of("OLIN")
    assert institution_of("site_1") is None


def test_spellings_of_an_id():
    assert len({id_key(name) for name in ("sub-007", "7", "Sub_07", "0007")}) == 1
    assert len({id_key(name) for name in ("1_11", "11_1", "111", "a1", "b1", "1", "10")}) == 7


def found(*paths):
    return {s.id: s for s in find_subjects(list(map(Path, paths)), ["cc200", "ho"], Data())}


def test_loose_files_are_grouped_by_id_and_runs_are_combined():
    names = ["NYU_01_rois_cc200", "NYU_01_rois_ho", "scan"]
    names += [f"sub-2_run-{run}_atlas-{atlas}" for run in "12" for atlas in ("cc200", "ho")]
    for name in names:
        np.save(name, signals(0, 111 if name.endswith("ho") else 200))
    for subjects in (found("."), found(*(f"{name}.npy" for name in names))):
        atlases = {name: list(subject.read(ATLASES)[0]) for name, subject in subjects.items()}
        assert atlases.pop("scan") == ["cc200"] and "NYU_01" in atlases
        assert list(atlases.values()) == [["cc200", "ho"]] * 2
        assert subjects["sub-2"].read(ATLASES)[0]["ho"].time_points == 120


def test_one_rows_fault_leaves_the_others_to_be_scored(home):
    write_cohort(home, people(4, age=[10, "ten", 12, 13]).drop(columns=["diagnosis", "site"]))
    (home / "s02_ho.npy").rename(home / "s99_ho.npy")
    (home / "s00_ho.json").write_text('{"RepetitionTime": 0.8, "FDMean": 0.1}')
    subjects = found(home)
    assert subjects["s00"].read(ATLASES)[1].items() >= {"age": 10, "tr": 0.8, "motion": 0.1}.items()
    assert subjects["s03"].read(ATLASES)[0]["ho"].time_points == 60
    assert subjects["s01"].bad_cells["age"].startswith("row 3, age")
    for name, cause in {"s02": "no series file", "s99": "no row"}.items():
        with pytest.raises(InputError, match=cause):
            subjects[name].read(ATLASES)[0]


def test_a_table_may_name_files_anywhere():
    Path("lists").mkdir()
    np.save("x.npy", signals(0))
    Path("lists/batch.csv").write_text("subject,HO\nanna,../x.npy\nbert,gone.npy\n")
    subjects = found("lists/batch.csv")
    np.testing.assert_allclose(
        subjects["anna"].read(ATLASES)[0]["ho"].values, signals(0), atol=1e-4
    )
    with pytest.raises(InputError, match=r"gone\.npy: no such file"):
        subjects["bert"].read(ATLASES)[0]


def test_options_are_cleaned_as_cells_are():
    assert clean_phenotypes({"sex": "F", "age": 9, "tr": None}) == {"sex": "female", "age": 9}
    with pytest.raises(InputError, match=r"tr: .*seconds"):
        clean_phenotypes({"tr": 2000})
    with pytest.raises(InputError, match=r"^sex: expected male, female or other, not '1'$"):
        clean_phenotypes({"sex": 1})
