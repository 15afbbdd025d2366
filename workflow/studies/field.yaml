studies:
  field:
    title: Learned distances against the field's standard rivals
    caveat: >-
      The recommended model was designed on some of these sets, and only it and KRR (kernel ridge regression) choose
      their own scaling. LIMIC and LSMM see at most 50 principal components, untuned.
    datasets: [emotions, birds, scene, yeast, cal500, flags, foodtruck, image, chd49, gpositive-pseaac, plant-pseaac,
               water-quality, genbase, gpositive-go, virus-go, corel5k, arts, business, health, society, slashdot,
               enron, medical, llog, stackex-chess, bibtex, reuters-k500, ohsumed, 20ng, tmc2007-500]
    pairs: [[original, knn-tuned], [cosine, knn-tuned], [commu, knn-tuned], [lm-tuned, knn-tuned], [nje, knn-tuned],
            [bir, knn-tuned], [kernel-ridge, knn-tuned], [original, limic], [original, lsmm], [original, ilia],
            [original, ilia-mended], [original, mlknn], [original, br], [original, cc], [original, ecc], [original, lp],
            [original, rakel], [original, lift], [original, forest-br], [original, llsf], [original, glocal],
            [original, kernel-ridge-scores], [original, recommended]]
    focus: [bir]
    measures: [average_precision, micro_f1, macro_f1, subset_accuracy]
    params:
      nje: {forest_per_component: true, rescale: true}
      bir: {squared_margin: false}
      limic: &reduced {n_components: 50}
      lsmm: *reduced
    skip_from:
      nje: {}  # it runs on the large sets too
      limic: &costly {rows: 5000, labels: 40}  # they learn a matrix for each label
      lsmm: *costly
    folds: 5
    enough_held_out: 500
    scale: minmax
    decision: learned
