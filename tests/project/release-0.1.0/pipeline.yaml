# `plan` checks the parameters and writes a file per stage: its settings, and a hash of the code and
# library versions that it uses. A stage reruns when that file or one of its inputs changes.
stages:
  plan:
    cmd: python -m asdcli.stages plan
    always_changed: true
    outs: [data/plan]

  ingest:
    cmd: python -m asdcli.stages ingest
    deps: [data/plan/ingest.json, '${data.path}', '${data.second.path}']
    params: [data]
    outs: [data/ingest]

  validate:
    cmd: python -m asdcli.stages validate
    deps: [data/plan/validate.json, data/ingest]
    params: [validate]
    outs: [data/validate]

  connectivity:
    cmd: python -m asdcli.stages connectivity
    deps: [data/plan/connectivity.json, data/validate]
    outs:
      - data/connectivity: {persist: true}

  split:
    cmd: python -m asdcli.stages split
    deps: [data/plan/split.json, data/validate]
    params: [seed, split]
    outs: [data/split]

  harmonize:
    cmd: python -m asdcli.stages harmonize
    deps: [data/plan/harmonize.json, data/connectivity, data/split]
    params: [harmonize]
    outs:
      - data/harmonize: {persist: true}

  select:
    cmd: python -m asdcli.stages select
    deps: [data/plan/select.json, data/connectivity, data/split, data/harmonize]
    params: [select]
    outs:
      - data/select: {persist: true}

  train:
    foreach: ${models}
    do:
      cmd: python -m asdcli.stages train ${item}
      deps:
        - data/plan/train/${item}.json
        - data/select/${item}.json
        - data/validate
        - data/split
      params: [train, 'recipes.${item}']
      outs:
        - data/train/${item}
        - models/latest/${item}

  confounds:
    cmd: python -m asdcli.stages confounds
    deps: [data/plan/confounds.json, data/validate, data/split, data/harmonize]
    outs: [data/confounds]

  evaluate:
    cmd: python -m asdcli.stages evaluate
    deps: [data/plan/evaluate.json, data/validate, data/split, data/train, data/confounds]
    params: [models, evaluate]
    outs: [data/evaluate, reports/latest/predictions.csv, reports/latest/plots]
    metrics:
      - reports/latest/summary.json: {cache: false}

  explain:
    foreach: ${models}
    do:
      cmd: python -m asdcli.stages explain ${item}
      deps:
        - data/plan/explain/${item}.json
        - data/select/${item}.json
        - data/train/${item}
      params: [explain]
      outs:
        - data/explain/${item}

  report:
    cmd: python -m asdcli.stages report
    deps:
      - data/plan/report.json
      - data/validate
      - data/split
      - data/train
      - data/confounds
      - data/evaluate
      - data/explain
    outs:
      - reports/latest/report.html
      - reports/latest/importance.csv
      - reports/latest/figures
      - reports/latest/tables

plots:
  - ROC:
      template: reports/latest/plots/roc.json
      x: false_positive_rate
      y: {reports/latest/plots/roc.csv: true_positive_rate}
  - Confusion:
      template: reports/latest/plots/confusion.json
      x: prediction
      y: {reports/latest/plots/confusion.csv: diagnosis}
