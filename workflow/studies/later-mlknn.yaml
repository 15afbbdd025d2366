studies:
  later-mlknn:
    title: LIMIC and LSMM with ML-kNN
    protocol: paper
    caveat: LIMIC and LSMM see at most 50 principal components, and keep their authors' penalties untuned.
    datasets: [emotions, birds, scene, yeast, arts, education]
    scale: {emotions: standard, birds: standard}  # their columns come in different units
    pairs: [[original, limic-mlknn], [original, lsmm-mlknn], [original, lsmm-clustered-mlknn],
            [commu, mlknn], [lm, mlknn], [original, mlknn], [original, recommended]]
    focus: [limic-mlknn, lsmm-mlknn, lsmm-clustered-mlknn]
    params: {limic-mlknn: &reduced {n_components: 50}, lsmm-mlknn: *reduced, lsmm-clustered-mlknn: *reduced}
