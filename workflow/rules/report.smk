# These files have fixed names. Each job also writes a stamp whose name is the digest of all that
# went into them, so that they are remade whenever they are not current.

for study, stamp in plan.study_stamps.items():

    rule:
        name:
            f"tables_{study}"
        input:
            plan.jobs[stamp].inputs,
        output:
            stamp,
            report(f"results/{study}/scores.csv", category=study, subcategory="scores"),
            report(f"results/{study}/comparison.csv", category=study, subcategory="scores"),
            report(
                directory(f"results/{study}/tables"),
                patterns=["{table}.csv"],
                category=study,
                subcategory="tables",
            ),
            report(
                directory(f"results/{study}/figures"),
                patterns=["{figure}.png"],
                category=study,
                subcategory="figures",
            ),
        log:
            f"results/logs/tables/{study}.log",
        localrule: True
        conda:
            "../../envs/labelmetric.yaml"
        shell:
            wiring.STEP


rule summarise:
    """Write the report and the provenance."""
    input:
        plan.jobs[plan.report_stamp].inputs,
    output:
        plan.report_stamp,
        report("results/report.html", category="report"),
        report("results/provenance.json", category="report"),
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        "../../envs/labelmetric.yaml"
    shell:
        wiring.STEP
