# Every setting of a run. Edit it here, or try a change with `dvc exp run -S select.keep=1000`.
seed: 0
models: [multiview, multiview_pheno, rfe_gnn, linear_svm, rbf_svm, xgboost, mlp, phenotypes_only]

data:
  source: simulated # simulated, abide1 or folder
  path: data/cohort # for folder: participants.csv and the series
  atlases: # name: its region table, or null. Those that the cohort has files for are used
    cc200: null
    ho: null
  coding: # what numbers mean in your table, such as diagnosis: {autism: 1, control: 0}
    diagnosis: {autism: null, control: null}
    sex: {male: null, female: null}
  simulated:
    subjects: 300
    sites: 6
    signal: edges # what the diagnosis follows: edges, site, motion or none
    effect: 1.0
    seed: 0
  abide1:
    pipeline: cpac
    strategy: nofilt_noglobal # or filt_noglobal, nofilt_global, filt_global
    quality_checked: false
  second: # another cohort, pooled with the first or used as its test set
    source: null
    path: data/cohort
    role: pool # pool or test

validate: # who stays in the cohort; null keeps everyone
  sex: null # male or female
  eyes: null # open or closed
  min_age: null
  max_age: null
  max_motion: null # mean framewise displacement, mm
  max_empty_share: null # of an atlas's regions, 0 to 1
  sites: null # a list

split:
  scheme: kfold # kfold, holdout, site or external
  folds: 5
  repeats: 1
  test_share: 0.2 # for holdout
  inner_folds: 3 # inside each training set, for tuning and calibration
  lockbox: # set aside from every experiment until `asdcli lockbox`
    share: 0.0
    sites: []
    subjects: []

harmonize:
  fit_on: all # all, controls or off
  covariates: [age] # effects to keep: age, sex

select:
  keep: 2500
  step: 0.1 # share of the starting features dropped in a round
  C: 1.0

train:
  final_fit: true # fit once more on everyone, and save the bundle
  permutations: 0 # label permutations for a p-value; each refits everything
  bfloat16: true # for graph networks, where the processor has it

evaluate:
  prevalence: 0.01 # for predictive values
  low_motion: 0.2 # mm

explain:
  shuffles: 3
  network_shuffles: 1 # neural networks are rescored in full, which is slower
  network_edges: false # single edges for graph networks too

predict:
  recipe: multiview

compute: # changes no result on a CPU
  workers: null # null: one per core, as memory allows
  cluster: null # a Dask scheduler's address
  device: auto # auto, cpu or cuda

# A recipe is features, steps and a classifier. A grid is searched inside each training fold.
recipes:
  multiview:
    features: {atlas: all, kind: log, band_pass: both}
    steps: [harmonize, normalize]
    classifier: ridge
    settings: {age_functions: 7}
    grid: {alpha: [0.1, 0.3, 1.0, 3.0]}
  multiview_pheno:
    features: {atlas: all, kind: log, band_pass: both}
    steps: [harmonize, normalize]
    phenotypes: [site, sex, eyes, handedness, age, fiq, viq, piq]
    classifier: ridge
    settings: {age_functions: 7, phenotype_weight: 0.1}
    grid: {alpha: [0.1, 0.3, 1.0, 3.0]}
  rfe_gnn:
    features: {atlas: first, kind: pearson}
    steps: [harmonize, rfe]
    phenotypes: [site, sex, eyes, handedness, age, fiq, viq, piq]
    classifier: gnn
    settings: {width: 32, epochs: 100, batch_size: 64, learning_rate: 0.001, weight_decay: 0.05}
    grid: {}
  gat:
    features: {atlas: first, kind: pearson}
    steps: [harmonize, rfe]
    phenotypes: [site, sex, eyes, handedness, age, fiq, viq, piq]
    classifier: gat
    settings: {width: 32, epochs: 100, batch_size: 64, learning_rate: 0.001, weight_decay: 0.05}
    grid: {}
  region_gnn:
    features: {atlas: first, kind: log}
    steps: [harmonize, normalize]
    classifier: region_gnn
    settings: {width: 8, epochs: 10, message_passing: true}
    grid: {}
  linear_svm:
    features: {atlas: first, kind: pearson}
    steps: [harmonize, rfe]
    classifier: linear_svm
    settings: {C: 1.0}
    grid: {}
  rbf_svm:
    features: {atlas: first, kind: pearson}
    steps: [harmonize, rfe]
    classifier: rbf_svm
    settings: {C: 1.0}
    grid: {}
  random_forest:
    features: {atlas: first, kind: pearson}
    steps: [harmonize, rfe]
    classifier: random_forest
    settings: {trees: 500}
    grid: {}
  xgboost:
    features: {atlas: first, kind: pearson}
    steps: [harmonize, rfe]
    classifier: xgboost
    settings: {trees: 200, depth: 3, learning_rate: 0.1}
    grid: {}
  mlp:
    features: {atlas: first, kind: pearson}
    steps: [harmonize, rfe, scale]
    classifier: mlp
    settings: {width: 100, alpha: 0.0001}
    grid: {}
  tabnet:
    features: {atlas: first, kind: pearson}
    steps: [harmonize, {rfe: {keep: 50}}]
    classifier: tabnet
    settings: {width: 8, epochs: 40, learning_rate: 0.02}
    grid: {}
  phenotypes_only:
    phenotypes: [site, sex, eyes, handedness, age, fiq, viq, piq]
    classifier: logistic
    settings: {C: 1.0}
    grid: {}
