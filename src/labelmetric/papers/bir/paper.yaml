# "Multi-Label Metric Learning with Bidirectional Representation Deep Neural Networks", anonymous.
name: BiR
about: >-
  BiR (by anonymous authors) learns a distance with a small neural network, which maps a row's features to where
  a linear map puts its labels.
proposes: bir
folds: 10
protocol:
  - The paper leaves the size of its networks, their training and the kNN vote open, so we had to choose them.
measures: {micro_f1: 2, example_f1: 3}
tables: {datasets: 1}

# A case is a data set and a measure. To beat a rival is to win at least twice as often as to lose.
claims:
  bir-first-in-most:  # section 6.1
    text: BiR is the best method in most cases
    published: 5 of its 10 cases, and 4 of the 6 outside EUR-Lex
    learner: bir
    classifiers: [knn]
    rivals: [[original, plst], [original, mmoc], [original, knn], [original, mlknn], [lm, knn]]
    figure: first_places
    at_least: 0.501
  bir-beats-lm:  # the conclusion's "significant margin", against the strongest rival
    text: BiR beats LM by a significant margin
    published: not tested
    learner: bir
    classifiers: [knn]
    rivals: [lm]
    figure: wins_of_decided
    at_least: 0.666
