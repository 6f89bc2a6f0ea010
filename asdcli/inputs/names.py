"""What a file's name says: whether it is a scan, whose, in which atlas, and of which run."""

import os
import re
import unicodedata
from collections.abc import Container, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from asdcli.atlases.spellings import BIDS_SUBJECT, EDGE, atlas_in, without_atlas
from asdcli.cohort.ids import MARKER, id_key, occasion_in, person_in
from asdcli.inputs.formats import grid
from asdcli.inputs.matrices import kind_in_name

ANY_ATLAS = ""  # stands for the atlas of a file whose name doesn't say
ENTITY = re.compile(r"(?<![^\W_])([a-z]+)-([^_]+)", re.IGNORECASE)
VARIANT_KEYS = ("desc", "feature", "reg", "space", "res", "echo")
MEASURES = r"(?i)mean|pearson.*|correlation|\d+volumes"  # as a `desc`, these are no denoising
NOT_AN_ID = re.compile(
    EDGE.format(
        r"(?:space|desc|atlas|seg|feature|stat|meas|reg|res|den|echo)-[^\W_]+|rois?|roisignals|"
        r"roicorrelation|resultsroi|(?:3d)?roistats|fisherz|time-?series|series|relmat|matrix|atlas|func|"
        r"condition\d+"
    ),
    re.IGNORECASE,
)
COMPANION = re.compile(  # what pipelines write beside their series
    EDGE.format(
        "participants|phenotyp[a-z]*|subjects|ndar_subject\\d*|readme|license|citation|"
        "planted_edges|confounds|regressors|coverage|outliers|design|reho|f?alff|qc|events|"
        "regions|dseg|morph|centerofmass|orderkey|trinfo|headmotion|framewise|fd_(?:power|jenk|van)"
        r"[a-z]*|desc-voxel|stat-(?!mean|median|pearson|corr|partial|cov(?!er)|prec|tang)\w+?|"
        r"(?:motion|scans|sessions|mixing|xfm|quality|physio|censors?)\Z|"
        r"enorm|dfile|outcount|xmat|censor_.+_combined|\A(?:out|mean(?=\.errts))(?=\.)|"  # AFNI's
        # CONN's: its ROI files of single sessions are from before the denoising.
        r"\A(?:(?:data|cond|cov|rex|se|resultsdata)_subject\d+_(?:condition|session)\d{3}|"
        r"roi_subject\d+_session\d{3}|resultsroi_condition\d+|_list_[a-z]+|(?-i:rp))"
    ),
    re.IGNORECASE,
)
TASKS = re.compile(EDGE.format(r"n-?back|go-?no-?go|stroop|flanker|movie|tfmri"), re.IGNORECASE)
# From the most to the least wanted. Of a subject's files in one atlas, only the best kind is read.
SERIES, ONE_CONDITION, UNSAID, MATRIX, NOT_PEARSON = range(5)
KINDS = {
    SERIES: r"time-?series|roisignals|\.netts|roistats|_condition0+\.",
    ONE_CONDITION: r"^roi_subject\d+_condition0*[1-9]",
    MATRIX: r"relmat|conmat|roicorrelation|^resultsroi|[_-](matrix|correlations?)\.|\.pconn\.",
}
# Copies of a file that lies beside them: in another format, as Fisher's z, or of fewer volumes.
COPY = re.compile(
    r"\.p(tseries|conn)\.|^roi(signals|correlation).*\.txt|fisherz|desc-\d+volumes|"
    r"^roi_stats\.npz|^roi_(?!stats)\w+\.(csv|npz|txt)"  # early C-PAC's
)
NO_ONE = re.compile(  # a name that says what the file is, and leaves whose to its folder
    r"(?i)(rest(ing|_\d)?|state|rsf?mri|bold|denoised|signals?|netcorr|stats|[\W_])*"
)


class Traits(NamedTuple):
    """All that a path says but the subject, so that a study's thousands of files share a few."""

    atlas: str
    kind: int
    copies: int
    occasion: tuple[tuple[str, str], ...]  # session, task, run...: see `ids.OCCASION`
    variant: tuple[str, ...]  # the entities that tell one processing of a run from another
    folders: tuple[str, ...]  # without those named for the subject, the occasion or the atlas


class ScanFile(NamedTuple):
    folder: str
    name: str
    subject: str
    traits: Traits

    @property
    def path(self) -> Path:
        return Path(self.folder, self.name)

    def says(self, key: str) -> str:
        return dict(self.traits.occasion).get(key, "")


