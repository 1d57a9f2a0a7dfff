# conda env create -f environment.yml && conda activate rescaps
# Then `jupyter-book build .` builds the book, and `pytest` runs the tests.
name: rescaps
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
