# Generated rows; the config that wrote results/.
datasets:
  plants: {path: plants.csv, target: state, id: key, drop: [height]}
  heights: {path: plants.csv, target: height, id: key, drop: [state]}
resampling: {folds: 3, repeats: 1}
models:
  linear: {steps: [minmax, {correlation: {k: 3}}]}
  rules: {task: classification}
  pruned_tree: {task: classification}
  naive_bayes: {task: classification, threshold: 0.4}
  model_tree: {task: regression}
metrics: [accuracy, roc_auc, rmse]
finalize: all
