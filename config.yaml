# Settings and studies; the data sets and methods are in workflow/catalogue/.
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
    # agreement with its own published column on these sets. docs/reproduction.md gives each choice.
    infer_on: [society, social, reference, health, education, computers, business, arts, yeast]
    params: &commu_params
      knn: {weights: distance, threshold: 0.3}
      lm: {ridge: 1.0e-6}
      nje: &nje_params {forest_per_component: true, rescale: true}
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
    # The other ways to make those choices, which the study `readings` runs.
    readings:
      ridge-1: &ridge_1 {choice: LM's ridge, learners: {lm: {params: {ridge: 1.0}}}}
      ridge-tuned:
        choice: LM's ridge
        learners: {lm: {tune: {ridge: [1.0e-6, 1.0, 100.0]}}}
        # An option that tunes costs too much on the larger sets, which keep the default.
        datasets: &small [genbase, society, social, reference, health, education, computers, business, arts, yeast]
      zero-never-wins:
        choice: Whether tuning may choose all-zero weights
        learners: {commu: {fallback_may_win: false}, commu-pca: {fallback_may_win: false}}
        datasets: *small
      k-3-10:
        choice: COMMU's triplets
        learners: {commu: &few {params: {n_similar: 3}}, commu-pca: *few}
        datasets: *small
      k-20-20:
        choice: COMMU's triplets
        learners: {commu: &many {params: {n_similar: 20, n_dissimilar: 20}}, commu-pca: *many}
        datasets: *small
      full-grid: {choice: COMMU's search, learners: {commu: {tuning: grid}}, datasets: [genbase, arts, yeast]}
      one-forest: {choice: NJE's forests, learners: {nje: {params: {forest_per_component: false, rescale: false}}}}
      majority: &majority
        choice: The kNN vote
        classifiers: {knn: {params: {weights: uniform, threshold: 0.5}}}
      weighted-half: &weighted_half {choice: The kNN vote, classifiers: {knn: {params: {threshold: 0.5}}}}
      duplicates-share: &duplicates_share
        choice: The kNN vote
        classifiers: {knn: {params: {weights: capped}}}
        evidence: Under 1/d a duplicate of the test row votes alone, and some data sets have many.
      three-neighbors: &three_neighbors
        choice: The kNN vote
        classifiers: {knn: {params: {n_neighbors: 3}}}
        by_agreement: true
      ties-worst: &ties_worst {choice: Tied scores, ties: worst}
      ties-lower: &ties_lower {choice: Tied scores, ties: lower_label}
      coverage-ties:
        choice: Tied scores
        ties: {coverage: lower_label}
        evidence: The code of LSMM, from the same laboratory, ranks ties so in coverage alone.
      nje-ties:
        choice: Tied scores
        ties: {ranking_loss: lower_label}
        ties_for: [nje]
        evidence: NJE's authors ran Meka, which breaks ties by index. The direction was found by agreement.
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
      bir-beats-cosine-on-its-sets: &bir_beats_cosine
        <<: *beats_cosine
        text: BiR beats cosine distance on its paper's data sets
        learner: bir
        classifiers: [knn]
        needs_datasets: 3
    infer_on: [scene]
    params: &bir_params
      knn: {weights: distance, threshold: 0.5}
      lm: {ridge: 10.0}
      bir: {squared_margin: false}
      bir-regression: {squared_margin: false}
    readings:
      squared-margin:
        choice: BiR's margin
        learners: {bir: {params: {squared_margin: true}}}
        datasets: &quick [scene, corel5k]
      ridge-0: {choice: LM's ridge, learners: {lm: {params: {ridge: 1.0e-6}}}, datasets: *quick}
      ridge-1: {choice: LM's ridge, learners: {lm: {params: {ridge: 1.0}}}, datasets: *quick}
      majority: *majority
      weighted-third: &weighted_third {choice: The kNN vote, classifiers: {knn: {params: {threshold: 0.3}}}}
      duplicates-share: *duplicates_share
      three-neighbors: *three_neighbors
      plst-third: {choice: PLST's threshold, classifiers: {plst: {params: {threshold: 0.3}}}}
    retrieval: true
    extras:
      regression:
        title: Real-valued targets (the paper's section 7.2)
        datasets: [enb, jura, wq]
        pairs: [[original, knn-regressor], [bir-regression, knn-regressor]]

  # Cosine distance ignores a row's length, and a learner may gain from that too. Here every row has length 1.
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
    params: *commu_params
    claims:
      commu-lead-survives:
        <<: *beats_cosine
        text: COMMU beats the original distance on the Yahoo sets without their empty rows
        rivals: [original]
        datasets: &yahoo [society-nonempty, social, reference-nonempty, health-nonempty, education,
                          computers-nonempty, business-nonempty, arts-nonempty]
        needs_datasets: 4
      commu-beats-cosine-at-unit-length: {<<: *beats_cosine, text: COMMU beats cosine on rows of length 1}
      lm-beats-cosine-at-unit-length: {<<: *beats_cosine, text: LM beats cosine on rows of length 1, learner: lm}
      nje-beats-cosine-at-unit-length:
        {<<: *beats_cosine, text: NJE beats cosine on rows of length 1, learner: nje, needs_datasets: 5}
      bir-beats-cosine-at-unit-length: {<<: *beats_cosine, text: BiR beats cosine on rows of length 1, learner: bir}
    readings:
      ridge-1: *ridge_1
      zero-never-wins:
        choice: Whether tuning may choose all-zero weights
        learners: {commu: {fallback_may_win: false}}
        datasets: *yahoo
      majority: *majority
      weighted-half: *weighted_half
      ties-worst: *ties_worst
      ties-lower: *ties_lower

  bir-unit-length:
    title: BiR's data sets with every row of length 1
    protocol: paper
    datasets: [scene, corel5k, delicious]
    scale: {scene: unit, corel5k: unit, delicious: unit}
    pairs: [[lm, knn], [bir, knn], [cosine, knn]]
    measures: [micro_f1, example_f1]
    focus: [cosine]
    params: *bir_params
    claims:
      bir-beats-cosine-on-its-sets-at-unit-length:
        {<<: *bir_beats_cosine, text: BiR beats cosine on its paper's data sets with rows of length 1}
    readings:
      majority: *majority
      weighted-third: *weighted_third

  readings:
    title: The claims under other readings
    readings_of: [commu, bir, unit-length, bir-unit-length]
    datasets: [genbase, society, social, reference, health, education, computers, business, arts, yeast,
               corel5k, rcv1-subset1, corel16k001, scene, delicious, society-nonempty, reference-nonempty,
               health-nonempty, computers-nonempty, business-nonempty, arts-nonempty]

  nje:
    title: NJE, Learning Distance Metrics for Multi-Label Classification
    protocol: paper
    paper: nje
    datasets: [nje-emotions, nje-enron, nje-genbase, nje-medical, nje-scene, nje-yeast]
    pairs: [[original, br-knn], [original, mlknn], [original, ecc-knn], [nje, br-knn], [nje, mlknn], [nje, chain-knn]]
    params: {nje: *nje_params}
    # All as in Meka. Its threshold looks at the test rows' scores, so no other study has it.
    scale: minmax
    decision: cardinality
    convention: meka

  field:
    title: Learned distances against the field's standard rivals
    datasets: [emotions, birds, scene, yeast, cal500, flags, foodtruck, image, chd49, gpositive-pseaac, plant-pseaac,
               water-quality, genbase, gpositive-go, virus-go, corel5k, arts, business, health, society, slashdot,
               enron, medical, llog, stackex-chess, bibtex, reuters-k500, ohsumed, 20ng, tmc2007-500]
    pairs: [[original, knn-tuned], [cosine, knn-tuned], [commu, knn-tuned], [lm-tuned, knn-tuned], [nje, knn-tuned],
            [bir, knn-tuned], [original, mlknn], [original, br], [original, cc], [original, ecc], [original, lp],
            [original, rakel], [original, lift], [original, forest-br], [original, recommended]]
    focus: [recommended, cosine, forest-br]
    measures: [average_precision, micro_f1, macro_f1, subset_accuracy]
    params: {nje: *nje_params, bir: {squared_margin: false}}
    skip_from: {cc: &large {rows: 5000}, ecc: *large, lp: *large, rakel: *large, lift: *large, forest-br: *large}
    folds: 5
    enough_held_out: 500
    scale: minmax
    decision: learned

  beyond:
    title: Beyond the papers
    protocol: paper
    datasets: [genbase, society, social, reference, health, education, computers, business, arts, yeast,
               corel5k, rcv1-subset1, corel16k001, scene, delicious]
    learners: [original]
    classifiers: [recommended, regression-only, logistic, extra-trees]
    against_best_published: true
    extras:
      ablation:
        title: The recommended model without each of its parts
        datasets: [yeast, scene, arts, health, birds]
        learners: [original]
        classifiers: [recommended, no-kernel, no-forest, no-machines, no-scaling, no-leave-one-out, vote-only,
                      regression-only, ten-neighbors, fixed-threshold]
      unseen:
        title: Data sets outside the papers
        datasets: [emotions, birds, slashdot]
        learners: [original]
        classifiers: [recommended, regression-only, logistic, extra-trees, mlknn]

  later: &later
    title: Later methods with a distance for each label, LIMIC and LSMM
    protocol: paper
    caveat: LIMIC and LSMM see at most 50 principal components, and keep their authors' penalties untuned.
    datasets: [emotions, birds, scene, yeast, arts, education]
    scale: {emotions: standard, birds: standard}  # their columns come in different units
    pairs: [[original, limic], [original, lsmm], [original, lsmm-clustered], [original, limic-unlearned],
            [commu, knn], [lm, knn], [original, knn], [original, recommended]]
    focus: [limic, lsmm, lsmm-clustered]
    params:
      knn: {weights: distance}
      limic: &reduced {n_components: 50}
      limic-unlearned: *reduced
      lsmm: *reduced
      lsmm-clustered: *reduced

  later-mlknn:
    <<: *later
    title: LIMIC and LSMM with ML-kNN
    pairs: [[original, limic-mlknn], [original, lsmm-mlknn], [original, lsmm-clustered-mlknn],
            [commu, mlknn], [lm, mlknn], [original, mlknn], [original, recommended]]
    focus: [limic-mlknn, lsmm-mlknn, lsmm-clustered-mlknn]
    params: {limic-mlknn: *reduced, lsmm-mlknn: *reduced, lsmm-clustered-mlknn: *reduced}

  # The image studies need the `deep` extra.
  images:
    title: BiRDNN on raw images, at full size
    protocol: paper
    paper: bir-images
    datasets: [scene2000]
    pairs: [[original, miml], [original, attcnn], [birdnn, knn]]
    image_size: 128
    gpu: true

  images-cpu:
    title: BiRDNN on raw images, reduced for a CPU
    protocol: paper
    paper: bir-images
    caveat: Reduced from the paper, with 32-pixel images, a narrow trunk and at most 30 epochs.
    datasets: [scene2000]
    pairs: [[original, miml], [original, attcnn], [birdnn, knn]]
    image_size: 32
    params:
      attcnn: {channels: [16, 32, 64, 128], max_epochs: 30, batch_size: 32}
      birdnn: {channels: [16, 32, 64, 128], max_epochs: 30, batch_size: 32}

  images-pretrained:
    title: BiR on a pretrained backbone
    protocol: paper
    caveat: The backbone was trained on outside data, so this is a practical choice and no reproduction.
    datasets: [scene2000]
    pairs: [[bir-pretrained, knn], [pretrained, knn]]
    backbone: facebook/dinov2-small  # on huggingface.co, or a folder
    image_size: 126
