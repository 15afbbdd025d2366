# The settings and studies are in config.yaml. docs/workflow.md says how the rules fit together.

from labelmetric.pipeline import wiring

plan = wiring.start(workflow, config)


resource_scopes:
    cpus_here="local",
    gpu="local",


rule:
    name:
        wiring.target_name(workflow)
    input:
        plan.targets(),
    message:
        "The studies and the report are complete."


include: "workflow/rules/data.smk"
include: "workflow/rules/experiment.smk"
include: "workflow/rules/report.smk"
