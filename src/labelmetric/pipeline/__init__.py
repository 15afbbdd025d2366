"""What the workflow's jobs are, and the code that does them. Snakemake decides when and where they run."""
