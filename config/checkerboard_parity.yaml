# Two generated tables on which no column says anything alone:
#   foldwise run config/checkerboard_parity.yaml
# On the checkerboard, naive Bayes is at chance and a tree does well.
# On parity, an SVM works only once gamma is tuned.
datasets:
  checkerboard: {builtin: checkerboard}
  parity: {builtin: parity}

resampling: {folds: 5, repeats: 1}

models:
  naive_bayes:
  tree:
  svm:
  tuned_svm:
    learner: svm
    tune: {grid: {gamma: [0.1, 1, 10]}}
