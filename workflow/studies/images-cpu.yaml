# It needs the `deep` extra.
studies:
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
