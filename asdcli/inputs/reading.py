"""From rosters to a cohort in one call, what bars training on it, and its summary."""

from pathlib import Path

from asdcli._util.parallel import LOCAL
from asdcli._util.prose import listing
from asdcli.cohort.schema import listed, some
from asdcli.cohort.table import CASE, CONTROL, Cohort
from asdcli.errors import InputError
from asdcli.inputs.intake import Intake, take_in
from asdcli.inputs.lacking import Needs
from asdcli.inputs.roster import OTHER_GROUP
from asdcli.inputs.screening import screen
from asdcli.inputs.sources import folder as folder_source
from asdcli.params import Data, Filters, Second


def read_folder(folder: Path, data: Data, stores: Path | None) -> Cohort:
    """A folder's whole cohort. Its scans go into scan stores under `stores`."""
    data = data.model_copy(update={"source": "folder", "second": Second()})
    rosters = {"first": folder_source.roster(folder, data, "a folder of scans")}
    return validated(take_in(rosters, stores, LOCAL), data, Filters(), {"first": "the reader"})


def validated(intake: Intake, data: Data, filters: Filters, needs: Needs) -> Cohort:
    cohort, faults = screen(intake, data, filters, needs)
    if faults:
        again = ". A file of ABIDE's that you delete is downloaded again."
        end = (again if "abide1" in cohort.source else ":") + listed(faults)
        raise InputError(f"mend these, or list their subjects under validate.exclude{end}")
    has_test = data.second.source is not None and data.second.role == "test"
    if problems := shortfalls(cohort, ["first", "second"] if has_test else []):
        raise InputError("; ".join(problems))
    return cohort


def shortfalls(cohort: Cohort, parts: list[str]) -> list[str]:
    """Why nothing could be learnt or tested. Each of `parts`, if any, needs both classes."""
    table, classes = cohort.table, cohort.classes
    sets = {f"the {part} cohort": table[table["cohort"] == part] for part in parts}
    left_out = f" (left out: {_reasons(cohort)})" if len(cohort.excluded) else ""
    problems = []
    for name, rows in (sets or {"the cohort": table}).items():
        if rows.empty:
            problems.append(f"no subject is left in {name}{left_out}")
        elif rows["diagnosis"].nunique() < 2:
            only = getattr(classes, rows["diagnosis"].iloc[0])
            problems.append(
                f"all {len(rows):,} subjects in {name} have the diagnosis {only}; both "
                f"{classes.case} and {classes.control} are needed{left_out}"
            )
    return problems


def _reasons(cohort: Cohort) -> str:
    reasons = cohort.excluded["reason"]
    groups = some(cohort.excluded["detail"][reasons == OTHER_GROUP].unique())
    counts = reasons.replace(OTHER_GROUP, f"{OTHER_GROUP} ({groups})").value_counts()
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items())


def summary(cohort: Cohort) -> str:
    table = cohort.table
    sizes = table["diagnosis"].value_counts()
    counts = ", ".join(f"{sizes.get(c, 0):,} {getattr(cohort.classes, c)}" for c in (CASE, CONTROL))
    sites, people, runs = table["site"].nunique(), table["person"].nunique(), table["runs"].sum()
    who = f"{len(table):,} subjects ({counts})"
    if people < len(table):
        who += f", who are the sessions or runs of {people:,} people,"
    lines = [
        f"{cohort.description}: {who} at {sites} site{'s' * (sites != 1)}, in "
        f"{listing(cohort.atlases or ['no atlas'])}"
    ]
    lines += [
        f"{name} has {len(own):,} measure{'s' * (len(own) != 1)}"
        for name, own in cohort.measures.items()
    ]
    lines += [
        f"Without {name}, and kept in the cohort: {len(ids):,} ({some(ids)})"
        for name, ids in cohort.lacking.items()
    ]
    if runs > len(table):
        lines.append(f"{people:,} people have {runs:,} runs, and each subject's are combined")
    if len(cohort.excluded):
        lines.append(f"Left out: {_reasons(cohort)}")
    if len(grouped := table["group"][table["group"].duplicated(keep=False)]):
        lines.append(
            f"{len(grouped):,} subjects share a person, a family or a scan, and stay together in "
            f"splits, in {grouped.nunique():,} group{'s' * (grouped.nunique() != 1)}"
        )
    lines += [f"The same scan: {some(ids)}" for ids in cohort.repeats[:10]]
    return "\n".join([*lines, *cohort.notes])
