"""Derive the catalogue's region tables and overlaps from the atlases' own images and tables.

    python scripts/derive_atlases.py ATLASES CONN_NAMES SERIES

docs/atlases.md says where the files in the folder ATLASES, and CONN's atlas.txt, come from. SERIES
holds ABIDE I's *_rois_ho.1D files. The tables of cc200 and ho stay as they are, because bundles
hold copies of them.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from scipy import sparse

from asdcli.atlases.catalogue import BUILT_IN, DATA, NAMES, SCHAEFER_SIZES, region_table
from asdcli.atlases.edges import to_edges
from asdcli.atlases.masks import (
    ORIGIN,
    SHAPE,
    Masks,
    geometry,
    labels_in,
    masks_of,
    points_in,
    shared_volume,
)
from asdcli.atlases.overlap import OVERLAPS, TARGETS
from asdcli.atlases.patterns import TYPICAL_HO, connectome, direct

COLUMNS = ["label", "name", "hemisphere", "x", "y", "z", "voxels", "yeo7", "mesulam"]
YEO = {
    "Vis": "visual",
    "SomMot": "somatomotor",
    "DorsAttn": "dorsal attention",
    "SalVentAttn": "ventral attention",
    "Limbic": "limbic",
    "Cont": "frontoparietal",
    "Default": "default",
}
SIDES = {
    "left": r"^(?:LH|L|Left)[-_]|(?:_L|-lh?| l|Left\))$",
    "right": r"^(?:RH|R|Right)[-_]|(?:_R|-rh| r|Right\))$",
}
# 4S has no image here. Each nucleus stands on the Tian or HCP regions that hold it, or lie nearest.
STAND_INS = {
    "Pu": "PUT",
    "Ca": "CAU-",
    "NAC": "NAc",
    "EXA": "mAMY",
    "GPe|VeP": "aGP",
    "GPi": "pGP",
    "SNc_PBP_VTA|RN|SNr|HTH|MN|STH": "DIENCEPHALON",
    "Pulvinar": "THA-DP",
    "Anterior": "THA-VAs",
    "Medio_Dorsal|HN": "THA-DAm",
    "Ventral_Latero_Dorsal": "THA-DAl",
    "Central_Lateral.*": "THA-VPm",
    "Ventral_Anterior": "THA-VAi",
    "Ventral_Latero_Ventral": "THA-VPl",
    "Hippocampus": "HIPPOCAMPUS",
    "Amygdala": "AMYGDALA",
}


@dataclass
class Source:
    table: pd.DataFrame
    masks: Masks


def from_image(path, table=None, labels=None):
    """`labels` are the table's rows in the image, where its own labels are not."""
    image = nibabel.load(path)
    table = pd.DataFrame({"label": labels_in(image)}) if table is None else table
    labels = list(table["label"] if labels is None else labels)
    points = points_in(image, labels)
    measured = geometry(points).assign(voxels=[len(each) for each in points])
    table = table.reset_index(drop=True).combine_first(measured)
    return Source(with_named_sides(table), masks_of(image, labels))


def with_named_sides(table):
    for side, pattern in SIDES.items() if "name" in table else ():
        table.loc[table["name"].str.contains(pattern), "hemisphere"] = side
    return table


def from_parts(table, parts, chosen):
    """Regions that are unions of others: `chosen` is regions by the rows of `parts`."""
    assert chosen.any(axis=1).all(), table[~chosen.any(axis=1)]
    masks = (sparse.csr_array(chosen.astype(np.int32)) @ parts.masks).sign()
    voxels = np.split(masks.indices, masks.indptr[1:-1])
    points = [np.column_stack(np.unravel_index(each, SHAPE)) + ORIGIN for each in voxels]
    table = table.reset_index(drop=True).combine_first(geometry(points))
    return Source(with_named_sides(table), masks)


def joined(*sources):
    table = pd.concat([each.table for each in sources], ignore_index=True)
    return Source(table, sparse.csr_array(sparse.vstack([each.masks for each in sources])))


