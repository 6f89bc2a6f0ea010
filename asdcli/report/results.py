"""Models and their scores on a cohort, as the sections that reports share read them."""

from abc import ABC, abstractmethod
from functools import cached_property

import pandas as pd

from asdcli.analysis.confounds import Confound, confounds
from asdcli.analysis.evidence import Evidence
from asdcli.cohort.table import Cohort
from asdcli.params import Classes
from asdcli.report import counts, style, words


class Results(ABC):
    """Of a pipeline's run, or of a saved model on a new cohort."""

    is_frozen = False  # the model is a saved one, so only the baselines have folds

    @property
    @abstractmethod
    def cohort(self) -> Cohort: ...

    @property
    @abstractmethod
    def evidence(self) -> Evidence: ...

    @property
    @abstractmethod
    def models(self) -> list[str]:
        """Without the baselines that were added."""

    @property
    @abstractmethod
    def seen_sites(self) -> set[str] | None:
        """The tested sites that were trained on too. None where that is unknown."""

    @abstractmethod
    def uses_imaging(self, model: str) -> bool: ...

    @abstractmethod
    def phenotypes_of(self, model: str) -> list[str]: ...

    def tables_of(self, model: str) -> list[str]:
        """Of measures, as a sentence names them."""
        return []

    @property
    def has_few_institutions(self) -> bool:
        """Whether they were left out in turn, and are too few to say how another would differ."""
        return False

    @cached_property
    def subjects(self) -> pd.DataFrame:
        return self.cohort.table

    @cached_property
    def confounds(self) -> list[Confound]:
        return confounds(self.cohort)

    @cached_property
    def unit(self) -> str:
        return counts.unit(self.subjects)

    @property
    def classes(self) -> Classes:
        return self.cohort.classes

    @cached_property
    def has_sites(self) -> bool:
        return self.subjects["site"].nunique() > 1

    @cached_property
    def ranking(self) -> list[str]:
        return self.evidence.ranking()

    @cached_property
    def contenders(self) -> list[str]:
        return self.evidence.contenders(self.models)

    @property
    def best(self) -> str:
        return self.contenders[0]

    @property
    def featured(self) -> list[str]:
        """The models that get a colour, and a place in the detailed sections."""
        return self.contenders[: len(style.COLOURS)]

    @property
    def baselines(self) -> list[str]:
        return [name for name in self.ranking if name not in self.contenders]

    @cached_property
    def baseline_of(self) -> dict[str, str]:
        """By confound, for those whose values differ."""
        return dict(self.evidence.baselines[["confound", "model"]].to_numpy())

    @property
    def has_only_baselines(self) -> bool:
        return self.best in self.baseline_of.values()

    @property
    def metrics(self) -> list[str]:
        """Those worth showing. At one site, within-site AUC is the AUC again."""
        return [name for name in words.METRIC_NAMES if self.has_sites or name != "within_site_auc"]

    @property
    def shown(self) -> list[str]:
        return self.featured + self.baselines

    @property
    def shown_note(self) -> str:
        """A sentence to end a caption with, where some models are left out."""
        if self.featured == self.contenders:
            return ""
        return f" Only the best {len(self.featured)} of {len(self.contenders)} models are shown."

    @cached_property
    def palette(self) -> style.Palette:
        # In the order of `models`, so that a change of rank changes no colour.
        featured = [name for name in self.models if name in self.featured]
        return style.Palette(featured, list(self.baseline_of.values()))

    @property
    def colours(self) -> dict[str, str]:
        return {model: self.palette.colour(model) for model in self.ranking}
