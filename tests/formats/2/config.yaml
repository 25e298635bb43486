# Generated rows; the config that wrote results/.
datasets:
  plants:
    {path: plants.csv, target: state, id: key, drop: [height, notes, share], subgroups: soil}
  heights: {path: plants.csv, target: height, id: key, drop: [state], weight: share, text: notes}
resampling: {folds: 3, repeats: 1}
models:
  linear: {missing_indicators: true}
  rules: {task: classification}
  logged: {learner: linear, task: regression, target_transform: log, drop: [sown]}
metrics: [accuracy, roc_auc, {f2: {metric: fbeta, beta: 2}}, rmse]
importance: true
prediction_interval: 0.8
finalize: all
