# Tables and the report are made in the store, and then copied to results/, where the user may have files too.
# Those copies are marked `update`, since Snakemake would else delete whatever is there.

studies = labelmetric.jobs("tables")


rule tables:
    """Write a study's claims, tables, figures and comparison with its paper."""
    input:
        scores=studies.input("scores"),
        sweeps=studies.input("sweeps"),
        clock=clock(studies),
    output:
        report(
            directory("results/store/studies/{study}"),
            patterns=["{table}.csv", "tables/{table}.csv", "figures/{figure}.png"],
            category="{study}",
        ),
    log:
        "results/logs/studies/{study}.log",
    priority: studies.priority
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=studies.job,
    script:
        "../scripts/job.py"


reports = labelmetric.jobs("summarise")


rule summarise:
    """Write the report and the provenance."""
    input:
        studies=reports.input("studies"),
        receipts=reports.input("receipts"),
        clock=clock(reports),
    output:
        directory("results/store/report"),
    log:
        "results/logs/report.log",
    priority: reports.priority
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=reports.job,
    script:
        "../scripts/job.py"


partial_reports = labelmetric.jobs("partial_report")


rule partial_report:
    """Publish tables and a report of the smaller data sets, while the larger ones still run."""
    input:
        scores=partial_reports.input("scores"),
        sweeps=partial_reports.input("sweeps"),
        receipts=partial_reports.input("receipts"),
        clock=clock(partial_reports),
    output:
        "results/store/partial/{stage}.npz",
    log:
        "results/logs/partial/{stage}.log",
    priority: partial_reports.priority
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=partial_reports.job,
    script:
        "../scripts/job.py"


study_copies = labelmetric.published(labelmetric.plan.published_study)


rule publish_study:
    """Copy a study's whole folder."""
    input:
        made=study_copies.input("made"),
        clock=clock(study_copies),
    output:
        update("results/{study}/scores.csv"),
        update("results/{study}/comparison.csv"),
        update("results/{study}/claims.csv"),
    log:
        "results/logs/published/{study}/scores.csv.log",
    wildcard_constraints:
        study=labelmetric.study_names,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=study_copies.job,
    script:
        "../scripts/job.py"


rule publish_part:
    """Copy one table or figure, when it is asked for by name."""
    input:
        made=study_copies.input("made"),
        clock=clock(study_copies),
    output:
        update("results/{study}/{part}"),
    log:
        "results/logs/published/{study}/{part}.log",
    wildcard_constraints:
        study=labelmetric.study_names,
        part=r"(tables|figures)/[^/]+|(diff|paper)\.md|(fits|sensitivity|convergence|alternatives)\.csv|study\.json|references\.bib",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=study_copies.job,
    script:
        "../scripts/job.py"


pairs = labelmetric.published(labelmetric.plan.published_pair)


rule pair:
    """Write one pair's scores. Asking for them runs only what they need."""
    input:
        scores=pairs.input("scores"),
        clock=clock(pairs),
    output:
        update("results/{study}/pairs/{dataset}/{learner}/{classifier}.csv"),
    log:
        "results/logs/published/{study}/pairs/{dataset}/{learner}/{classifier}.csv.log",
    wildcard_constraints:
        study=labelmetric.study_names,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=pairs.job,
    script:
        "../scripts/job.py"


report_copies = labelmetric.published(labelmetric.plan.published_report)


rule publish_report:
    """Copy the report and the provenance."""
    input:
        made=report_copies.input("made"),
        clock=clock(report_copies),
    output:
        update(report("results/report.html", category="report")),
        update(report("results/provenance.json", category="report")),
    log:
        "results/logs/published/report.html.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=report_copies.job,
    script:
        "../scripts/job.py"
