"""`python -m asdcli.shipped`, in a checkout: rebuild the model, its card and the example."""

import contextlib
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from asdcli._util.files import replacing, write_csv, write_json
from asdcli.bundle.save import save
from asdcli.errors import InputError, reported
from asdcli.predict.choice import SHIPPED
from asdcli.shipped.build import ABIDE, build
from asdcli.shipped.card import MEASUREMENTS, card

CHECKOUT = Path(__file__).parents[2]


def main() -> None:
    if not (CHECKOUT / "pyproject.toml").is_file():
        raise InputError("the shipped model is rebuilt in a checkout of asdcli, not in a wheel")
    # One thread, so that the weights don't depend on the number of cores.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), threadpool_limits(1):
        bundle, measurements, scan = build(ABIDE)
    save(bundle, SHIPPED)
    write_json(SHIPPED / MEASUREMENTS, measurements)
    write_csv(CHECKOUT / "subject.csv", scan)
    with replacing(CHECKOUT / "docs/model-card.md") as partial:
        partial.write_text(card(SHIPPED), encoding="utf-8")


if __name__ == "__main__":
    with reported():
        main()
