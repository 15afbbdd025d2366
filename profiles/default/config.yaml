# Snakemake takes these defaults by itself, as they lie beside the Snakefile.
rerun-triggers: [mtime, software-env]  # each result's key covers its settings and its code
rerun-incomplete: true
quiet: host
scheduler: greedy  # which follows the priorities, and starts no solver
resources:
  machine: 1000  # local jobs never outgrow its CPUs or its memory, whatever --cores says
  gpu: 1
