studies:
  later:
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
