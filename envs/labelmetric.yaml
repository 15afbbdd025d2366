# micromamba create -f envs/labelmetric.yaml, activate it, then: pip install --no-deps .
name: labelmetric
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - libarchive
  - pip:
      - -r requirements.txt
