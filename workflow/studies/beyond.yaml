studies:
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
