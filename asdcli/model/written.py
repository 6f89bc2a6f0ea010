"""A recipe's keys, as `params.yaml` has them."""

from typing import Annotated, Any, Literal

from pydantic import Field

from asdcli.model.features import Features
from asdcli.model.phenotypes import Imputation
from asdcli.model.variants import Fallbacks
from asdcli.params import Count, Name, Section

Calibration = Literal["folds", "holdout", "none"]
_StepWithSettings = Annotated[dict[Name, dict[str, Any]], Field(min_length=1, max_length=1)]


class Written(Section):
    start_from: Annotated[str, Field(min_length=1)] | None = None
    """A trained model to build on, for transfer learning: `shipped`, or a bundle's folder. It needs
    the classifier `ridge`."""
    features: Features | None = None
    """The connectivity that the model gets. Without it, the model uses phenotypes alone."""
    steps: tuple[Name | _StepWithSettings, ...] = ()
    """The steps that prepare the edges, in order. Write each as `name` or as `{name: {setting:
    value}}`."""
    phenotypes: tuple[str, ...] = ()
    """The columns of the table that the classifier gets beside the edges, such as `[age, sex]`."""
    impute: Imputation = "median"
    """Whether a missing number among the phenotypes becomes the training median or mean."""
    classifier: Name
    """The name of the classifier."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """The classifier's settings."""
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    """Values to choose among on the inner folds, for a setting of the classifier or of a step, as
    in `{C: [0.1, 1], rfe.keep: [500, 2500]}`."""
    calibration: Calibration | None = None
    """Where probabilities are calibrated: on all inner `folds`, on one inner `holdout`, or `none`.
    With `null`, the quick classifiers use all folds and the slow ones a holdout."""
    repeats: Count | None = None
    """Run only this many of `split.repeats`, to save time on a slow model."""
    explain: bool = True
    """Whether to measure this recipe's permutation importance."""
    fallbacks: Fallbacks = Field(default_factory=Fallbacks)
    """The simpler models that are saved for new subjects who lack an atlas, a TR or an age."""
