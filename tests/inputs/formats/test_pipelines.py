"""Files laid out as each tool's own source writes them."""

from functools import partial
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pandas as pd
import pytest
from nibabel import cifti2
from scipy.io import savemat

from asdcli.atlases.catalogue import built_in
from asdcli.errors import InputError
from asdcli.inputs.companions import Run
from asdcli.inputs.formats import grid
from asdcli.inputs.formats.grid import read_grid
from asdcli.inputs.runs import read_runs
from asdcli.inputs.series import infer_atlas, read_scan
from tests.inputs.cohorts import signals

SERIES = signals(0, 12, 30)
LABELS = [str(10 * number + number % 3) for number in range(1, 13)]


def cell(*items):
    cells = np.empty((1, len(items)), object)
    for place, item in enumerate(items):
        cells[0, place] = item
    return cells


def save_hdf5(path, variables):
    """MATLAB's -v7.3: columns first, text as 16-bit codes, and cells as references."""

    def store(group, name, value):
        kind = "char" if isinstance(value, str) else "double"
        value = np.atleast_2d(np.array(list(map(ord, value)), "u2") if kind == "char" else value)
        if value.dtype == object:
            refs = file.require_group("#refs#")
            items = [store(refs, f"{name}.{at}", item).ref for at, item in enumerate(value.flat)]
            kind, value = "cell", np.array([items], h5py.ref_dtype)
        dataset = group.create_dataset(name, data=value.T, compression="gzip")
        dataset.attrs["MATLAB_class"] = np.bytes_(kind)
        return dataset

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            store(file, name, value)
    with Path(path).open("r+b") as header:
        header.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_zipped(path, variables):
    savemat(path, variables, do_compression=True)


def conn_file(series=SERIES, **more):
    noise = signals(1, 16, len(series))
    entries = {"Grey Matter": noise[:, :1], "White Matter": noise, "CSF": noise}
    entries["networks.DefaultMode.MPFC (1,55,-3)"] = noise[:, 1:2]
    entries |= {f"own.cluster{int(n):03}": series[:, [at]] for at, n in enumerate(LABELS)}
    entries |= {"realignment": noise[:, :6], "scrubbing": noise[:, :1], "pulse": noise[:, :1]}
    entries["Effect of rest"] = noise[:, :1]
    return {"data": cell(*entries.values()), "names": cell(*entries)} | more


def roistats(corner="File\tSub-brick", start="r+tlrc\t{}[?]", stats=("Mean",)):
    header = "".join(f"\t{stat}_{label}  " for label in LABELS for stat in stats)
    rows = [
        start.format(time)
        + "".join(f"\t{value if 'Mean' in stat else 8:f}" for value in row for stat in stats)
        for time, row in enumerate(SERIES)
    ]
    return "\n".join([corner + header, *rows, ""])


def save_cifti(path, values, down=None):
    models = [cifti2.BrainModelAxis.from_surface([n], 12, "cortex_left") for n in range(12)]
    parcels = cifti2.ParcelsAxis.from_brain_models(list(zip(LABELS, models, strict=True)))
    nibabel.save(cifti2.Cifti2Image(values, (down or parcels, parcels)), path)


ONE_D = roistats("#File\tSub-brick\n\t\t#", "#/a/r.nii\t{}[?]\n\t\t")
NUMBERS = np.array(LABELS, float)
LABELLED = {
    "conn.mat": lambda p: save_zipped(p, conn_file()),
    "conn73.mat": lambda p: save_hdf5(p, conn_file()),
    "named.mat": lambda p: savemat(p, {"x": SERIES, "labels": cell(*LABELS)}),
    "named73.mat": lambda p: save_hdf5(p, {"x": SERIES, "labels": NUMBERS}),
    "named.npz": lambda p: np.savez(p, time_series=SERIES, xyz=SERIES[:, :3], labels=LABELS),
    "s.ptseries.nii": lambda p: save_cifti(p, SERIES, cifti2.SeriesAxis(0, 0.8, 30)),
    "s_000.netts": lambda p: np.savetxt(p, np.c_[NUMBERS, SERIES.T], ["%d"] + ["%.6e"] * 30, "\t"),
    "roistats.txt": lambda p: p.write_text(roistats()),
    "nzmean.txt": lambda p: p.write_text(roistats(stats=("Mean", "NZMean", "NZcount"))),
    "nzmean_only.txt": lambda p: p.write_text(roistats(stats=("NZMean",))),
    "nobriklab.txt": lambda p: p.write_text(roistats(start="r+tlrc\t{}")),
    "resaved.csv": lambda p: p.write_text(roistats().replace("\t", ",")),
    "1Dformat.1D": lambda p: p.write_text(ONE_D),
    "1DRformat.1D": lambda p: p.write_text(roistats("name\t\t", "r_{}[?]\t\t")),
    "cpac.csv": lambda p: p.write_text(
        roistats("#", "").replace("\n\t", "\n").replace("\t", ",").replace("#,", "#")
    ),
}
BARE = {
    "dparsf.txt": lambda p: np.savetxt(p, SERIES, "%24.16e", "\t", "\t\r\n"),
    "dparsf73.mat": lambda p: save_hdf5(p, {"ROISignals": SERIES, "other": np.eye(3)}),
    "version4.mat": lambda p: savemat(p, {"x": SERIES}, format="4"),
    "cpac.npz": lambda p: np.savez_compressed(p, SERIES, note=np.array({"a": 1})),
    "s_000.netts": lambda p: np.savetxt(p, SERIES.T, "%.6e", "\t"),
    "quiet.1D": lambda p: p.write_text(roistats(start="").split("\n", 1)[1]),
}


