# Edit a setting here, or try a change with `dvc exp run -S select.keep=1000`. Any but `models` can
# be left out, and then has its default; `-S +key=value` sets one that isn't listed.
seed: 0
models:
  [multimodal, multiview, multiview_pheno, rfe_gnn, linear_svm, rbf_svm, xgboost, mlp,
   phenotypes_only]
data:
  name: null # what the methods text calls the cohort
  source: simulated # simulated, abide1 or folder
  path: data/cohort # for folder: the scans, and a table of participants
  atlases: {cc200: null, ho: null} # name: its region table or image, or null
  measures: {} # tables with a row per subject, such as {anatomy: 'anatomy/*.tsv'}
  task: null # these four choose among a folder's scans
  session: null
  run: null
  variant: null # the denoising
  classes: {case: null, control: null} # autism and control, or such as ADHD and TD
  covariates: [] # further columns of the table
  coding: {diagnosis: {autism: null, control: null}, sex: {male: null, female: null}} # if numbers
  simulated: {subjects: 300, sites: 6, signal: edges, effect: 1.0, seed: 0}
  abide1: {pipeline: cpac, strategy: nofilt_noglobal, quality_checked: false}
  second: {source: null, path: data/cohort, role: pool} # another cohort: pool or test

validate: # who stays in the cohort; null keeps everyone
  {sex: null, eyes: null, min_age: null, max_age: null, max_motion: null, min_minutes: null,
   max_empty_share: null, sites: null, exclude: []}

split:
  scheme: kfold # kfold, holdout, site or external
  folds: 5
  repeats: 1
  test_share: 0.2 # for holdout
  inner_folds: 3 # for tuning and calibration
  lockbox: {share: 0.0, sites: [], subjects: []} # set aside until `asdcli lockbox`

harmonize: {fit_on: all, covariates: [age]} # fit on all, controls or off; effects to keep
select: {keep: 2500, step: 0.1, C: 1.0} # recursive feature elimination
train: {final_fit: true, permutations: null, bfloat16: true}
evaluate: {prevalence: 0.01, low_motion: 0.2, learning_curve: true}
explain: {shuffles: 3, network_shuffles: 1, network_edges: false}
predict: {recipe: multiview}
compute: {workers: null, cluster: null, device: auto}

# Recipes of your own, and changes to built-in ones, such as {linear_svm: {settings: {C: 0.1}}}.
recipes: {}
