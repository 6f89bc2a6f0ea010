"""How much of the site is left in the features."""

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge

from asdcli.arrays import Array

PENALTY = 0.1
MAX_TRAINING = 2000  # enough to find a site effect, and the solve is cubic


def predict_sites(train: Array, sites: Array, test: Array) -> Array:
    """Kernel ridge with an RBF kernel, which sees differences in spread as well as in mean."""
    stride = -(-len(train) // MAX_TRAINING)
    train, sites = train[::stride], sites[::stride]
    width = 2 * float(train.var(axis=0).sum()) or 1.0
    names, site_of, counts = np.unique(sites, return_inverse=True, return_counts=True)
    targets = np.eye(len(names))[site_of] / counts  # small sites count as much as large ones
    ridge = KernelRidge(alpha=PENALTY, kernel="rbf", gamma=1 / width)
    return names[ridge.fit(train, targets - targets.mean(axis=0)).predict(test).argmax(axis=1)]


def site_accuracy(guesses: pd.DataFrame) -> pd.DataFrame:
    """Balanced accuracy by stage, from rows of `stage`, `site` and `guess`."""
    right = (guesses["site"] == guesses["guess"]).groupby(
        [guesses["stage"], guesses["site"]], sort=False
    )
    by_stage = right.mean().groupby("stage", sort=False)
    return pd.DataFrame(
        {"balanced_accuracy": by_stage.mean(), "chance": 1 / by_stage.size()}
    ).reset_index()
