# The whole 10 × 10 × 10 grid of the COMMU paper:
#   snakemake --cores 8 --configfile workflow/configs/full-grid.yaml
learners:
  commu: {tuning: grid}
