studies:
  bir-unit-length:
    title: BiR's data sets with every row of length 1
    protocol: paper
    datasets: [scene, corel5k, delicious]
    scale: {scene: unit, corel5k: unit, delicious: unit}
    pairs: [[lm, knn], [bir, knn], [cosine, knn]]
    measures: [micro_f1, example_f1]
    focus: [cosine]
    params:  # as in the study `bir`
      knn: {weights: distance, threshold: 0.5}
      lm: {ridge: 10.0}
      bir: {squared_margin: false}
      bir-regression: {squared_margin: false}
    claims:
      bir-beats-cosine-on-its-sets-at-unit-length:
        text: BiR beats cosine on its paper's data sets with rows of length 1
        learner: bir
        classifiers: [knn]
        rivals: [cosine]
        figure: wins_of_decided
        at_least: 0.666
        needs_datasets: 3
