import numpy as np

from asdcli._util.logistic import logit
from asdcli.arrays import Array, State
from asdcli.classifiers.base import Inputs, Runtime
from asdcli.classifiers.families.trees import Tree, TreeEnsemble, flatten
from asdcli.params import Count

SUREST = 1e-4  # keeps the log odds of a unanimous vote finite


class RandomForest(TreeEnsemble):
    trees: Count = 500
    """The number of trees."""
    min_leaf: Count = 1
    """The fewest training subjects in a leaf."""

    reference = "Breiman (2001), Machine Learning 45:5"

    def fit(self, inputs: Inputs, cases: Array, runtime: Runtime) -> State:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(
            self.trees, min_samples_leaf=self.min_leaf, random_state=runtime.seed
        )
        forest.fit(np.asfortranarray(inputs.table), cases)  # splits read whole columns
        return flatten(
            Tree(t.children_left, t.children_right, t.feature, t.threshold, t.value[:, 0, 1])
            for t in (estimator.tree_ for estimator in forest.estimators_)
        )

    def link(self, state: State, total: Array) -> Array:
        return logit((total / len(state["roots"])).clip(SUREST, 1 - SUREST))

    def describe(self) -> str:
        return f"The classifier was a random forest of {self.trees:,} trees."
