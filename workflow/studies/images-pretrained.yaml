# It needs the `deep` extra.
studies:
  images-pretrained:
    title: BiR on a pretrained backbone
    protocol: paper
    caveat: The backbone was trained on outside data, so this is a practical choice and no reproduction.
    datasets: [scene2000]
    pairs: [[bir-pretrained, knn], [pretrained, knn]]
    backbone: facebook/dinov2-small  # on huggingface.co, or a folder
    image_size: 126
