"""From methods and data to scores and verdicts. Nothing here knows of the config or of Snakemake."""