def numbered(names):
    return pd.DataFrame({"label": range(1, len(names) + 1), "name": list(names)})


def xcpd(folder, name):
    (image,) = folder.glob(f"xcpd/*atlas-{name}_*.nii.gz")
    (table,) = folder.glob(f"xcpd/*atlas-{name}_*.tsv")
    renamed = {"index": "label", "cifti_label": "aliases"}
    return from_image(image, pd.read_csv(table, sep="\t").rename(columns=renamed))


def schaefer(folder, size):
    (table,) = folder.glob(f"schaefer/*desc-{size}Parcels*.tsv")
    (image,) = folder.glob(f"schaefer/*desc-{size}Parcels*.nii.gz")
    given = pd.read_csv(table, sep="\t")
    short = given["label_17network"].str.removeprefix("17Networks_")
    table = numbered(given["label"]).assign(
        yeo7=given["network_label"].map(YEO),
        label_17=given["index_17network"],
        aliases=given["label_7network"] + "|" + given["label_17network"] + "|" + short,
    )
    return from_image(image, table, given["index_17network"])


def with_tian(folder, cortex, scale):
    pattern = "schaefer_tian/*_{}Parcels_*_S{}_{}"
    (names,) = folder.glob(pattern.format(100, scale, "label.txt"))
    (image,) = folder.glob(pattern.format(len(cortex.table), scale, "*.nii.gz"))
    first = numbered(names.read_text().splitlines()[::2][:-100]).assign(yeo7="subcortical")
    rest = cortex.table[["label", "name", "yeo7", "label_17", "aliases"]].copy()
    rest[["label", "label_17"]] += len(first)
    return from_image(image, pd.concat([first.assign(label_17=first["label"]), rest]))


def four_s(folder, cortex, parts):
    given = pd.read_csv(folder / f"xcpd/atlas-4S{len(cortex.table) + 56}Parcels_dseg.tsv", sep="\t")
    table = numbered(given["label"])[len(cortex.table) :]
    is_cerebellar = table["name"].str.startswith("Cerebellar")
    names, sides = parts.table["name"], parts.table["hemisphere"]

    def stand_in(name):
        if name.startswith("Cerebellar"):
            return names.str.startswith("CEREBELLUM")
        start = next(part for nuclei, part in STAND_INS.items() if re.fullmatch(nuclei, name[3:]))
        return names.str.startswith(start) & (sides == ("left" if name[0] == "L" else "right"))

    table = table.assign(yeo7=np.where(is_cerebellar, "cerebellum", "subcortical"))
    rest = from_parts(
        table.assign(hemisphere="none"), parts, np.array([stand_in(n) for n in table["name"]])
    )
    return joined(Source(cortex.table.drop(columns="label_17"), cortex.masks), rest)


def conn(path, parts):
    def words(name):
        name = re.sub(r"formerly.*cortex|\(includes.*", "", name.lower())
        return re.sub("[^a-z0-9]", "", name)

    table = numbered(path.read_text().splitlines())
    names = parts.table["name"].str.replace("_[LR]$", "", regex=True).map(words)
    chosen, sides = [], []
    for name in table["name"]:
        side = next((side for side, rule in SIDES.items() if re.search(rule, name)), "none")
        full = re.sub(r"^[^(]*\(| (?:Left|Right)\)$|\)$| [lr]$", "", name)
        on_side = (parts.table["hemisphere"] == side) | (side == "none")
        chosen.append((names == words(full)) & on_side)
        sides.append(side)
    short = table["name"].str.replace(r" ?\(.*", "", regex=True)
    return from_parts(table.assign(hemisphere=sides, aliases=short), parts, np.array(chosen))


def rows(source, kept):
    return Source(source.table[kept], source.masks[np.flatnonzero(kept)])


def by_overlap(source, guide, column):
    """The value of the guide's column that each region overlaps most."""
    volumes = pd.DataFrame(shared_volume(guide.masks, source.masks))
    sums = volumes.groupby(guide.table[column].to_numpy()).sum()
    return sums.idxmax().where(sums.max() > 0, "none")


