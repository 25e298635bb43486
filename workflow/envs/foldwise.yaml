# From the checkout: conda env create --file workflow/envs/foldwise.yaml
name: foldwise
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint=../../constraints.txt
      - ../..[slurm]
