# Every learner and step, on three built-in sets:  foldwise run config/every_method.yaml
# It is a tour and no benchmark: the few folds keep it short. A model that does not suit a
# dataset's task is listed as skipped there.
datasets:
  wine: {builtin: wine}
  tumours: {builtin: breast_cancer}
  diabetes: {builtin: diabetes}

resampling: {folds: 3, repeats: 1}

models:
  # Learners
  tree:
  knn:
  naive_bayes:
  linear:
  svm:
  mlp: {params: {hidden_layer_sizes: [16], learning_rate_init: 0.05, max_iter: 300}}
  forest: {params: {n_estimators: 30}}
  boosting: {params: {max_iter: 30}}
  rules:
  one_rule:
  pruned_tree:
  lvq:
  model_tree:
  imported: {learner: sklearn.discriminant_analysis.LinearDiscriminantAnalysis}

  # Scaling and row editing
  edited_knn: {learner: knn, steps: [minmax, wilson]}
  condensed_knn: {learner: knn, params: {n_neighbors: 1}, steps: [standardize, cnn]}
  reduced_knn: {learner: knn, params: {n_neighbors: 1}, steps: [wilson, rnn]}

  # Selecting columns
  chi2_bayes: {learner: naive_bayes, steps: [{chi2: {k: 5}}]}
  gain_bayes: {learner: naive_bayes, steps: [{info_gain: {k: 5}}]}
  correlated_linear: {learner: linear, steps: [{correlation: {k: 5}}]}
  cfs_linear: {learner: linear, steps: [cfs]}
  wrapped_bayes: {learner: naive_bayes, steps: [{wrapper: {k: 2}}]}

  # Making new columns
  pca_knn: {learner: knn, steps: [{pca: {n_components: 4}}]}
  projected_knn: {learner: knn, steps: [{random_projection: {n_components: 6}}]}
  encoded_knn: {learner: knn, steps: [{autoencoder: {n_components: 4, max_iter: 50}}]}
  neural_knn: {learner: knn, steps: [{neural_features: {n_components: 4, max_iter: 50}}]}

  # Choices made inside each split
  tuned_knn:
    learner: knn
    steps: [pca]
    tune: {grid: {n_neighbors: [3, 15], pca.n_components: [2, 6]}}
  tuned_svm:
    learner: svm
    tune: {random: {C: {low: 0.1, high: 100, log: true}}, trials: 3}
  best_of: {learner: select, params: {models: [tree, knn, linear]}}
  calibrated_svm: {learner: svm, calibrate: sigmoid}
  cautious_linear: {learner: linear, threshold: {recall: 0.99}}
