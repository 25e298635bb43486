# Generated rows; the config that wrote results/.
datasets:
  plants:
    path: plants.csv
    target: state
    id: key
    drop: [height, notes, share]
    subgroups: soil
    costs: {wilts: {thrives: 3}}
  heights: {path: plants.csv, target: height, id: key, drop: [state], weight: share, text: notes}
resampling: {folds: 3, repeats: 1}
models:
  linear: {missing_indicators: true}
  by_cost: {learner: linear, task: classification, calibrate: sigmoid, decide: cost}
  rules: {task: classification}
  logged: {learner: linear, task: regression, target_transform: log, drop: [sown]}
metrics: [cost, accuracy, roc_auc, rmse]
comparison: {planned: [[by_cost, linear]]}
require: [{model: linear, dataset: plants, metric: roc_auc, at_least: 0.6}]
importance: true
prediction_interval: 0.8
finalize: all
