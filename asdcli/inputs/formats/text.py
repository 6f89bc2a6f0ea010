"""What every reader shares: the limits on input, and text as people save it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from asdcli.errors import InputError

MAX_FILE_BYTES = 200 * 2**20
MAX_REGIONS = 2_000
MAX_TIME_POINTS = 20_000
MIN_TIME_POINTS = 10

SEPARATORS = ("\t", ";", "|", ",")
MISSING = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", ".", "?"))
ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]

Line = tuple[int, str]  # its number in the file, and its text


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before any fault found in it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError("it is a folder, not a file" if path.is_dir() else "no such file")
    check_size(path.stat().st_size)


def check_size(size: int) -> None:
    if size == 0:
        raise InputError("the file is empty")
    if size > MAX_FILE_BYTES:
        raise InputError(f"it holds {size >> 20:,} MB, and the limit is {MAX_FILE_BYTES >> 20} MB")


def check_shape(rows: int, columns: int) -> None:
    """Either side may be time. One more of each leaves room for a header and an index."""
    if max(rows, columns) > MAX_TIME_POINTS + 1 or min(rows, columns) > MAX_REGIONS + 1:
        raise InputError(
            f"it has {rows:,} rows by {columns:,} columns; the limits are {MAX_TIME_POINTS:,} time "
            f"points and {MAX_REGIONS:,} regions"
        )


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """The libraries that read binary formats have no one exception for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"it is not a whole {kind} ({error})") from None


def read_text(path: Path) -> str:
    content = path.read_bytes()
    if content.isascii() and b"\0" not in content:  # most series, and detection is slow
        text = content.decode()
    else:
        decoded = from_bytes(content, steps=1, threshold=9, cp_isolation=ENCODINGS).best()
        text = "\0" if decoded is None else str(decoded)
    if "\0" in text:
        raise InputError("it is not a text file")
    if text[:200].lstrip().lower().startswith(("<!doctype", "<html", "<?xml", "<head", "<body")):
        raise InputError("it is a web page, as a failed download leaves; fetch the file again")
    return text


def plain_number(cell: str) -> str:
    """Respell a number for `float`: decimal commas, typeset minus signs, Excel's apostrophe."""
    return cell.replace(",", ".").replace("−", "-").lstrip("'")


def quoted(cell: object) -> str:
    """A user's text for a message: short, and with control characters escaped."""
    text = str(cell)
    return repr(text if len(text) <= 40 else text[:37] + "...")