def sources(folder, conn_names):
    found = {name: from_image(folder / f"{name}.nii.gz", region_table(name)) for name in BUILT_IN}
    aal = pd.read_csv(folder / "aal_labels.csv", comment="#", names=["label", "name"])
    found["aal"] = from_image(folder / "aal.nii.gz", aal)
    found["aal"].table.loc[aal["name"].str.startswith("Vermis"), "hemisphere"] = "none"
    found["cc400"] = from_image(folder / "cc400.nii.gz")
    found["glasser"], found["gordon"] = xcpd(folder, "Glasser"), xcpd(folder, "Gordon")
    table = found["glasser"].table
    table["aliases"] += "|" + table["aliases"].str.removesuffix("_ROI")
    names = (folder / "brainnetome/BN_Atlas_246_LUT.txt").read_text().splitlines()[1:]
    table = numbered([line.split()[1] for line in names])
    found["brainnetome"] = from_image(folder / "brainnetome/BN_Atlas_246_2mm.nii.gz", table)
    hcp = xcpd(folder, "HCP")
    nuclei = joined(xcpd(folder, "Tian"), hcp)
    for size in SCHAEFER_SIZES:
        found[f"schaefer{size}"] = cortex = schaefer(folder, size)
        found[f"4s{size + 56}"] = four_s(folder, cortex, nuclei)
        for scale in (1, 2):
            found[f"schaefer{size}_tian{scale}"] = with_tian(folder, cortex, scale)

    cerebellum = rows(found["aal"], aal["label"] > 9000)
    stem = rows(hcp, hcp.table["name"] == "BRAIN_STEM")
    anatomy = joined(found["ho"], cerebellum, stem)
    found["conn"] = conn(conn_names, anatomy)
    anatomy.table["name"] = anatomy.table["name"].replace(
        {"^(?:Cerebelum|Vermis).*": "Cerebellum", "BRAIN_STEM": "Brain-Stem"}, regex=True
    )
    found["cc400"].table["name"] = by_overlap(found["cc400"], anatomy, "name").replace("none", None)

    is_cerebellum = hcp.table["name"].str.startswith("CEREBELLUM")
    hcp.table["yeo7"] = np.where(is_cerebellum, "cerebellum", "subcortical")
    networks = joined(found["schaefer400"], hcp)
    for name in set(NAMES) - set(BUILT_IN):
        table = found[name].table
        if "yeo7" not in table:
            guide = found["schaefer400"] if name in ("glasser", "gordon") else networks
            is_cerebellar = table["name"].str.match(r"Cereb|Ver(?:mis|\d)", na=False)
            table["yeo7"] = by_overlap(found[name], guide, "yeo7").mask(is_cerebellar, "cerebellum")
        classes = by_overlap(found[name], found["cc200"], "mesulam")
        table["mesulam"] = classes.where(table["yeo7"].isin(YEO.values()), "none")
    return found


def typical_ho(folder):
    each = [to_edges(direct(connectome(np.loadtxt(path)))) for path in folder.glob("*_rois_ho.1D")]
    return np.ma.masked_equal(each, 0).mean(axis=0).filled(0).astype(np.float16)


def main(folder, conn_names, series):
    np.save(TYPICAL_HO, typical_ho(Path(series)))
    found, overlaps = sources(Path(folder), Path(conn_names)), {}
    for name in NAMES:
        table = found[name].table
        if name not in BUILT_IN:
            extra = [column for column in ("label_17", "aliases") if column in table]
            table = table.reindex(columns=[*COLUMNS, *extra])
            table.to_csv(DATA / f"{name}.csv", index=False, float_format="%g")
        for target in TARGETS:
            volumes = shared_volume(found[name].masks, found[target].masks)
            overlaps[f"{name}.{target}"] = volumes.astype(np.uint32)
    np.savez_compressed(OVERLAPS, **overlaps)


if __name__ == "__main__":
    main(*sys.argv[1:])
