# Everything is made in the store, under its digest, and then copied to its fixed name.
# Those copies are marked `update`, since Snakemake would else delete whatever is there.


rule tables:
    """Write a study's claims, tables, figures and comparison with its paper."""
    input:
        scores=plan.input("scores"),
        sweeps=plan.input("sweeps"),
    output:
        report(
            directory("results/store/studies/{study}-{key}"),
            patterns=["{table}.csv", "tables/{table}.csv", "figures/{figure}.png"],
            category="{study}",
        ),
    log:
        "results/logs/studies/{study}-{key}.log",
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
        "{params.labelmetric} tables --scores {input.scores:q} --sweeps {input.sweeps:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"


rule pair:
    """Write one pair's scores."""
    input:
        scores=plan.input("scores"),
    output:
        directory("results/store/pairs/{dataset}-{key}"),
    log:
        "results/logs/pairs/{dataset}-{key}.log",
    localrule: True
    conda:
        wiring.ENVIRONMENT
    params:
        labelmetric=plan.program,
        title=plan.title,
        spec=plan.spec,
    shell:
        "printf %s {params.spec:q} | "
        "{params.labelmetric} pair --scores {input.scores:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"


rule summarise:
    """Write the report and the provenance."""
    input:
        studies=plan.input("studies"),
        receipts=plan.input("receipts"),
    output:
        directory("results/store/reports/{key}"),
    log:
        "results/logs/reports/{key}.log",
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
        "{params.labelmetric} summarise --studies {input.studies:q} --receipts {input.receipts:q} "
        "--spec - --output {output:q} --title {params.title:q} --log {log:q}"


rule publish_study:
    """Copy a study's whole folder."""
    input:
        made=plan.made,
    output:
        update("results/{study}/scores.csv"),
        update("results/{study}/comparison.csv"),
        update("results/{study}/claims.csv"),
    log:
        "results/logs/published/{study}.log",
    wildcard_constraints:
        study=plan.study_names(),
    localrule: True
    conda:
        wiring.ENVIRONMENT
    params:
        labelmetric=plan.program,
        title="publish {study}",
    shell:
        "{params.labelmetric} publish --made {input.made:q} "
        "--output {output:q} --title {params.title:q} --log {log:q}"


rule publish_part:
    """Copy one table or figure, when it is asked for by name."""
    input:
        made=plan.made,
    output:
        update("results/{study}/{part}"),
    log:
        "results/logs/published/{study}/{part}.log",
    wildcard_constraints:
        study=plan.study_names(),
        part=r"(tables|figures)/[^/]+|(diff|paper)\.md|(fits|sensitivity|convergence|alternatives)\.csv|study\.json|references\.bib",
    localrule: True
    conda:
        wiring.ENVIRONMENT
    params:
        labelmetric=plan.program,
        title="publish {study}",
        part="{part}",
    shell:
        "{params.labelmetric} publish --made {input.made:q} "
        "--part {params.part:q} "
        "--output {output:q} --title {params.title:q} --log {log:q}"


rule publish_folder:
    """Copy a study's tables or its figures, when their folder is asked for by name."""
    input:
        made=plan.made,
    output:
        update(directory("results/{study}/{part}")),
    log:
        "results/logs/published/{study}/{part}.log",
    wildcard_constraints:
        study=plan.study_names(),
        part="tables|figures",
    localrule: True
    conda:
        wiring.ENVIRONMENT
    params:
        labelmetric=plan.program,
        title="publish {study}",
        part="{part}",
    shell:
        "{params.labelmetric} publish --made {input.made:q} "
        "--part {params.part:q} "
        "--output {output:q} --title {params.title:q} --log {log:q}"


rule publish_pair:
    """Copy one pair's scores. Asking for them runs only what they need."""
    input:
        made=plan.made,
    output:
        update("results/{study}/pairs/{dataset}/{learner}/{classifier}.csv"),
    log:
        "results/logs/published/{study}/pairs/{dataset}/{learner}/{classifier}.log",
    wildcard_constraints:
        study=plan.study_names(),
    localrule: True
    conda:
        wiring.ENVIRONMENT
    params:
        labelmetric=plan.program,
        title="publish a pair of {study}",
        part="pairs/{dataset}/{learner}/{classifier}.csv",
    shell:
        "{params.labelmetric} publish --made {input.made:q} "
        "--part {params.part:q} "
        "--output {output:q} --title {params.title:q} --log {log:q}"


rule publish_report:
    """Copy the report and the provenance."""
    input:
        made=plan.report_folder,
    output:
        update(report("results/report.html", category="report")),
        update(report("results/provenance.json", category="report")),
    log:
        "results/logs/published/report.log",
    localrule: True
    conda:
        wiring.ENVIRONMENT
    params:
        labelmetric=plan.program,
        title="publish the report",
    shell:
        "{params.labelmetric} publish --made {input.made:q} "
        "--output {output:q} --title {params.title:q} --log {log:q}"
