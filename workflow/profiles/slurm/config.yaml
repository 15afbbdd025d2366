# snakemake --profile workflow/profiles/slurm
# Each job asks for memory and time by its data's size, and for twice as much on each retry.
executor: slurm
jobs: 100
local-cores: 2
retries: 2
keep-going: true
latency-wait: 60
slurm-status-command: squeue  # sacct stays silent about failures on a cluster without accounting
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
