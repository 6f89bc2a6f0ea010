import json
from pathlib import Path
from typing import Annotated

import typer

from asdcli.cli import options


def predict(
    files: Annotated[
        list[Path], typer.Argument(help="Series files, folders, or tables with a row per subject.")
    ],
    model: options.Model = None,
    prevalence: options.Prevalence = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the connections that moved each score.")
    ] = False,
    as_json: options.Json = False,
    output: options.Output = None,
    report: options.Report = None,
    atlas: options.Atlas = None,
    measures: options.Measures = None,
    task: options.Task = None,
    session: options.Session = None,
    run: options.Run = None,
    variant: options.Variant = None,
    age: options.Age = None,
    tr: options.Tr = None,
    motion: options.Motion = None,
    sex: options.Sex = None,
    eyes: options.Eyes = None,
    handedness: options.Handedness = None,
    fiq: options.Fiq = None,
    viq: options.Viq = None,
    piq: options.Piq = None,
    site: options.Site = None,
) -> None:
    """Give the probability of autism, or of the model's own diagnosis, for each person."""
    arguments = locals()
    from asdcli.predict import display
    from asdcli.predict.choice import load_model
    from asdcli.predict.predictor import OPTIONS

    predictor = load_model(model).reading(
        atlas, task=task, session=session, run=run, variant=variant
    )
    if report:
        display.check_report(report)
    subjects = predictor.find(files, measures or [])
    if output:
        display.check_output(output, files, subjects)
    phenotypes = {name: arguments[name] for name in OPTIONS}
    results = predictor.predict_subjects(subjects, prevalence, explain or bool(report), phenotypes)
    if output:
        display.write_predictions(output, results)
    if as_json:
        print(json.dumps([result.to_dict() for result in results], indent=2))
    else:
        if output:
            display.say(f"Wrote {output}")
        else:
            display.print_predictions(results, predictor.data.classes.case)
        display.print_notes(predictor, results)
    if report:
        from asdcli.predict.scan_page import write_scans

        for page in write_scans(predictor, results, report):
            display.announce(page, as_json)
    display.raise_refusals([(r.subject, r.error) for r in results if r.error], len(results))
