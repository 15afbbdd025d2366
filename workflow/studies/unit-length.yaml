# Cosine distance ignores a row's length, and a learner may gain from that too. Here every row has length 1.
studies:
  unit-length:
    title: COMMU's data sets with no empty row, and every row of length 1
    protocol: paper
    datasets: [genbase, society-nonempty, social, reference-nonempty, health-nonempty, education,
               computers-nonempty, business-nonempty, arts-nonempty, yeast, corel5k, rcv1-subset1, corel16k001]
    scale: {genbase: unit, corel5k: unit, rcv1-subset1: unit, corel16k001: unit}  # the others come so
    learners: [commu, lm, nje, original, bir, cosine]
    classifiers: [knn, mlknn]
    measures: [ranking_loss, coverage, average_precision, micro_f1, macro_f1]
    focus: [cosine]
    params:  # as in the study `commu`
      knn: {weights: distance, threshold: 0.3}
      lm: {ridge: 1.0e-6}
      nje: {forest_per_component: true, rescale: true}
      bir: {squared_margin: false}
    claims:
      commu-lead-survives:
        <<: &beats_cosine
          {learner: commu, classifiers: [knn, mlknn], rivals: [cosine], figure: wins_of_decided, at_least: 0.666,
           needs_datasets: 8}
        text: COMMU beats the original distance on the Yahoo sets without their empty rows
        rivals: [original]
        datasets: [society-nonempty, social, reference-nonempty, health-nonempty, education,
                   computers-nonempty, business-nonempty, arts-nonempty]
        needs_datasets: 4
      commu-beats-cosine-at-unit-length: {<<: *beats_cosine, text: COMMU beats cosine on rows of length 1}
      lm-beats-cosine-at-unit-length: {<<: *beats_cosine, text: LM beats cosine on rows of length 1, learner: lm}
      nje-beats-cosine-at-unit-length:
        {<<: *beats_cosine, text: NJE beats cosine on rows of length 1, learner: nje, needs_datasets: 5}
      bir-beats-cosine-at-unit-length: {<<: *beats_cosine, text: BiR beats cosine on rows of length 1, learner: bir}
