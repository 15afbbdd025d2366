rule download:
    """Copy or download a data set's files, verify them, and record where they came from."""
    output:
        wiring.SOURCES,
    log:
        "results/logs/sources/{name}.log",
    priority: wiring.BEFORE_FITS
    localrule: True
    conda:
        "../../envs/labelmetric.yaml"
    shell:
        wiring.STEP


rule prepare:
    """Read the files into features and labels."""
    input:
        plan.inputs(wiring.PREPARED),
    output:
        wiring.PREPARED,
    log:
        "results/logs/prepared/{name}.log",
    priority: wiring.BEFORE_FITS
    conda:
        "../../envs/labelmetric.yaml"
    resources:
        **plan.resources(wiring.PREPARED),
    shell:
        wiring.STEP


rule split:
    """Assign each row to the fold that tests it."""
    input:
        plan.inputs(wiring.FOLDS),
    output:
        wiring.FOLDS,
    log:
        "results/logs/folds/{name}.log",
    priority: wiring.BEFORE_FITS
    conda:
        "../../envs/labelmetric.yaml"
    resources:
        **plan.resources(wiring.FOLDS),
    shell:
        wiring.STEP