def describe(folder: str, within: str, name: str, atlases: tuple[str, ...]) -> ScanFile | None:
    """A file in `folder`, which is `within` the cohort's. None for a scan's companion."""
    label, _, rest = name.partition("_")
    if rest and label.startswith("sub-") and label[4:].isalnum() and not MARKER.search(label):
        traits = _traits(within.replace(label, "sub-0"), f"sub-0_{rest}", atlases)
        return traits and ScanFile(folder, name, label, traits)
    traits = _traits(within, name, atlases)
    return traits and ScanFile(folder, name, subject_in(Path(within, name), traits.atlas), traits)


def given(path: Path, within: str, atlases: Sequence[str]) -> ScanFile:
    """A file that the user names is taken for a scan, whatever its name."""
    folder = os.fspath(path.parent)
    if found := describe(folder, within, path.name, tuple(atlases)):
        return found
    atlas = atlas_in(Path(within, path.name), atlases) or ANY_ATLAS
    traits = Traits(atlas, NOT_PEARSON, 0, (), (), ())
    return ScanFile(folder, path.name, subject_in(Path(within, path.name), atlas), traits)


@lru_cache(maxsize=2**14)
def _traits(within: str, name: str, atlases: tuple[str, ...]) -> Traits | None:
    path, lower = Path(within, name), name.lower()
    stem = grid.stem(path)
    if COMPANION.search(stem):
        return None
    atlas = atlas_in(path, atlases) or ANY_ATLAS
    said = [kind for kind, pattern in KINDS.items() if re.search(pattern, lower)]
    kind = NOT_PEARSON if kind_in_name(path) else max(said, default=UNSAID)
    plain = without_atlas(stem, atlas)
    variant = [
        f"{key}-{value}"
        for key, value in ENTITY.findall(plain)
        if key.lower() in VARIANT_KEYS and not re.fullmatch(MEASURES, value)
    ]
    variant += re.findall(r"(?i)condition\d+", stem)
    folders = (_bare(BIDS_SUBJECT.sub("", part), atlas) for part in path.parent.parts)
    return Traits(
        atlas,
        kind,
        len(COPY.findall(lower)),
        tuple(sorted(_occasion(within, plain).items())),
        tuple(variant),
        tuple(filter(None, folders)),
    )


def _occasion(within: str, stem: str) -> dict[str, str]:
    occasion = {}
    if re.search(r"Results[\\/][^\\/]*ROISignals", within):  # DPARSF's
        occasion["ses"] = "".join(re.findall(r"\bS(\d+)_(?:Results|FunImg)", within)[:1]) or "1"
    if rest := re.search(r"\b(?:_scan_)?rest_(\d+)", within):  # early C-PAC's, and ABIDE's own
        occasion["run"] = rest[1]
    if task := TASKS.search(stem) or TASKS.search(within):
        occasion["task"] = task[1]
    return occasion | occasion_in(within) | occasion_in(stem)


def _bare(name: str, atlas: str) -> str:
    return without_atlas(NOT_AN_ID.sub("", MARKER.sub("", name)), atlas)


def subject_in(path: Path, atlas: str) -> str:
    """The person's id in a file's name or, where that has none, in its folder's."""
    stem = grid.stem(path)
    if path.suffix.lower() == ".netts":
        stem = re.sub(r"_\d{3}$", "", stem)  # AFNI numbers the networks
    if bids := BIDS_SUBJECT.search(stem):
        return without_atlas(MARKER.sub("", bids[0]), atlas) or bids[0]
    is_generic = atlas and not any(map(str.isdigit, _bare(stem, atlas)))
    if is_generic and (folders := BIDS_SUBJECT.findall(path.parent.as_posix())):
        return person_in(folders[-1])
    names = (_bare(part, atlas) for part in (stem, *reversed(path.parent.parts)))
    return next((name for name in names if not NO_ONE.fullmatch(name)), stem)


def has_number(name: str, atlases: Sequence[str]) -> bool:
    """Whether a file's name has a digit that is not its atlas's, its session's or its run's."""
    path = Path(name)
    return any(map(str.isdigit, _bare(grid.stem(path), atlas_in(path, atlases) or ANY_ATLAS)))


def key_within(name: str, keys: Container[str]) -> str | None:
    """The longest known id inside a name, as 50003 is inside Pitt_0050003.

    It must take in the name's longest number, so that UM_1_0050279 is never subject 1.
    """
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name))
    digits = [sum(map(str.isdigit, word)) for word in words]
    found = {
        key: end - start
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
        if max(digits[start:end]) == max(digits)
        and (key := id_key("_".join(words[start:end]))) in keys
    }
    longest = [key for key, length in found.items() if length == max(found.values())]
    return longest[0] if len(longest) == 1 else None
