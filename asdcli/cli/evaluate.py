import json
from pathlib import Path
from typing import Annotated

import typer

from asdcli.cli import options


def evaluate(
    cohort: Annotated[
        Path, typer.Argument(help="A folder with participants.csv, or a table, with diagnoses.")
    ],
    model: options.Model = None,
    prevalence: options.Prevalence = None,
    as_json: options.Json = False,
    output: options.Output = None,
    report: options.Report = None,
    covariate: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A further column for the report. Can be repeated."),
    ] = None,
    atlas: options.Atlas = None,
    measures: options.Measures = None,
    task: options.Task = None,
    session: options.Session = None,
    run: options.Run = None,
    variant: options.Variant = None,
    tr: options.Tr = None,
    site: options.Site = None,
) -> None:
    """Score a frozen model on a labelled cohort, with intervals and calibration."""
    from asdcli.predict import display
    from asdcli.predict.choice import load_model
    from asdcli.predict.validation import Validation, with_covariates

    predictor = load_model(model).reading(
        atlas, task=task, session=session, run=run, variant=variant
    )
    predictor = with_covariates(predictor, covariate or [])
    if report:
        display.check_report(report)
    subjects = predictor.find([cohort], measures or [])
    if output:
        display.check_output(output, [cohort], subjects)
    validation = Validation.of(predictor, subjects, prevalence, {"tr": tr, "site": site})
    results, found = validation.predictions, validation.evaluation
    warnings = list(validation.warnings())
    others, refused = validation.left_out(by_design=True), validation.left_out(by_design=False)
    if output:
        words = predictor.data.classes.model_dump()
        diagnoses = [words.get(subject.phenotypes.get("diagnosis", "")) for subject in subjects]
        display.write_predictions(output, results, diagnosis=diagnoses)
    assumed = next((result.prevalence for result in results if result.prediction), None)
    if found and as_json:
        about = {
            "trained_on": predictor.trained_on,
            "prevalence": assumed,
            "warnings": warnings,
            "left_out": [{"subject": name, "reason": reason} for name, reason in others + refused],
            "repeated_scans": validation.repeated,
        }
        print(json.dumps(found.to_dict()[0] | about, indent=2))
    elif found:
        for warning in warnings:
            display.say(f"WARNING: {warning}\n")
        found.show()
        display.say(f"Probabilities assume a prevalence of {assumed:.1%}.")
        for line in display.grouped(others):
            display.say(f"Left out: {line}")
        display.print_notes(predictor, results)
    if found and report:
        from asdcli.predict.validation_page import write_validation

        display.announce(write_validation(validation, report, prevalence), as_json)
    display.raise_refusals(refused if found else others + refused, len(subjects))
