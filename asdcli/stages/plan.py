"""Check the parameters, and write what each later stage depends on."""

from collections.abc import Iterator
from pathlib import Path

from asdcli import params
from asdcli._util import download, fingerprint, layout
from asdcli.cohort import lockbox
from asdcli.errors import InputError
from asdcli.inputs.sources import abide1
from asdcli.project.planning import write_plans


def run() -> None:
    settings = params.load(layout.PARAMS)
    lockbox.keep_earlier_members()
    write_plans(settings, _outside_inputs(settings.data))


def _outside_inputs(data: params.Data) -> str:
    """What DVC can't watch: region tables, nilearn's folder, and folders behind links."""
    tables = []
    for name, table in data.atlases.items():
        if table and not Path(table).is_file():
            raise InputError(f"data.atlases.{name}: there is no region table at {table}")
        tables.append(table and Path(table).read_bytes().hex())
    files: list[Path] = []
    for source, path in ((data.source, data.path), (data.second.source, data.second.path)):
        if source == "abide1":
            files += [download.abide_folder() / abide1.TABLE, *abide1.folder(data.abide1).glob("*")]
        elif source == "folder":
            files += _behind_links(Path(path), set(), linked=False)
    stats = [(file.name, file.stat()) for file in sorted(files) if file.is_file()]
    return fingerprint.digest(tables, [(name, s.st_size, s.st_mtime_ns) for name, s in stats])


def _behind_links(folder: Path, seen: set[Path], linked: bool) -> Iterator[Path]:
    seen.add(folder.resolve())
    for path in folder.glob("*"):
        if not path.is_dir():
            yield from [path] * linked
        elif path.resolve() not in seen:
            yield from _behind_links(path, seen, linked or path.is_symlink())
