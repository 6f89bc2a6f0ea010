import json
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from asdcli.arrays import Array, State
from asdcli.classifiers.base import Inputs, Runtime
from asdcli.classifiers.families.trees import Tree, TreeEnsemble, flatten
from asdcli.params import Count, Positive


class Xgboost(TreeEnsemble):
    trees: Count = 200
    """The number of boosting rounds."""
    depth: Annotated[int, Field(ge=1, le=20)] = 3
    """The greatest depth of a tree."""
    learning_rate: Positive = 0.1
    """The shrinkage of each tree's contribution."""
    column_share: Annotated[float, Field(gt=0, le=1)] = 0.3
    """The share of the features that each tree may use."""
    bins: Annotated[int, Field(ge=2, le=1024)] = 32
    """The number of histogram bins for each feature."""

    reference = "Chen and Guestrin (2016), Proceedings of the 22nd ACM SIGKDD, 785"

    def fit(self, inputs: Inputs, cases: Array, runtime: Runtime) -> State:
        model = json.loads(self.booster(inputs, cases, runtime).save_raw("json"))
        trees = model["learner"]["gradient_booster"]["model"]["trees"]
        prior = np.log(cases.sum() / (~cases).sum())
        return flatten(map(_tree, trees)) | {"intercept": np.array(prior)}

    def booster(self, inputs: Inputs, cases: Array, runtime: Runtime) -> Any:
        import xgboost

        settings = {
            "objective": "binary:logistic",
            "base_score": cases.mean(),
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "colsample_bytree": self.column_share,
            "max_bin": self.bins,
            "seed": runtime.seed,
            "nthread": 1,
        }
        data = xgboost.QuantileDMatrix(inputs.table, cases, max_bin=self.bins, nthread=1)
        return xgboost.train(settings, data, self.trees)

    def link(self, state: State, total: Array) -> Array:
        return total + state["intercept"]

    def describe(self) -> str:
        return "The classifier was gradient-boosted trees (XGBoost)."


def _tree(nodes: dict[str, Any]) -> Tree:
    conditions = np.array(nodes["split_conditions"], np.float32)  # at a leaf, its value
    return Tree(
        np.array(nodes["left_children"]),
        np.array(nodes["right_children"]),
        np.array(nodes["split_indices"]),
        np.nextafter(conditions, np.float32(-np.inf)),  # XGBoost tests <, and these trees <=
        conditions,
    )
