from pathlib import Path

import pytest

from asdcli.atlases.catalogue import DEFAULT_PAIR, NAMES
from asdcli.atlases.spellings import atlas_in, catalogue_name, order_in, without_atlas

SPELLED = {
    "seg-4S256Parcels": ("4s256", None),
    "atlas-Glasser": ("glasser", None),
    "seg-Gordon": ("gordon", None),
    "seg-Schaefer20187Networks100Parcels": ("schaefer100", 7),
    "seg-Schaefer201817Networks200Parcels": ("schaefer200", 17),
    "atlas-Schaefer2018_desc-100Parcels7Networks": ("schaefer100", 7),
    "atlas-Schaefer2018v0143_res-02_desc-400Parcels17Networks": ("schaefer400", 17),
    "atlas-Schaefer2018p200n17": ("schaefer200", 17),
    "atlas-Schaefer417": ("schaefer400", 17),
    "atlas-schaefer400": ("schaefer400", None),
    "schaefer100x7": ("schaefer100", 7),
    "Schaefer_200_17Networks": ("schaefer200", 17),
    "Schaefer2018_200Parcels_7Networks_order_Tian_Subcortex_S1": ("schaefer200_tian1", 7),
    "atlas-Schaefer400TianS2": ("schaefer400_tian2", None),
    "rois_aal": ("aal", None),
    "rois_cc400": ("cc400", None),
    "craddock-400": ("cc400", None),
    "craddock": ("cc200", None),
    "atlas-CC200": ("cc200", None),
    "atlas-HarvardOxford": ("ho", None),
    "BN_Atlas_246": ("brainnetome", None),
    "atlas-conn": ("conn", None),
}


@pytest.mark.parametrize("spelling", SPELLED)
def test_a_pipelines_spelling(spelling):
    name, order = SPELLED[spelling]
    for path in (f"sub-17_{spelling}_timeseries.tsv", f"{spelling}/s17.tsv", f"{spelling}_17.csv"):
        assert atlas_in(Path(path), DEFAULT_PAIR) == name
        assert order_in(path) == order
    assert catalogue_name(spelling) == (f"{name}_{order}" if order else name)
    assert without_atlas(f"{spelling}_s01", name) in ("s01", "seg-_s01", "atlas-_s01", "rois__s01")


@pytest.mark.parametrize("name", [*NAMES, "schaefer400_17", "schaefer100_tian2_7"])
def test_the_catalogues_own_names(name):
    assert catalogue_name(name.upper()) == name
    assert atlas_in(Path(f"s01_{name}.csv"), [name]) == name
    assert without_atlas(f"s01_{name}", name) == "s01"


@pytest.mark.parametrize(
    "name",
    [
        "4S356Parcels",
        "Schaefer20187Networks1000Parcels",
        "Schaefer2018_desc-300Parcels7Networks",
        "Schaefer2018Combined",
        "schaefer200_tian4",
        "HarvardOxfordcortmaxprobthr252mm",
        "AAL3",
        "Tian",
    ],
)
def test_an_atlas_outside_the_catalogue_keeps_its_spelling(name):
    assert atlas_in(Path(f"sub-01_seg-{name}_timeseries.tsv"), DEFAULT_PAIR) == name
    assert catalogue_name(name) is None


@pytest.mark.parametrize(
    ("path", "atlases", "expected"),
    [
        ("sub-01_seg-4S156Parcels.tsv", ["4S156Parcels"], "4S156Parcels"),
        ("sub-01_atlas-schaefer400.tsv", ["schaefer400_17"], "schaefer400_17"),
        ("s01_schaefer_400.tsv", ["schaefer"], "schaefer"),
        ("s01_my-aal.tsv", ["my_aal"], "my_aal"),
        ("s01_schaefer200_tian1.tsv", ["schaefer200"], "schaefer200_tian1"),
        ("gordon_ho.csv", DEFAULT_PAIR, "ho"),
        ("gordon_atlas-power.csv", DEFAULT_PAIR, "power"),
        ("x_rois_dosenbach160.1D", DEFAULT_PAIR, "dosenbach160"),
        ("conn/sub-HO_conn.csv", DEFAULT_PAIR, None),
    ],
)
def test_which_name_wins(path, atlases, expected):
    assert atlas_in(Path(path), atlases) == expected
