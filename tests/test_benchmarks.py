"""The benchmarks' checks pass on the product as it is, and fail on one that is subtly wrong."""

import json
import sys
from contextlib import nullcontext

import numpy as np
import pytest

from asdcli.classifiers.gnn import Gnn
from asdcli.classifiers.ridge import Ridge
from asdcli.errors import InputError
from asdcli.importance.shuffling import Shuffler
from asdcli.steps.rfe import Rfe
from asdcli.steps.tangent import Tangent
from benchmarks import __main__ as command
from benchmarks import (
    by_hand,
    commands,
    importance,
    multiview,
    projects,
    stages,
    tangent,
    timing,
    workload,
)

SMALL = {
    "data.simulated.subjects": 40,
    "data.simulated.sites": 2,
    "split.folds": 2,
    "select.step": 0.5,
    "recipes.rfe_gnn.settings.epochs": 1,
    "compute.workers": 1,
}
# For each row, a method of the product and a fault to put in what it returns.
FAULTS = {
    "rfe": (Rfe, "kept", lambda kept: np.append(kept[:-1], kept[0])),
    "gnn_dense": (Gnn, "score", lambda scores: scores + 0.01),
    "importance_linear": (Shuffler, "edge_drops", lambda drops: np.roll(drops, 1)),
    "permutations": (Ridge, "smoother", lambda smoother: np.roll(smoother, 1, axis=1)),
    "tangent": (Tangent, "apply", lambda features: 1.05 * features),
}


@pytest.fixture(scope="module")
def small():
    with workload.opened(SMALL) as opened:
        yield opened


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(timing, "SHORT_S", 0)
    monkeypatch.setattr(tangent, "SUBJECTS", 5)
    monkeypatch.setattr(importance, "TEST_SHARE", 0.6)
    monkeypatch.setattr(importance, "SLOW_COLUMNS", 100)


@pytest.mark.parametrize("name", FAULTS)
def test_a_row_agrees_until_the_product_is_wrong(name, small, monkeypatch):
    # Stages are only timed in these rows, and no answer comes from them.
    monkeypatch.setattr(projects, "run_stages", lambda *_: [projects.Cost("", 1, 1, 1)])
    monkeypatch.setattr(multiview, "PEER_PERMUTATIONS", 1)
    assert command.ROWS[name].compare(small).agrees
    owner, method, fault = FAULTS[name]
    sound = getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda *given: fault(sound(*given)))
    assert not command.ROWS[name].compare(small).agrees


def test_the_command_prints_json_or_markdown_and_fails_on_a_difference(small, monkeypatch, capsys):
    def run(agrees, *arguments):
        result = timing.Comparison(0.5, 10.0, agrees, "checked", "timed")
        row = command.ROWS["rfe"]._replace(compare=lambda _: result)
        monkeypatch.setitem(command.ROWS, "rfe", row)
        monkeypatch.setattr(sys, "argv", ["benchmarks", *arguments])
        command.main()
        return capsys.readouterr().out

    monkeypatch.setattr(command, "at_abide_size", lambda _: nullcontext(small))
    (row,) = json.loads(run(np.True_, "rfe", "--json"))
    assert (row["name"], row["ours_s"], row["peer_s"], row["ratio"]) == ("rfe", 0.5, 10, 20)
    assert "simulated" in row["data"] and row["agrees"] is True
    assert "| 10 | 0.5 | 20× | checked |" in run(True, "rfe")
    with pytest.raises(SystemExit, match=r"differ .* rfe"):
        run(False, "rfe")
    with pytest.raises(InputError, match="did you mean 'tangent'"):
        run(True, "tangnet")


def test_each_hand_written_part_can_be_swapped_and_timed(monkeypatch, capsys):
    sizes = {"SUBJECTS": 8, "REGIONS": 20, "EDGES": 12, "TURNS": 2, "SHUFFLED_EDGES": 4}
    for name, size in sizes.items():
        monkeypatch.setattr(by_hand, name, size)
    monkeypatch.setattr(sys, "argv", ["by_hand"])
    by_hand.main()
    assert capsys.readouterr().out.count("| `") == len(by_hand.ROWS) - 1


def test_the_timed_image_is_one_that_extract_takes(tmp_path):
    commands.write_images(tmp_path, voxel_mm=12, volumes=20)
    cost = commands.run(commands.EXTRACT, "", tmp_path)
    (series,) = tmp_path.glob("data/cohort/*.tsv")
    assert np.loadtxt(series, skiprows=1).shape == (20, commands.REGIONS)
    assert cost.processor_seconds > 0


def test_stages_are_measured_and_bad_requests_are_refused(monkeypatch, tmp_path):
    with projects.temporary({}) as folder:
        (cost,) = projects.run_stages(folder, ["plan"], with_memory=True)
        assert cost.name == "plan" and cost.seconds > 0 and cost.peak_bytes > 0
        with pytest.raises(InputError, match="split ended with status 2"):
            list(projects.run_stages(folder, ["split"]))
    monkeypatch.setenv("NILEARN_DATA", str(tmp_path))
    monkeypatch.delenv("NILEARN_SHARED_DATA", raising=False)
    assert not projects.has_abide()
    for setting, message in {"selct.keep=1": "selct", "select.kep=1": "kep"}.items():
        monkeypatch.setattr(sys, "argv", ["stages", "--set", setting])
        with pytest.raises(InputError, match=message):
            stages.main()
