"""Which of a subject's files are read: one for each resting run, in the chosen denoising."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from asdcli.atlases.spellings import catalogue_name
from asdcli.cohort.ids import id_key
from asdcli.errors import InputError
from asdcli.inputs.names import ScanFile
from asdcli.params import Data, checked

REST = re.compile(r"^(?i:rs|(?:eyes?(?:open|closed)?|e[oc]|pre|post|mb|\d*)rest|fixation)|Rest")
DENOISING = ("desc", "feature", "reg")
SETTINGS = {"ses": "session", "run": "run"}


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


def choose(files: Sequence[ScanFile], data: Data) -> list[ScanFile]:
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
    best = min(file.traits.kind for file in files)
    files = _without_concatenations([file for file in files if file.traits.kind == best])
    for key, setting in SETTINGS.items():
        if (value := getattr(data, setting)) is not None:
            # A lone session or run is often left unnumbered.
            own = [file for file in files if id_key(file.says(key) or "1") == _label(key, value)]
            files = _required(own, f"other {setting}", f"it has no {setting} {value}")
    by_run = defaultdict(list)
    for file in files:
        by_run[file.traits.occasion].append(file)
    return [_only(versions) for versions in by_run.values()]


def require_one_denoising(files: Iterable[ScanFile]) -> None:
    """A cohort in which people were denoised differently would teach a model that difference."""
    variants = {file.traits.variant for file in files}
    options = {tuple(t for t in variant if t.startswith(DENOISING)) for variant in variants}
    if len(options) > 1:
        raise _several(options)


def _required(files: list[ScanFile], reason: str, detail: str) -> list[ScanFile]:
    if not files:
        raise NoRun(reason, detail)
    return files


def _label(key: str, value: str) -> str:
    return id_key(value.casefold().removeprefix(f"{key}-"))


def _is_wanted_task(task: str, wanted: str | None) -> bool:
    if wanted is None or _label("task", wanted) == "rest":
        return not task or bool(REST.search(task))
    return id_key(task) == _label("task", wanted)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,+]+", text.casefold())


def _tags(file: ScanFile) -> set[str]:
    """What `data.variant` may say of a file: an entity, its value alone, or a folder's name."""
    values = [tag.partition("-")[2] for tag in file.traits.variant]
    return set(_words(" ".join([*file.traits.variant, *values, *file.traits.folders])))


def _without_concatenations(files: list[ScanFile]) -> list[ScanFile]:
    """XCP-D also saves a task's runs end to end, under their name less the run and direction."""
    wholes = {
        whole
        for occasion in {file.traits.occasion for file in files}
        for keys in (("run",), ("run", "dir"), ("run", "dir", "acq"))
        if (whole := tuple(part for part in occasion if part[0] not in keys)) != occasion
    }
    return [file for file in files if not (file.says("task") and file.traits.occasion in wholes)]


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
