"""The example scan: nobody's, simulated around a cohort's mean connectome."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.edges import to_matrices
from asdcli.steps.base import known_mean

TIME_POINTS = 150
SMOOTHNESS = 0.5  # the correlation between neighbouring time points


def example(correlations: list[Array], atlas: Atlas, seed: int) -> pd.DataFrame:
    """Time points by regions, from subjects' Pearson edges."""
    mean = to_matrices(known_mean(np.array(correlations)).astype(np.float64), 1)
    noise = np.random.default_rng(seed).standard_normal((TIME_POINTS, atlas.size))
    series = lfilter([1], [1, -SMOOTHNESS], noise, axis=0) @ np.linalg.cholesky(mean).T
    return pd.DataFrame(series.round(2), columns=[f"#{label}" for label in atlas.labels])
