# A data set's files and folds count by their keys. They are `ancient`, so that a copy's new date refits nothing.


rule download:
    """Copy or download a data set's files, verify them, and record their checksums."""
    output:
        "results/store/sources/{dataset}-{key}.npz",
    log:
        "results/logs/sources/{dataset}-{key}.log",
    priority: plan.priority
    localrule: True
    conda:
        wiring.ENVIRONMENT
    params:
        labelmetric=plan.program,
        title=plan.title,
        spec=plan.spec,
        sources=plan.unkeyed,
    shell:
        "printf %s {params.spec:q} | "
        "{params.labelmetric} download "
        "--sources {params.sources:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"


rule fetch_model:
    """Put a pretrained model in the cache, as a compute node may have no network."""
    output:
        "results/store/models/{key}.npz",
    log:
        "results/logs/models/{key}.log",
    priority: plan.priority
    localrule: True
    conda:
        wiring.ENVIRONMENT
    params:
        labelmetric=plan.program,
        title=plan.title,
        spec=plan.spec,
    shell:
        "printf %s {params.spec:q} | "
        "{params.labelmetric} fetch_model "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"


rule prepare:
    """Read the files into features and labels."""
    input:
        receipt=ancient(plan.input("receipt")),
        model=ancient(plan.input("model")),
    output:
        "results/store/prepared/{dataset}-{key}.npz",
    log:
        "results/logs/prepared/{dataset}-{key}.log",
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
        "{params.labelmetric} prepare --receipt {input.receipt:q} --model {input.model:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"


rule prepare_images:
    """Store images as thumbnails, pixels, a backbone's features or bags."""
    input:
        receipt=ancient(plan.input("receipt")),
        model=ancient(plan.input("model")),
    output:
        "results/store/images/{dataset}/{form}-{key}.npz",
    log:
        "results/logs/images/{dataset}/{form}-{key}.log",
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
        "{params.labelmetric} prepare_images --receipt {input.receipt:q} --model {input.model:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"


rule split:
    """Assign each row to the fold that tests it."""
    input:
        data=ancient(plan.input("data")),
    output:
        "results/store/folds/{dataset}-{key}.npz",
    log:
        "results/logs/folds/{dataset}-{key}.log",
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
        "{params.labelmetric} split --data {input.data:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"
