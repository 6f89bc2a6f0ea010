"""Telling which atlas a file is in, and which region each column is."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import NAMES, built_in, region_table
from asdcli.errors import InputError
from asdcli.inputs.formats.base import Grid
from asdcli.inputs.series import detect_scan, identify, infer_atlas, read_scan, scan_in_grid
from tests.inputs.cohorts import signals

CC200, HO = DEFAULT = built_in("cc200"), built_in("ho")
SCHAEFER = built_in("schaefer200")
IN_17 = np.argsort(region_table("schaefer200")["label_17"].to_numpy())


def brain(atlas, seed=0, time_points=80):
    return signals(seed, atlas.size, time_points, atlas)


def saved(name, values, labels=None):
    if labels is not None:
        values = pd.DataFrame(values, columns=list(labels)).sample(frac=1, axis=1, random_state=0)
    pd.DataFrame(values).to_csv(name, sep="\t", index=False, header=labels is not None)
    return Path(name)


def assert_same(scan, values):
    np.testing.assert_allclose(scan.values, values, atol=1e-3)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("cc200", "cc400", "ho")])
def test_names_in_any_order_tell_the_atlas(name):
    atlas = built_in(name)
    values = signals(0, atlas.size, 20)
    path = saved("s.tsv", values, atlas.regions["name"])
    assert identify([path], DEFAULT) == [atlas]
    assert_same(read_scan(path, atlas), values)
    with pytest.raises(InputError, match=f"it is in {name}, but expected cc200"):
        detect_scan(path, DEFAULT)


@pytest.mark.parametrize("larger", ["schaefer200", "4s156", "schaefer100_tian1"])
def test_names_that_a_larger_atlas_shares_are_not_taken_for_its_regions(larger):
    path = saved("s.tsv", signals(0, 100), built_in("schaefer100").regions["name"])
    with pytest.raises(InputError, match=r"labels are those of schaefer100$"):
        read_scan(path, built_in(larger))


@pytest.mark.parametrize("form", ["Mean_{}", "aal.cluster{:03}", "{}"])
@pytest.mark.parametrize("first", [0, 1])
def test_columns_that_are_counted_may_come_in_any_order(form, first):
    values = signals(0, 116)
    path = saved("s.tsv", values, map(form.format, range(first, first + 116)))
    assert_same(read_scan(path, built_in("aal")), values)


def test_conn_keeps_atlases_beside_tissues_and_seeds():
    conn, values = built_in("conn"), signals(0, 337)
    labels = ["Grey Matter", "White Matter", "CSF", "networks.DefaultMode.MPFC", "networks.V.M"]
    labels += [f"atlas.{name}" for name in conn.regions["name"]]
    labels += [f"cc200.cluster{number:03}" for number in range(1, 201)]
    path = saved("s.tsv", values, labels)
    assert_same(read_scan(path, conn), values[:, 5:137])
    assert_same(read_scan(path, CC200), values[:, 137:])
    assert set(identify([path], [])) == {conn, CC200}
    with pytest.raises(InputError, match="wrong atlas"):
        read_scan(path, SCHAEFER)


@pytest.mark.parametrize(
    ("file", "stated", "has_labels"),
    [
        ("s_Schaefer2018_200Parcels_17Networks.tsv", "schaefer200", False),
        ("s_atlas-Schaefer217.tsv", "schaefer200_7", False),
        ("s.tsv", "schaefer200_17", False),
        ("s.tsv", "schaefer200_7", True),
    ],
)
def test_a_17_network_file_is_put_in_the_7_network_order(file, stated, has_labels):
    values = np.random.default_rng(0).normal(size=(40, 200))
    names = region_table("schaefer200")["aliases"].str.split("|").str[1][IN_17]
    path = saved(file, values[:, IN_17], names if has_labels else None)
    assert_same(read_scan(path, built_in(stated)), values - values.mean(axis=0))


@pytest.mark.parametrize("order", [np.arange(200), IN_17], ids=["7", "17"])
@pytest.mark.parametrize("labels", [None, range(1, 201)])
def test_connectivity_tells_an_unstated_order_or_nothing_does(order, labels):
    values = brain(SCHAEFER)
    assert_same(read_scan(saved("s.tsv", values[:, order], labels), SCHAEFER), values)
    with pytest.raises(InputError, match="Say schaefer200_7 or schaefer200_17"):
        read_scan(saved("s.tsv", values[:, np.random.default_rng(0).permutation(200)]), SCHAEFER)


def test_200_unnamed_columns_are_cc200_only_if_they_look_it():
    real = [saved(f"real{seed}.tsv", brain(CC200, seed)) for seed in range(2)]
    other = [saved(f"other{seed}.tsv", brain(SCHAEFER, seed)[:, IN_17]) for seed in range(2)]
    assert identify([*real, other[0]], DEFAULT) == [CC200]
    for candidates in (DEFAULT, [built_in(name) for name in NAMES]):
        with pytest.raises(InputError, match=r"(?s)Which atlas.*atlases: \{schaefer200_17: null\}"):
            identify([*other, real[0]], candidates)
    with pytest.raises(InputError, match=r"unlike cc200's.*Which atlas"):
        detect_scan(saved("s.tsv", brain(CC200)[:, ::-1]), DEFAULT)


def test_an_atlas_that_the_user_or_the_name_states_is_believed():
    values = brain(SCHAEFER)
    assert identify([saved("s.tsv", values)], [CC200]) == [CC200]
    assert detect_scan(saved("s_cc200.tsv", values), DEFAULT)[0] is CC200


def test_two_atlases_of_one_width_need_a_name():
    both = [Atlas.of(name, pd.DataFrame({"label": range(1, 31)})) for name in "ab"]
    with pytest.raises(InputError, match="fits a and b alike"):
        detect_scan(saved("s.tsv", signals(0, 30)), both)


@pytest.mark.parametrize(("name", "width"), [("aal", 90), ("dosenbach160", 161)])
def test_columns_that_the_catalogue_lacks_make_an_atlas_of_their_own(name, width):
    path = saved("s.tsv", values := signals(0, width))
    assert_same(read_scan(path, infer_atlas(name, path)), values)


def as_dparsf(ho):
    regions = HO.regions.assign(number=HO.regions["label"].astype(int)).query("number != 3455")
    cortex = regions.query("number > 100").assign(area=lambda t: t["number"] // 100)
    nuclei = ["Thalamus", "Caudate", "Putamen", "Pallidum", "Hippocampus", "Amygdala", "Accumbens"]
    deep = [place for name in nuclei for place in regions.index[regions["name"] == name]]
    stem = signals(9, 2, len(ho))
    return np.hstack([ho[:, cortex.sort_values(["area", "hemisphere"]).index], stem, ho[:, deep]])


@pytest.mark.parametrize("width", [428, 1568, 1833, 2287])
def test_dparsf_puts_several_atlases_in_one_file(width):
    aal, schaefer = built_in("aal"), built_in("schaefer400")
    blocks = {atlas: brain(atlas, 1, 40) for atlas in (aal, HO, CC200, schaefer)}
    parts = [blocks[aal], as_dparsf(blocks[HO]), blocks[CC200], signals(0, 1405, 40)]
    whole = np.hstack([*parts, blocks[schaefer], signals(0, 54, 40)])
    np.save(path := Path("ROISignals_s1.npy"), whole[:, :width])
    blocks[HO][:, HO.labels.index("3455")] = 0
    for atlas in [aal, HO, CC200, schaefer][: 4 if width > 1833 else 3]:
        assert_same(read_scan(path, atlas), blocks[atlas])
    assert identify([path], DEFAULT) == [CC200, HO]


def test_112_columns_are_dparsfs_harvard_oxford_if_they_look_it():
    values = brain(HO)
    values[:, HO.labels.index("3455")] = 0
    assert_same(read_scan(saved("s.tsv", as_dparsf(values)), HO), values)
    with pytest.raises(InputError, match="wrong atlas"):
        read_scan(saved("s.tsv", signals(0, 112)), HO)


@pytest.mark.parametrize("missing", [0, 13, 40, 82, 108])
def test_110_columns_are_never_left_shifted(shared, missing):
    values = np.loadtxt(shared / "samples/NYU_0050952_rois_ho.1D")
    values -= values.mean(axis=0)
    path = saved("s_ho.tsv", np.delete(values, missing, axis=1))
    values[:, missing] = 0
    try:
        assert_same(read_scan(path, HO), values)
    except InputError as error:
        assert HO.labels[missing] != "3455" and f"({HO.labels[missing]})" in str(error)


def test_a_turned_grid_keeps_its_repetition_time():
    assert scan_in_grid(Grid(signals(0).T, tr=0.8), [HO])[1].trs == (0.8,)
