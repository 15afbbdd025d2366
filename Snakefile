from pathlib import Path

from labelmetric.pipeline import wiring

DEFAULTS = Path(workflow.basedir, "config.yaml")


configfile: DEFAULTS


# Installed, the workflow runs in the user's folder, whose config.yaml adds to the defaults.
if wiring.has_own_config(DEFAULTS):

    configfile: "config.yaml"


plan = wiring.start(workflow, config)


include: "workflow/rules/data.smk"
include: "workflow/rules/experiment.smk"
include: "workflow/rules/report.smk"


resource_scopes:
    cpus_here="local",
    gpu="local",


rule all:
    default_target: True
    input:
        plan.targets(),


onstart:
    plan.write_jobs()
    wiring.stop_polling(workflow)


onsuccess:
    wiring.print_summary(plan)
