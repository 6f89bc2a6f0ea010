from types import SimpleNamespace

import numpy as np
import pytest

from asdcli.fitting import kernels


@pytest.mark.parametrize(
    ("most", "left_free", "free", "kept"),
    [(1e6, 100, 1e6, 5), (25e3, 100, 1e6, 3), (1e6, 2e6, 1e6, 0), (1e6, 100, 20e3, 2)],
)
def test_kept_kernels_stay_within_their_limit_and_spare_the_disk(
    tmp_path, monkeypatch, most, left_free, free, kept
):
    monkeypatch.setattr(kernels, "MOST_BYTES", most)
    monkeypatch.setattr(kernels, "LEFT_FREE", left_free)
    monkeypatch.setattr(kernels.shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    for number in range(5):
        kernels._save(tmp_path / f"{number}.npy", np.zeros(1000))
    assert len(list(tmp_path.iterdir())) == kept
