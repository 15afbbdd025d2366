# The whole 10 × 10 × 10 grid of the COMMU paper:
#   snakemake --cores 8 --configfile workflow/configs/full-grid.yaml
learners:
  commu:
    tune:
      alpha: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
      theta: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
      C: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
