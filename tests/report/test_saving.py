from functools import partial

import pandas as pd

from asdcli.report import style
from asdcli.report.figures.scores import permutation_null
from asdcli.report.saving import save_figures


def drawings(*last_values):
    nulls = (pd.Series([0.4, 0.5, last]) for last in last_values)
    return {f"f{n}": partial(permutation_null, null, 0.7, "red") for n, null in enumerate(nulls)}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_only_changed_figures_are_drawn_again_and_all_equal_fresh_ones(tmp_path):
    kept = tmp_path / "kept"

    def newly_kept(*given):
        before = {(path, path.stat().st_ino) for path in kept.glob("*")}
        save_figures(given[0], tmp_path / "figures", given[1], kept)
        return len({(path, path.stat().st_ino) for path in kept.iterdir()} - before)

    formats = len(style.FORMATS)
    assert newly_kept(drawings(0.1, 0.2), "") == 2 * formats
    assert newly_kept(drawings(0.1, 0.2), "Simulated data") == 2 * formats
    assert newly_kept(drawings(0.1, 0.3), "Simulated data") == formats
    assert len(contents(kept)) == 2 * formats

    save_figures(drawings(0.1, 0.3), tmp_path / "fresh", "Simulated data")
    assert contents(tmp_path / "figures") == contents(tmp_path / "fresh")

    hidden = {"f0": lambda: drawings(0.1)["f0"]()}  # nothing tells what this depends on
    assert [newly_kept(hidden, ""), newly_kept(hidden, "")] == [formats, formats]
