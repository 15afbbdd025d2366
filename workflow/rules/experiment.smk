rule fit:
    """Tune and fit one learner on a batch of folds, and keep the neighbours."""
    input:
        plan.inputs(wiring.FITS),
    output:
        wiring.FITS,
    log:
        "results/logs/fits/{name}.log",
    priority: plan.priority(wiring.FITS)
    conda:
        "../../envs/labelmetric.yaml"
    threads: plan.config.threads
    resources:
        **plan.resources(wiring.FITS),
    shell:
        wiring.STEP


rule sweep:
    """Score a learner as one parameter at a time varies."""
    input:
        plan.inputs(wiring.SWEEPS),
    output:
        wiring.SWEEPS,
    log:
        "results/logs/sweeps/{name}.log",
    conda:
        "../../envs/labelmetric.yaml"
    resources:
        **plan.resources(wiring.SWEEPS),
    shell:
        wiring.STEP


rule classify:
    """Vote over the stored neighbours of one data set, and measure the votes."""
    input:
        plan.inputs(wiring.SCORES),
    output:
        wiring.SCORES,
    log:
        "results/logs/scores/{name}.log",
    conda:
        "../../envs/labelmetric.yaml"
    resources:
        **plan.resources(wiring.SCORES),
    shell:
        wiring.STEP
