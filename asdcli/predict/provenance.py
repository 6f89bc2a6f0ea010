"""What a page says of the saved model behind it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from asdcli.predict.predictor import Predictor
from asdcli.predict.results import Prediction, described
from asdcli.report import words
from asdcli.report.page import Block

CREDIT = "ABIDE I is from Di Martino et al., 2014 and Craddock et al., 2013."


def about_model(predictor: Predictor, scored: Sequence[Prediction]) -> Iterator[Block]:
    """Its name, its training data, and the score that it quotes for each set of inputs."""
    bundle = predictor.bundle
    credit = f" {CREDIT}" * ("ABIDE I " in predictor.trained_on)
    yield (
        f"{bundle.name} was trained on {predictor.trained_on}. Of its own training subjects, "
        f"{bundle.data.prevalence:.0%} had {bundle.data.classes.case}.{credit}"
    )
    fits = Counter((words.plain(", ".join(p.inputs)), described(p.validation)) for p in scored)
    for (inputs, score), size in fits.most_common():
        some = f", which scored {size:,} here" * (len(fits) > 1)
        yield words.sentence(f"its own quoted score with {inputs}{some}: {score}")
