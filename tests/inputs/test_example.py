import pandas as pd
import pytest

from asdcli import load_cohort


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_example_is_read_as_xcpds_output(cli, tmp_path):
    done = cli("example", "study", "--people", 20)
    assert (done.status, "SIMULATED" in done.out) == (0, True)
    X, y, _ = load_cohort("study")
    assert (len(X), X.attrs["atlas"], set(X["tr"])) == (20, "4s156", {2})
    assert 8 <= y.sum() <= 12
    for row in X.itertuples():
        motion = pd.read_csv(next(tmp_path.rglob(f"{row.subject}_*motion.tsv"))).squeeze()
        assert row.motion == pytest.approx(motion.mean(), abs=1e-3)
        assert row.minutes == pytest.approx((motion <= 0.5).sum() * 2 / 60, abs=0.04)


def test_a_seed_repeats_a_study_and_another_shares_nobody(cli, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        cli("example", name, "--people", 20, "--seed", seed)
    a, b, c = (contents(tmp_path / name) for name in "abc")
    assert a == b
    assert {path.name for path in a.keys() & c} == {"participants.tsv", "dataset_description.json"}


@pytest.mark.parametrize("target", ["mine", "mine/participants.tsv"])
def test_it_overwrites_nothing(cli, tmp_path, target):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/participants.tsv").write_text("mine")
    before = contents(tmp_path)
    done = cli("example", target)
    assert (done.status, "already exists" in done.err) == (2, True)
    assert contents(tmp_path) == before


def test_a_real_models_results_on_it_say_that_it_is_simulated(cli, tmp_path):
    cli("example", "study", "--people", 20)
    assert "the cohort is SIMULATED" in cli("evaluate", "study", "--json").out
    done = cli("predict", next(tmp_path.rglob("*_timeseries.tsv")), "--report", "page")
    assert "the scan is SIMULATED" in done.out
    assert "<b>Simulated data:</b>" in (tmp_path / "page/report.html").read_text("utf-8")
