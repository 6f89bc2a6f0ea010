import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from asdcli.atlases.catalogue import built_in, region_table
from asdcli.errors import InputError
from asdcli.inputs.formats import text
from asdcli.inputs.series import detect_scan, infer_atlas, read_scan
from tests.inputs.cohorts import signals

CC200, HO = BOTH = built_in("cc200"), built_in("ho")
UNNAMED = HO.labels.index("3455")


def frame(values, labels):
    return pd.DataFrame(values, columns=labels)


def shuffled(table):
    return table.sample(frac=1, axis=1, random_state=0)


FORMS = {
    "pcp.1D": lambda t, p: t.add_prefix("#").to_csv(p, sep="\t", index=False),
    "bare.txt": lambda t, p: np.savetxt(p, t, fmt="%16.7e"),
    "commented.txt": lambda t, p: np.savetxt(p, t, header="made today\n" + " ".join(t.columns)),
    "header.csv": lambda t, p: t.to_csv(p, index=False),
    "index.csv": lambda t, p: t.to_csv(p),
    "pandas.csv": lambda t, p: pd.DataFrame(t.to_numpy()).to_csv(p),
    "seconds.csv": lambda t, p: t.set_index(t.index * 1.667).to_csv(p, index_label="time"),
    "index_only.csv": lambda t, p: t.to_csv(p, header=False),
    "named_rows.csv": lambda t, p: t.rename(index="vol{}".format).to_csv(p),
    "r.csv": lambda t, p: t.add_prefix("X").to_csv(p, index_label=False, quoting=2),
    "shuffled.csv": lambda t, p: shuffled(t).to_csv(p, index=False),
    "shuffled_prefixed.tsv": lambda t, p: shuffled(t).add_prefix("ROI_").to_csv(p, sep="\t"),
    "transposed.csv": lambda t, p: t.T.to_csv(p, header=False, index=False),
    "transposed_labelled.csv": lambda t, p: shuffled(t).T.to_csv(p),
    "german.csv": lambda t, p: t.to_csv(p, sep=";", decimal=",", index=False),
    "windows.txt": lambda t, p: t.to_csv(p, sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "titled.csv": lambda t, p: p.write_text("Séries,,\n\n" + t.to_csv(index=False) + ",,\n\n"),
    "padded.csv": lambda t, p: p.write_text(csv_of(t).replace("\n", ",\n")),
    "baseline.csv": lambda t, p: (t + 100 * np.cos(np.arange(t.shape[1])) + 900).to_csv(p),
    "background.csv": lambda t, p: t.assign(**{"0": t.sum(axis=1)}).to_csv(p, index=False),
    "an é array.npy": lambda t, p: np.save(p, t.to_numpy()),
    "ROISignals_s1.mat": lambda t, p: savemat(p, {"ROISignals": t.to_numpy(), "b": np.eye(3)}),
}


@pytest.mark.parametrize("atlas", BOTH, ids=["cc200", "ho"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_scan(name, atlas):
    values = signals(0, atlas.size, 30)
    FORMS[name](frame(values, atlas.labels), Path(name))
    found, scan = detect_scan(Path(name), BOTH)
    assert found is atlas and not scan.is_matrix and scan.values.dtype == np.float32
    np.testing.assert_allclose(scan.values, values, atol=1e-4)


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
@pytest.mark.parametrize(
    ("atlas", "time_points"), [(HO, 200), (CC200, 111), (CC200, 200), (HO, 110)]
)
def test_a_scan_as_long_as_an_atlas_is_wide_is_told_by_its_values(atlas, time_points, turn):
    values = signals(1, atlas.size, time_points)
    np.save("s.npy", turn(values))
    found, scan = detect_scan(Path("s.npy"), BOTH)
    assert found is atlas and not scan.is_matrix
    np.testing.assert_allclose(scan.values, values, atol=1e-4)
    with pytest.raises(InputError, match="wrong atlas"):
        read_scan(Path("s.npy"), CC200 if atlas is HO else HO)


@pytest.mark.parametrize("header", [True, False])
def test_harvard_oxford_without_its_unnamed_region(header):
    values = signals(2)
    frame(values, HO.labels).drop(columns="3455").to_csv("s.csv", index=False, header=header)
    values[:, UNNAMED] = 0
    np.testing.assert_allclose(read_scan(Path("s.csv"), HO).values, values, atol=1e-4)


@pytest.mark.parametrize("missing", ["n/a", "NaN", "", "NA"])
def test_missing_and_constant_regions_are_empty_and_censored_volumes_are_dropped(missing):
    table = frame(signals(3), HO.labels)
    table.iloc[:, [0, 110]], table.iloc[:, 7], table.iloc[[0, 20]] = np.nan, 812.3, np.nan
    table.to_csv("s.tsv", sep="\t", index=False, na_rep=missing)
    scan = read_scan(Path("s.tsv"), HO)
    assert list(np.flatnonzero(scan.empty)) == [0, 7, 110] and scan.time_points == 58
    kept = table.iloc[:, 1].dropna()
    np.testing.assert_allclose(scan.values[:, 1], kept - kept.mean(), atol=1e-4)


@pytest.mark.parametrize("form", ["labelled", "zero diagonal", "fisher"])
def test_correlation_matrices(form):
    expected = np.corrcoef(signals(4).T)
    saved = expected.copy()
    expected[5], expected[:, 5], saved[5], saved[:, 5] = 0, 0, np.nan, np.nan
    if form == "labelled":
        order = np.random.default_rng(0).permutation(111)
        pd.DataFrame(saved, HO.labels, HO.labels).iloc[order, order].to_csv(
            "m.csv", index_label="Node"
        )
    else:
        np.fill_diagonal(saved, 0)
        saved = np.arctanh(saved) + np.diag([np.inf] * 111) if form == "fisher" else saved
        np.savetxt("m.csv", saved, delimiter=",")
    scan = read_scan(Path("m.csv"), HO)
    assert scan.is_matrix and list(np.flatnonzero(scan.empty)) == [5]
    np.testing.assert_allclose(scan.values, expected, atol=1e-6)


def csv_of(values, **options):
    return pd.DataFrame(values).to_csv(**{"index": False, "header": False} | options)


def with_cell(cell, row=4, column=2):
    values = signals(5).astype(object)
    values[row, column] = cell
    return csv_of(values)


GOOD = csv_of(signals(5))
FAULTS = {
    "empty": "",
    "is empty": "\n \n",
    "cut short: line 60": GOOD[:-300],
    "ragged: line 5 has 112": with_cell("1|2").replace("|", ","),
    "web page": "<!DOCTYPE html>\n<html><body>404</body></html>",
    "no table of numbers": "Access denied, try again\n",
    "line 5, column 3: 'oops'": with_cell("oops"),
    "line 1, column 1: '#DIV/0!'": with_cell("#DIV/0!", 0, 0),
    "time point 5, region 3 is inf": with_cell(np.inf),
    "time point 5, region 3 is 1e.300": with_cell(1e300),
    "time point 5, region 3 is missing": with_cell(np.nan),
    "no signal": csv_of(np.ones((60, 111))),
    "5 time points": csv_of(signals(5, 111, 5)),
    "wrong atlas.*116 columns": csv_of(signals(5, 116), header=range(1, 117)),
    "wrong atlas.*400 columns": csv_of(signals(5, 400, 200)),
    "labels.*LH_0": csv_of(signals(5, 200), header=[f"Net7_LH_{n}" for n in range(200)]),
    "covariance": csv_of(np.cov(signals(5).T)),
    "110 regions or 111": csv_of(signals(5, 110)).replace("\n", ",\n"),
    "wrong atlas.* 0 columns": "#\nx\ny\n",
    "not a text file": "\0\1\2" * 50,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_bad_file_is_refused_with_its_name_and_cause(cause):
    Path("bad.csv").write_text(FAULTS[cause])
    with pytest.raises(InputError, match=f"^bad.csv: .*{cause}"):
        detect_scan(Path("bad.csv"), BOTH)


@pytest.mark.parametrize("name", ["s_atlas-Schaefer200_timeseries.tsv", "s_schaefer200.csv"])
def test_a_name_that_says_another_atlas_of_the_same_size_is_believed(name):
    np.savetxt(name, signals(6, 200))
    with pytest.raises(InputError, match=r"wrong atlas.*chaefer200"):
        detect_scan(Path(name), BOTH)


def test_a_pickled_array_is_not_loaded():
    np.save("s.npy", signals(0).astype(object))
    with pytest.raises(InputError, match=r"not a whole \.npy"):
        read_scan(Path("s.npy"), HO)


def test_input_past_a_limit_is_refused_before_it_is_loaded():
    with Path("huge.csv").open("wb") as file:
        file.truncate(text.MAX_FILE_BYTES + 1)
    np.lib.format.open_memmap("wide.npy", "w+", "f4", (3000, 3000))
    Path("long.csv").write_text("1,2\n" * 30_000)
    Path("regions.csv").write_text(("1," * 2010 + "1\n") * 2010)
    Path("commas.csv").write_text("10," * 3_000_000)
    Path("spaces.txt").write_text("10 " * 3_000_000)
    savemat("packed.mat", {"x": np.zeros((6000, 6000), "i1")}, do_compression=True)
    too_wide = ("regions.csv", "commas.csv", "spaces.txt")
    tracemalloc.start()
    for name in ("huge.csv", "wide.npy", "long.csv", "packed.mat", *too_wide):
        with pytest.raises(InputError, match="limit"):
            read_scan(Path(name), HO)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


PIECES = [
    b"",
    b",",
    b"\t",
    b"\n",
    b"\r",
    b'"',
    b"#",
    b" ",
    b";",
    b"nan",
    b"x",
    b"\xff",
    b"\0",
    b"9e99",
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["pcp.1D", "index.csv", "an é array.npy", "ROISignals_s1.mat"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_damaged_file_gives_a_finite_scan_or_a_message(name, data):
    path = Path(name)
    FORMS[name](frame(signals(7, 111, 12).round(1), HO.labels), path)
    content = path.read_bytes()
    for _ in range(3):
        start = data.draw(st.integers(0, 200) | st.integers(0, len(content)))
        end = start + data.draw(st.sampled_from([0, 1, 5, 10**6]))
        content = content[:start] + data.draw(st.sampled_from(PIECES)) + content[end:]
    path.write_bytes(content)
    try:
        atlas, scan = detect_scan(path, BOTH)
    except InputError as error:
        assert str(error).startswith(name)
    else:
        assert np.isfinite(scan.values).all() and scan.values.shape[1] == atlas.size


def test_reading_imports_nothing_heavy():
    heavy = {"scipy", "pandera", "openpyxl", "sklearn", "nilearn", "h5py"}
    code = f"import sys, asdcli.inputs.subjects; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("atlas", BOTH, ids=["cc200", "ho"])
@pytest.mark.parametrize("subject", ["NYU_0050952", "Caltech_0051478"])
def test_published_series(shared, subject, atlas):
    path = shared / "samples" / f"{subject}_rois_{atlas.name}.1D"
    expected = np.loadtxt(path)
    found, scan = detect_scan(path, BOTH)
    assert found is atlas
    np.testing.assert_allclose(scan.values, expected - expected.mean(axis=0), atol=1e-4)


def test_halfpipe_series(shared):
    (path,) = (shared / "samples/halfpipe").glob("*.tsv")
    expected = np.nan_to_num((given := np.loadtxt(path)) - given.mean(axis=0))
    scan = read_scan(path, infer_atlas("combined", path))
    assert scan.empty.sum() == 28
    np.testing.assert_allclose(scan.values, expected, atol=1e-3)
    # Only its connectivity says that it is in the 17-network order.
    cortex = expected[:, region_table("schaefer400")["label_17"] - 1]
    np.testing.assert_allclose(read_scan(path, built_in("schaefer400")).values, cortex, atol=1e-3)


def test_an_npy_file_of_one_number_is_refused():
    np.save("one.npy", np.ones(1))
    with pytest.raises(InputError, match="expected time points by regions"):
        read_scan(Path("one.npy"), built_in("ho"))
