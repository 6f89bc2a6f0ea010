"""The part of a scan's page that says which networks and connections moved its score."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit

from asdcli.atlases.atlas import UNKNOWN
from asdcli.bundle.contents import Bundle
from asdcli.predict.explanation import region_names
from asdcli.predict.results import CONNECTIONS, Contribution, Explanation, Prediction
from asdcli.report import words
from asdcli.report.figures import brain, scan
from asdcli.report.page import Attachment, Block, Figure, Heading, Note, Table
from asdcli.report.style import label

DRAWN_NETWORKS = 12
PLACE = ["x", "y", "z"]
SUREST = 1e-15  # a probability nearer to 0 or 1 has no log odds to speak of
METHODS = {
    "exact": "The model is linear, so the contributions are exact, and add up.",
    "occlusion": (
        "The model has no weight for each connection, so a contribution is the change when those "
        "connections are made average. Single ones were tried only among the leading regions."
    ),
}


def blocks(bundle: Bundle, result: Prediction) -> Iterator[Block]:
    if (explanation := result.explanation) is None:
        yield Note("The model uses no imaging, so no connection moved the score.")
        return
    if bundle.all_atlases:
        yield from _scan(bundle, result, explanation)
    if explanation.measures:
        yield Heading("Measures")
        total = words.number(explanation.measures[-1].cumulative, "+.2f")
        beside = "Beside the scan, this" if bundle.all_atlases else "This"
        yield f"{beside} person's measures moved the log odds by {total}."
        yield _table("measures", explanation.measures, "Table", "Measure")


def _scan(bundle: Bundle, result: Prediction, explanation: Explanation) -> Iterator[Block]:
    case = bundle.data.classes.case
    yield (
        f"Against an average training subject, this scan's connections moved the log odds of "
        f"{case} by {words.number(explanation.log_odds, '+.2f')}. {METHODS[explanation.method]} "
        f"They show what the model responded to, and not what causes {case}. The built-in "
        "atlases' region names and networks are model-labelled."
    )
    assert result.probability is not None
    yield from _networks(explanation, logit(np.clip(result.probability, SUREST, 1 - SUREST)), case)
    regions = pd.concat(a.regions.set_axis(region_names(a)) for a in bundle.all_atlases.values())
    placed, direction = regions.dropna(subset=PLACE), f"Log odds (+: towards {label(case, 28)})"
    yield from _regions(explanation, placed, direction)
    yield from _connections(explanation, placed, direction)


def _networks(explanation: Explanation, log_odds: float, case: str) -> Iterator[Block]:
    yield Heading("Networks")
    if not (top := explanation.networks[:DRAWN_NETWORKS]):
        yield Note("There are no networks to show: the atlas's region table names none.")
        return
    yield _share(explanation, top, "leading pairs of networks")
    names = [
        f"within {c.first}" if c.first == c.second else f"{c.first} with {c.second}" for c in top
    ]
    moves = pd.Series(np.diff([0, *(c.cumulative for c in top)]), names)
    if rest := len(explanation.networks) - len(top):
        moves[f"the other {words.count(rest, 'pair')}"] = explanation.log_odds - top[-1].cumulative
    start = pd.Series({"An average scan": log_odds - explanation.log_odds})
    caption = (
        "From an average scan, with this person's other inputs and the assumed prevalence, to this "
        "one. A bar holds all the connections of a pair of networks."
    )
    if explanation.method == "occlusion":
        caption += " Its length depends on the order of the bars."
    yield Figure("networks", caption, partial(scan.steps, pd.concat([start, moves]), case))
    yield Attachment("networks.csv", "Every pair:", pd.DataFrame(map(asdict, explanation.networks)))


def _regions(explanation: Explanation, placed: pd.DataFrame, direction: str) -> Iterator[Block]:
    if not explanation.regions:
        return
    yield Heading("Regions")
    effects = pd.Series(explanation.regions, name="log_odds").sort_values(key=abs, ascending=False)
    if set(effects.index) <= set(placed.index):
        caption = (
            "Each connection's contribution is shared between its two regions, so these explain "
            "100% of the scan's effect."
        )
        centres = placed.loc[effects.index, PLACE].to_numpy()
        yield Figure(
            "regions", caption, partial(scan.regions, effects.to_numpy(), centres, direction)
        )
    yield Attachment("regions.csv", "Every region:", effects.rename_axis("region").reset_index())


def _connections(explanation: Explanation, placed: pd.DataFrame, direction: str) -> Iterator[Block]:
    yield Heading("Connections")
    if not (largest := explanation.largest):
        yield Note("No single connection moved the score.")
        return
    names = list(dict.fromkeys(end for each in largest for end in (each.first, each.second)))
    if set(names) <= set(placed.index):
        yield _share(explanation, largest, "connections on the brain")
        ends = placed.loc[names]
        values = np.zeros((len(ends), len(ends)))
        for each in largest:
            values[ends.index.get_loc(each.first), ends.index.get_loc(each.second)] = each.log_odds
        values += values.T
        centres, networks = ends[PLACE].to_numpy(), ends["yeo7"].replace(UNKNOWN, "other")
        draw = partial(
            brain.connectome, values, centres, np.abs(values).sum(0), direction, networks
        )
        caption = "A dot is a region, coloured by its network, and larger where more of these meet."
        yield Figure("brain", caption, draw)
    else:
        yield Note("There is no glass brain: the atlas's region table lacks coordinates.")
    yield _share(explanation, explanation.connections, "connections below")
    yield _table("connections", largest, "Region", "Other region")


def _table(name: str, parts: list[Contribution], *headings: str) -> Table:
    data, signed = pd.DataFrame(map(asdict, parts)), partial(words.number, form="+.3f")
    shown = data.assign(**data[["log_odds", "cumulative"]].map(signed))[:CONNECTIONS]
    shown.columns = [*headings, "Log odds", "With those above"]
    return Table(name, f"The largest. The file has {len(data)}.", data, shown)


def _share(explanation: Explanation, leading: list[Contribution], what: str) -> str:
    return words.sentence(explanation.share_of(leading, what)).replace("-", "−")
