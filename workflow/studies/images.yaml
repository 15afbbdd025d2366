# It needs the `deep` extra.
studies:
  images:
    title: BiRDNN on raw images, at full size
    protocol: paper
    paper: bir-images
    datasets: [scene2000]
    pairs: [[original, miml], [original, attcnn], [birdnn, knn]]
    image_size: 128
    gpu: true
