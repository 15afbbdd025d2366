run: [mine]
folds: 5
repeats: 2
measures:
  brier: {function: mine.brier, higher_is_better: false, title: Brier score}
learners:
  stacked: {class: mine.Stacked, title: Stacked, latex: 'Stacked$_{\ell_2}$', tune: {weight: [0.5, 2]}}
classifiers:
  ridge: {predictions: "ridge/{dataset}-{fold}.csv", title: Ridge}
studies:
  mine:
    title: Stacked features for ML-kNN
    datasets: [yeast]
    pairs: [[stacked, mlknn], [original, mlknn], [lm, mlknn], [original, ridge]]
    measures: [average_precision, macro_auc, brier]
    tune_by: macro_auc
    paper: published.csv
    sweep: {classifier: mlknn, learner: stacked, datasets: [yeast], values: {n_neighbors: [5, 10, 20, 40]}}
