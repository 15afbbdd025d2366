rule fit:
    """Tune and fit one learner on a batch of folds, and keep the neighbours."""
    input:
        data=ancient(plan.input("data")),
        folds=ancient(plan.input("folds")),
    output:
        "results/store/fits/{dataset}/{method}-{key}/folds-{first}-{last}.npz",
    log:
        "results/logs/fits/{dataset}/{method}-{key}/folds-{first}-{last}.log",
    priority: plan.priority
    conda:
        wiring.ENVIRONMENT
    threads: plan.config.threads
    resources:
        **plan.resources(),
    params:
        labelmetric=plan.program,
        title=plan.title,
        spec=plan.spec,
        skip=plan.unkeyed,
    shell:
        "printf %s {params.spec:q} | "
        "{params.labelmetric} fit --data {input.data:q} --folds {input.folds:q} "
        "--first {wildcards.first} --last {wildcards.last} --skip {params.skip:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"


rule receive:
    """Check and store predictions that were made elsewhere."""
    input:
        data=ancient(plan.input("data")),
        folds=ancient(plan.input("folds")),
    output:
        "results/store/received/{dataset}/{method}-{key}/folds.npz",
    log:
        "results/logs/received/{dataset}/{method}-{key}/folds.log",
    priority: plan.priority
    conda:
        wiring.ENVIRONMENT
    resources:
        **plan.resources(),
    params:
        labelmetric=plan.program,
        title=plan.title,
        spec=plan.spec,
    shell:
        "printf %s {params.spec:q} | "
        "{params.labelmetric} receive --data {input.data:q} --folds {input.folds:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"


rule sweep:
    """Score a method as one parameter at a time varies."""
    input:
        data=ancient(plan.input("data")),
        folds=ancient(plan.input("folds")),
    output:
        "results/store/sweeps/{dataset}-{key}.npz",
    log:
        "results/logs/sweeps/{dataset}-{key}.log",
    priority: plan.priority
    conda:
        wiring.ENVIRONMENT
    resources:
        **plan.resources(),
    params:
        labelmetric=plan.program,
        title=plan.title,
        spec=plan.spec,
    shell:
        "printf %s {params.spec:q} | "
        "{params.labelmetric} sweep --data {input.data:q} --folds {input.folds:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"


rule classify:
    """Vote over the stored neighbours of one data set, and measure the votes."""
    input:
        data=ancient(plan.input("data")),
        folds=ancient(plan.input("folds")),
        fits=plan.input("fits"),
    output:
        "results/store/scores/{study}/{dataset}-{key}.npz",
    log:
        "results/logs/scores/{study}/{dataset}-{key}.log",
    priority: plan.priority
    conda:
        wiring.ENVIRONMENT
    resources:
        **plan.resources(),
    params:
        labelmetric=plan.program,
        title=plan.title,
        spec=plan.spec,
    shell:
        "printf %s {params.spec:q} | "
        "{params.labelmetric} classify --data {input.data:q} --folds {input.folds:q} --fits {input.fits:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"
