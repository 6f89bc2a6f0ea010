"""`python -m asdcli.shipped`, in a checkout: rebuild the model, its card and the example."""

from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from asdcli._util import layout
from asdcli._util.files import replacing, write_csv, write_json
from asdcli.bundle.save import save
from asdcli.errors import InputError, reported
from asdcli.predict.choice import SHIPPED
from asdcli.shipped.build import build
from asdcli.shipped.card import MEASUREMENTS, card
from asdcli.shipped.parts import abide

CHECKOUT = Path(__file__).parents[2]
WORK = CHECKOUT / layout.STUDIES / "shipped"  # an interrupted build goes on from what is here
DESCRIPTION = "ABIDE I (C-PAC and fMRIPrep)"


def main() -> None:
    if not (CHECKOUT / "pyproject.toml").is_file():
        raise InputError("the shipped model is rebuilt in a checkout of asdcli, not in a wheel")
    # One thread, so that the weights don't depend on the number of cores.
    with threadpool_limits(1):
        bundle, measurements, scan = build(WORK, *abide())
    bundle = replace(bundle, data=bundle.data.model_copy(update={"description": DESCRIPTION}))
    save(bundle, SHIPPED)
    write_json(SHIPPED / MEASUREMENTS, measurements)
    write_csv(CHECKOUT / "subject.csv", scan)
    with replacing(CHECKOUT / "docs/model-card.md") as partial:
        partial.write_text(card(SHIPPED), encoding="utf-8")
    print(f"Delete {WORK} before the next build, or its parts are used again.")


if __name__ == "__main__":
    with reported():
        main()
