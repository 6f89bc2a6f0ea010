"""Fetching ABIDE's files into nilearn's data folder. Only a file that reads well is kept."""

import os
from collections.abc import Callable
from pathlib import Path

from asdcli.errors import InputError

URL = "https://s3.amazonaws.com/fcp-indi/data/Projects/ABIDE_Initiative"
ATTEMPTS = 3  # each resumes where the last was cut
TIMEOUT = (10, 60)  # seconds to connect, and of silence


class Unreachable(InputError):
    """The server can't be reached at all, so no other file is worth trying."""


class NotPublished(InputError):
    """The server has no such file."""


def abide_folder() -> Path:
    """nilearn's rule, without the second that importing it takes: the first that exists, if any."""
    variables = (os.environ.get(name, "") for name in ("NILEARN_SHARED_DATA", "NILEARN_DATA"))
    shared, own = ([Path(p) for p in paths.split(os.pathsep) if p] for paths in variables)
    own = own or [Path("~/nilearn_data")]
    folders = [root.expanduser() / "ABIDE_pcp" for root in (*shared, *own)]
    return next((folder for folder in folders if folder.is_dir()), folders[len(shared)])


def fetch(address: str, target: Path, verify: Callable[[Path], object]) -> None:
    """Download `address`, relative to URL. `verify` raises InputError for a junk reply.

    nilearn's `fetch_abide_pcp` keeps junk replies, stops at the first missing file and loads every
    series into memory.
    """
    import requests

    url = f"{URL}/{address}"
    arrived = target.parent / ".downloading" / target.name
    arrived.parent.mkdir(parents=True, exist_ok=True)
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            _resume(url, arrived)
            break
        except requests.HTTPError as error:
            status = getattr(error.response, "status_code", 500)
            if status < 500 or not attempts_left:
                kind = NotPublished if status == requests.codes.not_found else InputError
                raise kind(f"{url}: the server answered {status}") from None
        except (requests.ConnectionError, requests.Timeout) as error:
            if not attempts_left:
                raise Unreachable(
                    f"can't reach {url} ({type(error).__name__}). Check the network and run again, "
                    f"or copy the files to {target.parent}"
                ) from None
        except requests.RequestException:
            if not attempts_left:
                raise InputError(f"{url}: the download was cut short") from None
    try:
        verify(arrived)
    except InputError as error:
        arrived.unlink()
        cause = str(error).removeprefix(f"{arrived}: ")
        raise InputError(f"{url}: the reply was discarded, because {cause}") from None
    arrived.replace(target)


def _resume(url: str, partial: Path) -> None:
    import requests

    held = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as reply:
        if held and reply.status_code == requests.codes.range_not_satisfiable:
            partial.unlink()
            return _resume(url, partial)
        reply.raise_for_status()
        with partial.open("ab" if reply.status_code == requests.codes.partial else "wb") as file:
            file.writelines(reply.iter_content(2**13))
