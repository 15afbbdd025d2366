downloads = labelmetric.jobs("download")


rule download:
    """Copy or download a data set's files, verify them, and record their checksums."""
    input:
        clock=clock(downloads),
    output:
        "results/store/sources/{dataset}.npz",
    log:
        "results/logs/sources/{dataset}.log",
    priority: downloads.priority
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=downloads.job,
    script:
        "../scripts/job.py"


models = labelmetric.jobs("fetch_model")


rule fetch_model:
    """Put a pretrained model in the cache, as a compute node may have no network."""
    input:
        clock=clock(models),
    output:
        "results/store/models/{dataset}/{form}.npz",
    log:
        "results/logs/models/{dataset}/{form}.log",
    priority: models.priority
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=models.job,
    script:
        "../scripts/job.py"


prepared = labelmetric.jobs("prepare")


rule prepare:
    """Read the files into features and labels."""
    input:
        receipt=prepared.input("receipt"),
        model=prepared.input("model"),
        clock=clock(prepared),
    output:
        "results/store/prepared/{dataset}.npz",
    log:
        "results/logs/prepared/{dataset}.log",
    priority: prepared.priority
    conda:
        ENVIRONMENT
    resources:
        **prepared.resources(),
    params:
        job=prepared.job,
    script:
        "../scripts/job.py"


images = labelmetric.jobs("prepare_images")


rule prepare_images:
    """Store images as thumbnails, pixels, a backbone's features or bags."""
    input:
        receipt=images.input("receipt"),
        model=images.input("model"),
        clock=clock(images),
    output:
        "results/store/images/{dataset}/{form}.npz",
    log:
        "results/logs/images/{dataset}/{form}.log",
    priority: images.priority
    conda:
        ENVIRONMENT
    resources:
        **images.resources(),
    params:
        job=images.job,
    script:
        "../scripts/job.py"


splits = labelmetric.jobs("split")


rule split:
    """Assign each row to the fold that tests it."""
    input:
        data=splits.input("data"),
        clock=clock(splits),
    output:
        "results/store/folds/{dataset}/{split}.npz",
    log:
        "results/logs/folds/{dataset}/{split}.log",
    priority: splits.priority
    conda:
        ENVIRONMENT
    resources:
        **splits.resources(),
    params:
        job=splits.job,
    script:
        "../scripts/job.py"
