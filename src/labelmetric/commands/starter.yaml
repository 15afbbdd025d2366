# `labelmetric run` merges this file into the built-in config: mappings add to it, lists replace it.

run: [mine]  # built in: commu, bir, readings, beyond, later, later-mlknn, images, images-cpu, images-pretrained

studies:
  mine:
    datasets: [yeast]            # add yours by the name that it has below
    learners: [original, commu]  # also lm, nje, bir, or yours
    classifiers: [knn, mlknn]    # also recommended, logistic, extra-trees, plst, or yours
    # measures: [average_precision, macro_auc, precision_at_3]
    # params:                    # settings for this study alone
    #   knn: {threshold: 0.3}

# datasets:
#   tickets:
#     path: tickets.csv          # or xlsx, JSON Lines, Parquet, ARFF, LIBSVM, MATLAB, ...
#     labels: [billing, outage]  # or one column of tags; ARFF needs only `path`
#     text: [subject, body]      # likewise id, drop and categories; the rest is inferred
#     scale: standard            # auto, none, standard, minmax or unit

# learners:                      # any scikit-learn transformer
#   svd:
#     class: sklearn.decomposition.TruncatedSVD  # or my_file.MyClass, from this folder
#     params: {n_iter: 7}
#     tune: {n_components: [16, 64]}             # by cross-validation inside each training fold

# classifiers:                   # any scikit-learn classifier that takes a label matrix
#   forest:
#     class: sklearn.ensemble.RandomForestClassifier

# folds: 10
# repeats: 1
# seed: 0
# protocol: careful              # or paper, as in COMMU's and BiR's experiments
