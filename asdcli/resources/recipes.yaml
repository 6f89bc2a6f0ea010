# The built-in recipes: features, steps and a classifier. A grid is searched inside each training set.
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
multimodal: # every atlas and table that the cohort has, of which a subject may lack some
  features: {atlas: all, measures: all, kind: log, band_pass: both}
  steps: [harmonize, normalize]
  classifier: ridge
  settings: {alpha: 0.3, age_functions: 7, view_weights: learnt}
  fallbacks: {refit: false}
multimodal_pheno:
  features: {atlas: all, measures: all, kind: log, band_pass: both}
  steps: [harmonize, normalize]
  phenotypes: [sex, eyes, handedness, age, fiq, viq, piq]
  classifier: ridge
  settings: {alpha: 0.3, age_functions: 7, view_weights: learnt, phenotype_weight: 0.1}
  fallbacks: {refit: false}
portable: # tolerates other filters and global signal regression; the shipped model is this recipe
  features: {atlas: all, kind: log, band_pass: both, remove_global: true}
  steps: [normalize, tolerate]
  classifier: ridge
  settings: {alpha: 1.0, age_functions: 5}
  fallbacks: {tested: true, without_age: {age_functions: 1}}
any_atlas: # also scores scans in other atlases, which are mapped to its own
  features: {atlas: first, kind: log, remove_global: true, any_atlas: true}
  steps: [{tolerate: {strength: true}}, normalize]
  classifier: ridge
  settings: {alpha: 1.0, age_functions: 5}
  fallbacks: {tested: true, without_age: {age_functions: 1}}
transfer: # for a small cohort: adds to a frozen model, which is `shipped` or a bundle's folder
  start_from: shipped
  features: {atlas: all, kind: log, band_pass: both}
  steps: [harmonize, normalize]
  classifier: ridge
  settings: {alpha: 0.1}
  grid: {trust: [0.0, 0.5, 1.0]}
rfe_gnn:
  features: {atlas: first, kind: pearson}
  steps: [harmonize, rfe]
  phenotypes: [site, sex, eyes, handedness, age, fiq, viq, piq]
  classifier: gnn
  settings: {width: 32, epochs: 100, batch_size: 64, learning_rate: 0.001, weight_decay: 0.05}
gat:
  features: {atlas: first, kind: pearson}
  steps: [harmonize, rfe]
  phenotypes: [site, sex, eyes, handedness, age, fiq, viq, piq]
  classifier: gat
  settings: {width: 32, epochs: 100, batch_size: 64, learning_rate: 0.001, weight_decay: 0.05}
region_gnn:
  features: {atlas: first, kind: log}
  steps: [harmonize, normalize]
  classifier: region_gnn
  settings: {width: 8, epochs: 10, message_passing: true}
linear_svm:
  features: {atlas: first, kind: pearson}
  steps: [harmonize, rfe]
  classifier: linear_svm
  settings: {C: 1.0}
rbf_svm:
  features: {atlas: first, kind: pearson}
  steps: [harmonize, rfe]
  classifier: rbf_svm
  settings: {C: 1.0}
random_forest:
  features: {atlas: first, kind: pearson}
  steps: [harmonize, rfe]
  classifier: random_forest
  settings: {trees: 500}
xgboost:
  features: {atlas: first, kind: pearson}
  steps: [harmonize, rfe]
  classifier: xgboost
  settings: {trees: 200, depth: 3, learning_rate: 0.1}
mlp:
  features: {atlas: first, kind: pearson}
  steps: [harmonize, rfe, scale]
  classifier: mlp
  settings: {width: 100, alpha: 0.0001}
tabnet:
  features: {atlas: first, kind: pearson}
  steps: [harmonize, {rfe: {keep: 50}}]
  classifier: tabnet
  settings: {width: 8, epochs: 40, learning_rate: 0.02}
phenotypes_only:
  phenotypes: [site, sex, eyes, handedness, age, fiq, viq, piq]
  classifier: logistic
  settings: {C: 1.0}
