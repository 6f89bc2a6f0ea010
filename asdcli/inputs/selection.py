"""Which of a subject's files are read: one for each resting run, in the chosen denoising."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from asdcli.atlases.spellings import catalogue_name
from asdcli.cohort.ids import id_key, label_key
from asdcli.errors import InputError
from asdcli.inputs.names import MATRIX, ScanFile
from asdcli.params import Data, checked

REST = re.compile(
    r"^(?i:rs(f?mri|fc|bold|e[oc]|\d|$)|eyes?(open|closed)|fixation|"
    r"(eyes?|e[oc]|pre|post|mb|\d*)rest(?!r))|Rest(?!r)"
)
# An entity, or the folder in which DPARSF, ABIDE or early C-PAC keeps one denoising.
DENOISING = re.compile(
    r"^(?:desc(?!-preproc$)|feature|reg)-.+|FunImg\w*|^(?:no)?filt_(?:no)?global$|.*selector_.+"
)
XCPD, EARLY_XCPD = re.compile("_stat-"), re.compile(r"_space-[^_]+_atlas-")


class NoRun(InputError):
    """A subject has files, and none of them is of the wanted task, session, run or variant."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class SeveralVariants(InputError):
    """Only `data.variant` can say which files are meant."""


def picks(atlas: str | None, **others: str | None) -> dict[str, Any]:
    """The settings under `data` that a command's options stand for."""
    settings: dict[str, Any] = {name: value for name, value in others.items() if value is not None}
    if atlas is not None:
        name, _, image = (part.strip() for part in atlas.partition("="))
        settings["atlases"] = {name if image else catalogue_name(name) or name: image or None}
    checked(Data, settings, "data")
    return settings


def one_per_run(files: Sequence[ScanFile], data: Data) -> list[ScanFile]:
    """From one subject's files in one atlas."""
    if data.variant:
        wanted = set(_words(data.variant))
        own = [file for file in files if wanted <= _tags(file)]
        files = _required(own, "other variant", f"it has no {data.variant} file")
    tasks = ", ".join(sorted({file.says("task") for file in files}))
    files = _required(
        [file for file in files if _is_wanted_task(file.says("task"), data.task)],
        "other task",
        f"its task is {tasks}, not {data.task or 'rest'}; data.task or --task picks another",
    )
    _require_one_person(files)
    files = _numbered(files, "ses", data.session, "session")
    best = min(file.traits.kind for file in files)
    files = _without_concatenations([file for file in files if file.traits.kind == best])
    files = _numbered(files, "run", data.run, "run")
    by_run = defaultdict(list)
    for file in files:
        by_run[file.traits.occasion].append(file)
    return [_only(versions) for versions in by_run.values()]


def passed_over(files: Sequence[ScanFile], used: Sequence[ScanFile], data: Data) -> Counter[str]:
    """How many runs `one_per_run` left unread, of each sort that a user might expect to be read."""
    tasks = {file.says("task") for file in used}
    of_other_tasks = {file.traits.occasion for file in files if file.says("task") not in tasks}
    counts = Counter({"of other tasks": len(of_other_tasks)})
    if used[0].traits.kind < MATRIX:
        with_series = {file.traits.occasion for file in files if file.traits.kind < MATRIX}
        lone = [
            f for f in files if f.traits.kind == MATRIX and f.traits.occasion not in with_series
        ]
        with suppress(InputError):  # then they wouldn't have been read as series either
            counts["with a matrix and no series"] = len(one_per_run(lone, data))
    return +counts


def require_one_denoising(files: Iterable[ScanFile]) -> None:
    """A cohort in which people were denoised differently would teach a model that difference."""
    places = {(*file.traits.variant, *file.traits.folders) for file in files}
    options = {
        tuple(found for tag in place for found in DENOISING.findall(tag)) for place in places
    }
    if len(options) > 1:
        raise _several(options)


def _require_one_person(files: Sequence[ScanFile]) -> None:
    """ASD_01 and TD_01 both fit a row named 01, and are not one person's two runs."""
    names = {id_key(file.subject).partition("_")[0]: file.subject for file in files}
    if len(numbered := sorted(name for name in names.values() if re.search(r"\d", name))) > 1:
        raise InputError(
            f"files of different ids fit one row ({', '.join(numbered[:4])}); write the ids in "
            "the table as the files have them"
        )


def _required(files: list[ScanFile], reason: str, detail: str) -> list[ScanFile]:
    if not files:
        raise NoRun(reason, detail)
    return files


def _numbered(files: list[ScanFile], key: str, value: str | None, word: str) -> list[ScanFile]:
    if value is None:
        return files
    # A lone session or run is often left unnumbered.
    own = [file for file in files if label_key(file.says(key) or "1") == label_key(value)]
    return _required(own, f"other {word}", f"it has no {word} {value}")


def _is_wanted_task(task: str, wanted: str | None) -> bool:
    key = id_key(wanted or "rest").removeprefix("task_")
    return (not task or bool(REST.search(task))) if key == "rest" else id_key(task) == key


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,+]+", text.casefold())


def _tags(file: ScanFile) -> set[str]:
    """What `data.variant` may say of a file: an entity, its value alone, or a folder's name."""
    values = [tag.partition("-")[2] for tag in file.traits.variant]
    return set(_words(" ".join([*file.traits.variant, *values, *file.traits.folders])))


def _without_concatenations(files: list[ScanFile]) -> list[ScanFile]:
    """XCP-D also saves a task's runs end to end, under their name less the run and direction."""
    parts: dict[object, set[object]] = defaultdict(set)
    for occasion in {file.traits.occasion for file in files}:
        for keys in (("run",), ("run", "dir"), ("run", "dir", "acq")):
            if (whole := tuple(part for part in occasion if part[0] not in keys)) != occasion:
                parts[whole].add(occasion)

    def is_whole(file: ScanFile) -> bool:
        # Elsewhere, such a name is a run of its own.
        count = len(parts[file.traits.occasion])
        return bool(
            (count and XCPD.search(file.name)) or (count > 1 and EARLY_XCPD.search(file.name))
        )

    return [file for file in files if not (file.says("task") and is_whole(file))]


def _only(versions: list[ScanFile]) -> ScanFile:
    """Of the files that hold one run."""
    places = [(*file.traits.variant, *file.traits.folders) for file in versions]
    if len(set(places)) > 1:
        common = set.intersection(*map(set, places))
        raise _several({tuple(tag for tag in place if tag not in common) for place in places})
    fewest = min(file.traits.copies for file in versions)
    first, *others = (file for file in versions if file.traits.copies == fewest)
    if others:
        names = ", ".join(file.name for file in (first, *others[:3]))
        raise InputError(
            f"{len(others) + 1} files are one subject's in one atlas ({names}); keep one or, if "
            "they are different runs, put run-1, run-2 and so on in their names"
        )
    return first


def _several(options: set[tuple[str, ...]]) -> SeveralVariants:
    names = sorted(" ".join(option) for option in options if option)
    unnamed = ", and files that name none" * (() in options)
    return SeveralVariants(
        f"the scans come in several variants: {', '.join(names)}{unnamed}. Pick one with "
        f"--variant, or with this line under `data` in params.yaml:\n"
        f"  variant: {json.dumps(names[0], ensure_ascii=False)}"
    )
