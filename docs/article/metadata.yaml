# The metadata that ReScience C asks for. build.py puts the title, the author and the abstract into the PDF.
# What is blank is known only once the article is submitted, or accepted.
title: "[Re] Two learned distances for multi-label classification, COMMU and BiR: a partial replication"
authors:
  - name: The labelmetric project
    orcid:
    email:
    affiliations: "*"
affiliations: []
keywords: metric learning, multi-label classification, nearest neighbours, Python, Snakemake
code:
  - url:
  - doi:
  - swh:
data:
  - url:
  - doi:
replication:
  - cite: >-
      Y.-P. Sun and M.-L. Zhang. Compositional metric learning for multi-label classification. Frontiers of Computer
      Science 15(5), 155320, 2021. Also: Anonymous. Multi-label metric learning with bidirectional representation deep
      neural networks. Manuscript.
  - bib: commu
  - url:
  - doi: 10.1007/s11704-020-9294-7
abstract: >-
  COMMU and BiR learn a distance under which a row's nearest neighbours predict its labels better. We found no code for
  either, so we wrote both anew, with their rivals, and ran the papers' tables on every data set that we could get. A
  little over half of COMMU's numbers come again closely, and under half of BiR's. COMMU beats the Euclidean distance, as its
  paper says, but on its eight sets of web pages only because a few empty rows harm the Euclidean distance. Cosine distance,
  which learns nothing and which neither paper tries, beats COMMU. BiR beats cosine distance in average precision and F1.
  COMMU's lead over one other learned distance depends on a setting that its paper leaves open, and that over the second is
  much smaller than printed. On 30 data sets under one protocol, neither method
  beats a logistic regression for each label, and neighbours among the predictions of a kernel ridge regression do better
  than both.
bibliography: ../../src/labelmetric/papers/references.bib
type: Replication
domain: Machine Learning
language: Python
review:
  - url:
contributors: []
dates:
  - received:
  - accepted:
  - published:
article:
  - number:
  - doi:
  - url:
journal:
  - name: ReScience C
  - issn: 2430-3658
  - volume:
  - issue:
