studies:
  nje:
    title: NJE, Learning Distance Metrics for Multi-Label Classification
    protocol: paper
    paper: nje
    datasets: [nje-emotions, nje-enron, nje-genbase, nje-medical, nje-scene, nje-yeast]
    pairs: [[original, br-knn], [original, mlknn], [original, ecc-knn], [nje, br-knn], [nje, mlknn], [nje, chain-knn]]
    params: {nje: {forest_per_component: true, rescale: true}}
    # All as in Meka. Its threshold looks at the test rows' scores, so no other study has it.
    scale: minmax
    decision: cardinality
    convention: meka
