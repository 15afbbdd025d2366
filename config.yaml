# The settings, and the two studies that run by default. The other studies are in workflow/studies/,
# and the data sets and methods in workflow/catalogue/.
# Every key is described in docs/configuration.md. Your own file is merged into this one:
# mappings add to what is here, lists replace it, and null removes an entry.

run: [commu, bir]  # the studies to run
only: []           # if given, narrows every study to these data sets
strict: false      # whether a catalogue set that cannot be had is an error
offline: false     # attempt no download; also LABELMETRIC_OFFLINE=1
mirror: null       # a folder or base URL holding <dataset>/<file>; also LABELMETRIC_MIRROR

seed: 0
folds: 10
repeats: 1         # of the cross-validation, each with new folds
stratify: false    # iterative stratification in place of a random split
inner_folds: 3     # for tuning inside each training fold
protocol: careful  # for a study that names none; the papers' studies name `paper`
convention: null   # of the measures, in place of the protocol's: neutral, paper, strict, sklearn, mulan or meka
scale: null        # likewise: auto, none, standard, minmax or unit; fitted on the training fold
search: exact      # or approximate, with the `approximate` extra
threads: 1         # for each fit job
partial_reports: [5000, 19000]  # a report is written before the data sets with so many rows or more start

studies:
  commu:
    title: COMMU, Compositional Metric Learning for Multi-Label Classification
    protocol: paper
    paper: commu
    datasets: [genbase, society, social, reference, health, education, computers, business, arts, yeast,
               corel5k, rcv1-subset1, corel16k001, eurlex-dc, eurlex-sm, eurlex]
    learners: [commu, lm, nje, original, bir, cosine]
    classifiers: [knn, mlknn]
    # Where the paper is silent, a default follows the method's own paper, then its authors' code, and then
    # agreement with its own published column on these sets. docs/reproduction.md gives each choice,
    # and workflow/studies/readings.yaml the other ways to make it.
    infer_on: [society, social, reference, health, education, computers, business, arts, yeast]
    params:
      knn: {weights: distance, threshold: 0.3}
      lm: {ridge: 1.0e-6}
      nje: {forest_per_component: true, rescale: true}
      bir: {squared_margin: false}
    # Our own claims; the paper's are in labelmetric/papers/. To beat a rival is to win twice as often as to lose.
    claims:
      commu-beats-cosine: &beats_cosine
        text: COMMU beats cosine distance
        learner: commu
        classifiers: [knn, mlknn]
        rivals: [cosine]
        figure: wins_of_decided
        at_least: 0.666
        needs_datasets: 8
      lm-beats-cosine: {<<: *beats_cosine, text: LM beats cosine distance, learner: lm}
      nje-beats-cosine: {<<: *beats_cosine, text: NJE beats cosine distance, learner: nje, needs_datasets: 5}
      bir-beats-cosine: {<<: *beats_cosine, text: BiR beats cosine distance, learner: bir}
    # The paper does not name the data sets of its Figs. 2 and 3.
    extras:
      pca:
        title: COMMU against COMMU-PCA (the paper's Fig. 2)
        datasets: [genbase, yeast, arts, business, computers]
        learners: [commu, commu-pca]
      controls:
        title: Variants of COMMU
        datasets: [genbase, yeast, arts, business, computers, education]
        learners: [commu, original, commu-untuned, commu-uniform, commu-converged, commu-unit, commu-identity]
    convergence: [commu-converged, commu-untuned]
    sweep:
      learner: commu
      datasets: [yeast, arts, education]
      values:
        alpha: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
        C: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
        theta: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]

  bir:
    title: BiR, Multi-Label Metric Learning with Bidirectional Representation
    protocol: paper
    paper: bir
    datasets: [scene, corel5k, delicious, eurlex-dc-full, eurlex-ed]
    pairs: [[original, plst], [original, mmoc], [original, knn], [original, mlknn], [lm, knn], [bir, knn],
            [cosine, knn]]
    claims:
      bir-beats-cosine-on-its-sets:
        <<: *beats_cosine
        text: BiR beats cosine distance on its paper's data sets
        learner: bir
        classifiers: [knn]
        needs_datasets: 3
    infer_on: [scene]
    params:
      knn: {weights: distance, threshold: 0.5}
      lm: {ridge: 10.0}
      bir: {squared_margin: false}
      bir-regression: {squared_margin: false}
    retrieval: true
    extras:
      regression:
        title: Real-valued targets (the paper's section 7.2)
        datasets: [enb, jura, wq]
        pairs: [[original, knn-regressor], [bir-regression, knn-regressor]]
