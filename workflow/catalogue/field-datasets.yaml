# More data sets: the rest of the study `field`, and the splits of NJE's authors. docs/data.md gives the credit.
datasets:
  bibtex:
    shape: [7395, 1836, 159]
    domain: text
    cite: [bibtex, mulan]
    files:
      bibtex-train.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/bibtex/bibtex-train.arff
        sha256: 8dcc9de6e0b2cebaec8c1f4fac78431adeeb73cfd3ab879b530a66d366e59174
      bibtex-test.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/bibtex/bibtex-test.arff
        sha256: 9b03329cde64d3f994bdf7fbbac3f3b10fe185c311cb9ae725475f59c7f3f922
      bibtex.xml:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/bibtex/bibtex.xml
        sha256: 08fe20013c1e75dcf1888c185f5187c95e76495b8518ce289b4d3afce38d1232
  cal500:
    shape: [502, 68, 174]
    domain: music
    cite: [cal500, mulan]
    files:
      cal500.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/cal500/cal500.arff
        sha256: cfe6097ba5fd6e8584e54911ab9783dcab34e898446b7c9370c71d477eae56d3
      cal500.xml:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/cal500/cal500.xml
        sha256: 877e128531268d7661faa3e44f7bb43cbcda829c0895e49879168775b192728c
  enron:
    shape: [1702, 1001, 53]
    domain: text
    cite: [enron, mulan]
    files:
      enron-train.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/enron/enron-train.arff
        sha256: 2988cefc1cdf7a8004a20ef84615cc8fa1b5d7434c16687283b41454e2d9d194
      enron-test.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/enron/enron-test.arff
        sha256: 2f3aad54a8f54caaab4ab01246fe9dd385ba944a2633028f52747b57eac5474e
      enron.xml:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/enron/enron.xml
        sha256: ed40c92d7f613eed51714912cab10dddc4ce456262137d8fef230d44c7f4457b
  flags:
    shape: [194, 43, 7]
    domain: images
    cite: [flags, mulan]
    files:
      flags-train.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/flags/flags-train.arff
        sha256: 1861cdab7f8baf1aef6fb6198f304465ddfd99b7f9a435337c604119522df3c5
      flags-test.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/flags/flags-test.arff
        sha256: 09f6136fae47dcc2f0f491efd6401a11072cbfb0bfbb2666c63b35bb06aeeb16
      flags.xml:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/flags/flags.xml
        sha256: 7c9ed21a91b716b91f811323e20ee5a260ea2da62a5edcfeb1b91ec855a48f17
  foodtruck:
    shape: [407, 31, 12]
    domain: survey
    cite: [foodtruck, mulan]
    files:
      foodtruck.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/foodtruck/foodtruck.arff
        sha256: f69e028cd3427b009a2b3147d78e6c955bc43c9dc1434d23e589a206fa332be3
      foodtruck.xml:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/foodtruck/foodtruck.xml
        sha256: a018e2a20480ef0c90c588ecc0bc4912f272a091fc26b00482377338e48b0c0d
  medical:
    shape: [978, 1449, 45]
    domain: text
    cite: [medical, mulan]
    files:
      medical-train.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/medical/medical-train.arff
        sha256: c764f45756ab1c553b8b4eaaf5605a5610a43bbbcf37492d0f1a12bf9c9e2244
      medical-test.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/medical/medical-test.arff
        sha256: 6be472e75a6c0b0916187f343a398011b1b26f8f0ddc682c575312ad3532f6c4
      medical.xml:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/medical/medical.xml
        sha256: 51fa9d5c09e48caff3f0a0c75db1c9aa85944f8e35451f3ad8bd56fc422286ce
  tmc2007-500:
    shape: [28596, 500, 22]
    domain: text
    cite: [tmc2007, mulan]
    files:
      tmc2007-500-train.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/tmc2007/tmc2007-500-train.arff
        sha256: edfe7b7615c6f80e54c92a214437610d1ae36560c5cc6c4253b51c434d258273
      tmc2007-500-test.arff:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/tmc2007/tmc2007-500-test.arff
        sha256: b24f9c3f1eba77c9da0bbaff093ba41d331b7351be0167a8e1e3852c62e25e38
      tmc2007-500.xml:
        url: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/tmc2007/tmc2007-500.xml
        sha256: cb6a67c8ae72fd9b47d89f77aa5b7f6cafb4ba9c20b1124c65a95a3f2caec38d
  20ng:
    shape: [19300, 1006, 20]
    domain: text
    cite: [20ng]
    files:
      20ng.arff:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/20ng.arff
        sha256: 26ff56e23724c62f48bc2f54849fdab2d9dc56a333472058d6824658faa02d65
      20ng.xml:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/20ng.xml
        sha256: f23d3941fb21e9d0213ccefd3c203ae60ca79d17fd301f6b862be85a0e51c4eb
  image:
    shape: [2000, 294, 5]
    domain: images
    cite: [mlknn]
    files:
      image-train.arff:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/image-train.arff
        sha256: 26bdac46f5eda9aa44adf8496787242a5a9d3cd2c5fa284d36b9d5221e0b92b6
      image-test.arff:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/image-test.arff
        sha256: 7ae850e486b4490b2fa55a06c0b67f2b5bf5406fbf9f2b80fc78acffa2066a26
      image.xml:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/image.xml
        sha256: d1feb933924093f582052b20a1c1417ebcca5ca6267c5973fdc32a2f49014afc
  llog:
    shape: [1460, 1004, 75]
    domain: text
    cite: [llog]
    files:
      llog.arff:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/llog.arff
        sha256: c680833ef5163d67a6a13c06c277420abb125c164a30b0fcf874383324d3cf95
      llog.xml:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/llog.xml
        sha256: 5110d363b6d047c96ca27769d7f033cd8c195e9701e7107e1071d4b7ae51195b
  ohsumed:
    shape: [13929, 1002, 23]
    domain: text
    cite: [ohsumed]
    files:
      ohsumed.arff:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/ohsumed.arff
        sha256: bf7671968db70a99a684d2d6f3a11a7dbf5e956681856eb5f008b9e9ee76fe1e
      ohsumed.xml:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/ohsumed.xml
        sha256: d94524f27a1d49510e5477c5b1f67f63c780d1e84fe12a658acaa4c1acb4ee9e
  reuters-k500:
    shape: [6000, 500, 103]
    domain: text
    cite: [rcv1, llog]
    files:
      reuters-k500.arff:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/reuters-k500.arff
        sha256: 5c46dd9db9cda3e0c61c0c686449d02c28c821c97a9fae3e4748d2f5224425aa
      reuters-k500.xml:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/reuters-k500.xml
        sha256: 2e83bb0ae7abe26e8e3639f81e5eb91ee54079dd5373481f56e223c5848b37c1
  stackex-chess:
    shape: [1675, 585, 227]
    domain: text
    cite: [stackex]
    files:
      stackex-chess.arff:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/stackex-chess.arff
        sha256: 20749465847aad2771740b1fc636cfa91315c6b2d4e24c33193dbf5beb39a3f6
      stackex-chess.xml:
        url: https://raw.githubusercontent.com/mrapp-ke/Boomer/af6245ffcd5c771ca1823e0ed74497291b407c69/data/stackex-chess.xml
        sha256: 4f90448fd74fdcb3e9df74e73df5c564399c5e76be76fae1a3c4003b418fd893
  chd49:
    shape: [555, 49, 6]
    domain: medicine
    cite: [chd49]
    files:
      CHD_49.arff:
        url: https://raw.githubusercontent.com/AiXia520/MLWSE/3d31453cce4d26bac6e18f38fe2f6d08c6f74f6f/baseline/src/data/CHD_49.arff
        sha256: fc2a8af6745e0cd7b0f4d19434c618d3347cfdc2bd662dcab294b3b79c888002
      CHD_49.xml:
        url: https://raw.githubusercontent.com/AiXia520/MLWSE/3d31453cce4d26bac6e18f38fe2f6d08c6f74f6f/baseline/src/data/CHD_49.xml
        sha256: 97a2129d602cf675cca009cf303b441e9d7e57cefdf7758e62b6ad17c1edbc74
  gpositive-go:
    shape: [519, 912, 4]
    domain: biology
    cite: [proteins]
    files:
      GpositiveGO.arff:
        url: https://raw.githubusercontent.com/AiXia520/MLWSE/3d31453cce4d26bac6e18f38fe2f6d08c6f74f6f/data/GpositiveGO/GpositiveGO.arff
        sha256: b4272ecf51387126c149eae284fceaebe38c6c0d28ae7bc13adaa5d4a32b8e80
      GpositiveGO.xml:
        url: https://raw.githubusercontent.com/AiXia520/MLWSE/3d31453cce4d26bac6e18f38fe2f6d08c6f74f6f/data/GpositiveGO/GpositiveGO.xml
        sha256: d11d99be4f360d3fc79ea7d3a01c28d275ba90712a3b661640db87fc40c7c077
  gpositive-pseaac:
    shape: [519, 440, 4]
    domain: biology
    cite: [proteins]
    files:
      GpositivePseAAC.arff:
        url: https://raw.githubusercontent.com/AiXia520/MLWSE/3d31453cce4d26bac6e18f38fe2f6d08c6f74f6f/baseline/src/data/GpositivePseAAC.arff
        sha256: 4118f670711cad088bdddbdc0f4aa0a47c43b236b20c72f7fda48af3933b495b
      GpositivePseAAC.xml:
        url: https://raw.githubusercontent.com/AiXia520/MLWSE/3d31453cce4d26bac6e18f38fe2f6d08c6f74f6f/baseline/src/data/GpositivePseAAC.xml
        sha256: d11d99be4f360d3fc79ea7d3a01c28d275ba90712a3b661640db87fc40c7c077
  plant-pseaac:
    shape: [978, 440, 12]
    domain: biology
    cite: [proteins]
    files:
      PlantPseAAC.arff:
        url: https://raw.githubusercontent.com/eldarfin/LD3-Label-Dependency-Drift-Detector/283c55d114ef0ceea1ba1283eb7039c1d1704bde/datasets/PlantPseAAC.arff
        sha256: 7d2eecc9abc6276e2956ef6a47cd3a5800cbf7ef77271d27d6bf5ed820e22d78
  virus-go:
    shape: [207, 749, 6]
    domain: biology
    cite: [proteins]
    files:
      VirusGO.arff:
        url: https://raw.githubusercontent.com/AiXia520/MLWSE/3d31453cce4d26bac6e18f38fe2f6d08c6f74f6f/data/VirusGO/VirusGO.arff
        sha256: 8296cd8d4361b71f65eca12865588db2f8d8a1a602e8afa6f2cb33ace35d3c22
      VirusGO.xml:
        url: https://raw.githubusercontent.com/AiXia520/MLWSE/3d31453cce4d26bac6e18f38fe2f6d08c6f74f6f/data/VirusGO/VirusGO.xml
        sha256: c2b73712ba2c4e9d751159c5e2246d061d2095805237750f3f4dd554536617d0
  water-quality:
    shape: [1060, 16, 14]
    domain: biology
    cite: [water-quality]
    files:
      Water-quality.arff:
        url: https://raw.githubusercontent.com/AiXia520/MLWSE/3d31453cce4d26bac6e18f38fe2f6d08c6f74f6f/data/Water-quality/Water-quality.arff
        sha256: fb2a9c64ab4097e0f3d529b442a4b98ebce18f68e32c2ed9e25ac167456c4253
      Water-quality.xml:
        url: https://raw.githubusercontent.com/AiXia520/MLWSE/3d31453cce4d26bac6e18f38fe2f6d08c6f74f6f/data/Water-quality/Water-quality.xml
        sha256: bf6e17f84cdc4aa90bbe15c63ccbea876eee23222ed15da79b708996fa5c099f
  nje-emotions:
    shape: [593, 72, 6]
    domain: music
    cite: [emotions, nje]
    split: predefined
    files:
      emotions-train.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/emotions/emotions-train.arff
        sha256: 8f054eecee9d8af8a58d2390e27ce9bcb5bc59366e5c2c55360d2527f39bcad8
      emotions-test.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/emotions/emotions-test.arff
        sha256: 842658586450352862e1faea6b5420f7059ea12bd94514f15833ab00acd68013
  nje-enron:
    shape: [1702, 1001, 53]
    domain: text
    cite: [enron, nje]
    split: predefined
    files:
      enron-train.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/enron/enron-train.arff
        sha256: 589fe73823f7af77987dff98205c90b52568d7b31a317420a1bad428e070f585
      enron-test.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/enron/enron-test.arff
        sha256: 19f70d88d44e0b63f42753b6797db7007633d8e42ae61f9b03a08816accc58be
  nje-genbase:
    shape: [662, 1185, 27]
    domain: biology
    cite: [genbase, nje]
    split: predefined
    files:
      genbase-train.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/genbase/genbase-train.arff
        sha256: 127157c9e1920afc09ac1541e158c4cc42050779795e901e876bc59f2b8abca4
      genbase-test.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/genbase/genbase-test.arff
        sha256: f131d00af106158c45e84f7bae59bf69d091c029c89649791501be1429fc9ece
  nje-medical:
    shape: [978, 1449, 45]
    domain: text
    cite: [medical, nje]
    split: predefined
    files:
      medical-train.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/medical/medical-train.arff
        sha256: 208e20d599383c593de1c4e0b75d3088a035b06ba372a20d458046ffeda61299
      medical-test.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/medical/medical-test.arff
        sha256: efa72a5641938f346a90d42fe879299258bd79376fdd37c2d4006167df158fda
  nje-scene:
    shape: [2407, 294, 6]
    domain: images
    cite: [scene, nje]
    split: predefined
    files:
      scene-train.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/scene/scene-train.arff
        sha256: 1447b5395fa7f391d966f08e638aa773184184bc04b5b60a08d28b6d2a40098e
      scene-test.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/scene/scene-test.arff
        sha256: 377b0a88c2c3ac22a9fdf5d15a1a9ff371dd2a7a96172c871c0f7ce24e9578d5
  nje-yeast:
    shape: [2417, 103, 14]
    domain: biology
    cite: [yeast, nje]
    split: predefined
    files:
      yeast-train.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/yeast/yeast-train.arff
        sha256: e836904cab63ba0f09d11f744cec080dd251bcdefd0eb6f11539d02cd37f4d6c
      yeast-test.arff:
        url: https://raw.githubusercontent.com/henrygouk/meka-metric-learning/6bf527b5e7b86f10af777816a711ff96da070c5c/datasets/yeast/yeast-test.arff
        sha256: f6aae53c9bbacbadb0f9f9c8af3015b64eee8d85997c4c4ce8a42e0548e3d115