@pytest.mark.parametrize(
    ("name", "labels"), [*((name, LABELS) for name in LABELLED), *((name, None) for name in BARE)]
)
def test_each_tools_file_gives_the_series(name, labels):
    (LABELLED if labels else BARE)[name](Path(name))
    found = read_grid(Path(name))
    np.testing.assert_allclose(found.values[:, :12], SERIES, atol=1e-4)
    assert found.columns == labels and found.values.shape[1] == 12 + found.ends_blank


@pytest.mark.parametrize("name", [name for name in LABELLED if name.endswith(("t", "z", "i"))])
def test_a_file_cut_anywhere_is_refused(name):
    path = Path(name)
    LABELLED[name](path)
    whole = path.read_bytes()
    for length in (20, 200, len(whole) // 2, len(whole) - 4):
        path.write_bytes(whole[:length])
        try:
            found = read_grid(path)
        except InputError:
            continue
        assert name.endswith(".txt") and len(found.values) < 2


@pytest.mark.parametrize("style", ["%.6f", "%.4e", "%.12g"])
def test_a_file_cut_inside_its_last_number_is_refused(style):
    content = pd.DataFrame(SERIES).to_csv(index=False, float_format=style).rstrip()
    Path("s.csv").write_text(content)
    assert read_grid(Path("s.csv")).values.shape == SERIES.shape
    Path("s.csv").write_text(content[: content.rindex(".") + 2])
    with pytest.raises(InputError, match="cut short: line 31"):
        read_grid(Path("s.csv"))


@pytest.mark.parametrize("missing", ["", "n/a"])
def test_censored_volumes_keep_their_place_in_time(missing):
    table = pd.DataFrame(SERIES[:, :5].copy(), columns=LABELS[:5])
    table.iloc[[0, 1, 2, 3, 7, 8, 20] if missing else [7, 8, 20]] = np.nan
    table.to_csv("s.csv", index=False, na_rep=missing)
    np.testing.assert_allclose(read_grid(Path("s.csv")).values, table)


def test_only_afnis_own_tables_lose_columns_or_lines():
    table = pd.DataFrame(SERIES[:, :3], columns=["Mean_CSF", "trans_x", "Mean_WM"])
    table.to_csv("s.csv", index=False, quoting=1)
    assert read_grid(Path("s.csv")).columns == list(table)
    LABELLED["cpac.csv"](path := Path("cpac.csv"))
    path.write_text(path.read_text().replace(f"{SERIES[4, 0]:f}", "#DIV/0!"))
    with pytest.raises(InputError, match="line 6, column 1"):
        read_grid(path)


def test_a_stated_repetition_time():
    LABELLED["s.ptseries.nii"]("s.ptseries.nii")
    np.savez("s.npz", x=SERIES, t_r=0.8)
    savemat("s.mat", {"x": SERIES, "TR": 0.8})
    savemat("ms.mat", {"x": SERIES, "TR": 800})
    found = [read_grid(Path(n)).tr for n in ("s.ptseries.nii", "s.npz", "s.mat", "ms.mat")]
    np.testing.assert_equal(found, [0.8, 0.8, 0.8, np.nan])


@pytest.mark.parametrize("save", [savemat, save_hdf5])
def test_conn_keeps_the_resting_volumes_and_weighs_sessions_by_length(save):
    sessions = np.repeat([1.0, 2, 3], [8, 12, 10])[:, None]
    weights = cell(cell(1.0 * (sessions == 3)), cell(1.0 * (sessions < 3)))
    more = {"conditionsnames": cell("nback", "Rest"), "conditionsweights": weights}
    save("all.mat", conn_file(SERIES * sessions**3, data_sessions=sessions, **more))
    found = read_grid(Path("all.mat")).values
    expected = 0.4 * np.corrcoef(SERIES[:8].T) + 0.6 * np.corrcoef(SERIES[8:20].T)
    assert np.isnan(found[20:]).all()
    np.testing.assert_allclose(np.corrcoef(found[:20].T), expected)
    save("one.mat", conn_file(conditionweights=weights[0, 0]))
    np.testing.assert_equal(
        read_grid(Path("one.mat")).values, np.where(sessions == 3, SERIES, np.nan)
    )


def test_conns_sessions_are_runs_that_are_filtered_apart():
    sessions = np.repeat([1.0, 2], [12, 18])[:, None]
    savemat("all.mat", conn_file(data_sessions=sessions))
    atlas = infer_atlas("own", Path("all.mat"))
    reading = read_runs([Run(Path("all.mat"))], partial(read_scan, atlas=atlas), 2.0)
    assert [len(part.values) for part in reading.parts] == [12, 18]
    lengths = reading.scan.filtered(lambda series, tr: 0 * series + len(series) * tr, 2.0)
    assert list(lengths.values[:, 0]) == [24] * 12 + [36] * 18


@pytest.mark.parametrize("wanted", [["conn"], ["conn", "cc200"]])
def test_conns_atlases_are_found_among_its_entries(wanted):
    names = {
        "conn": [f"atlas.{name}" for name in built_in("conn").regions["name"]],
        "cc200": [f"cc200.cluster{number:03}" for number in range(1, 201)],
    }
    series = {atlas: signals(0, len(names[atlas])) for atlas in wanted}
    data = cell(np.ones((60, 1)), *np.hstack(list(series.values())).T[:, :, None])
    titles = cell("networks.Visual.Medial (2,-79,12)", *(n for a in wanted for n in names[a]))
    savemat("s.mat", {"data": data, "names": titles})
    for atlas, expected in series.items():
        found = read_scan(Path("s.mat"), built_in(atlas))
        np.testing.assert_allclose(found.values, expected, atol=1e-4)


def test_matrices_of_cifti_and_conn():
    expected = np.corrcoef(SERIES.T)
    save_cifti("s.pconn.nii", expected)
    names = [f"own.cluster{label}" for label in LABELS]
    fisher_z = np.c_[np.arctanh(np.where(np.eye(12), np.nan, expected)), np.ones(12)]
    savemat("z.mat", {"Z": fisher_z, "names": cell(*names), "names2": cell(*names, "Grey Matter")})
    for found in map(read_grid, (Path("s.pconn.nii"), Path("z.mat"))):
        np.testing.assert_allclose(found.values, expected)
        assert found.columns == LABELS


def test_what_cannot_be_told_apart_is_refused():
    np.savez("two.npz", a=SERIES, b=SERIES)
    Path("two.txt").write_text(roistats(start="run{}\t0[?]"))
    for name, cause in {"two.npz": "holds 'a', 'b'", "two.txt": "joins 30 images"}.items():
        with pytest.raises(InputError, match=cause):
            read_grid(Path(name))


def test_packed_files_past_the_limit_are_not_unpacked(monkeypatch):
    monkeypatch.setattr("asdcli.inputs.formats.text.MAX_FILE_BYTES", 2**20)
    large = np.zeros((500_000, 1))
    np.savez_compressed("s.npz", large.reshape(-1, 100))
    save_zipped("s.mat", {"data": cell(large), "names": cell("a.b")})
    save_hdf5("s73.mat", {"data": cell(large), "names": cell("a.b")})
    monkeypatch.setattr("numpy.lib.format.read_array", None)
    for name in ("s.npz", "s.mat", "s73.mat"):
        with pytest.raises(InputError, match="limit"):
            read_grid(Path(name))


def test_stems_lose_double_endings_too():
    names = ("a.b.ptseries.nii", "a.b.1D", "a.b.PCONN.nii", "a.b.json")
    assert {grid.stem(Path(name)) for name in names} == {"a.b"}


def test_published_samples(shared):
    with pytest.raises(InputError, match="no scan"):
        read_grid(next((shared / "samples/cifti").glob("*.nii")))
    paths = list((shared / "samples/giga_connectome").rglob("*.tsv"))
    assert len(paths) == 4
    for path in paths:
        np.testing.assert_equal(read_grid(path).values, np.loadtxt(path, skiprows=1))
