# conda env create -f envs/labelmetric.yaml && conda activate labelmetric && pip install --no-deps .
# The versions are those of requirements.txt.
name: labelmetric
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - libarchive
  - pip:
      - fonttools==4.69.1
      - h5py==3.16.0
      - jinja2==3.1.6
      - joblib==1.6.0
      - libarchive-c==5.3
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - narwhals==2.31.0
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pillow==13.0.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pygments==2.21.1
      - pyyaml==6.0.5
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scikit-multilearn==0.2.0
      - scipy==1.17.1
      - skops==0.16.0
      - snakemake==9.27.2
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - urllib3==2.8.1
