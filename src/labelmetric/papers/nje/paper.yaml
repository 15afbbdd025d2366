# Gouk, Pfahringer and Cree, "Learning Distance Metrics for Multi-Label Classification", ACML 2016.
# The cells are those of the logs in henrygouk/meka-metric-learning at 6bf527b5, a later run of the authors' code.
name: NJE
about: >-
  NJE (Gouk, Pfahringer and Cree) learns a distance with random forests. Its authors published their splits and the
  logs of a run, and the published numbers here are those logs.
proposes: nje
convention: meka
protocol:
  - As in Meka, each threshold is set among the scores of the test rows, though without their labels.
  - On genbase that threshold can fall on the lowest score, which predicts far too many labels and spoils NJE's cells.
measures:
  {hamming_loss: 0, one_error: 0, ranking_loss: 0, average_precision: 0, micro_f1: 0, example_f1: 0, macro_f1: 0,
   jaccard: 0, subset_accuracy: 0}
