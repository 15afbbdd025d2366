"""Hand a rule's job to its step, a module of labelmetric.pipeline.steps."""

import sys

job = dict(snakemake.params.job)
sys.path.append(job.pop("package"))  # under --sdm conda, the environment has only the dependencies

from labelmetric.pipeline.task import Task, done_on_server

task = Task(
    **job,
    inputs={name: paths for name, paths in snakemake.input.items() if name != "clock"},
    output=snakemake.output[0],
    log=snakemake.log[0],
    attempt=snakemake.resources.get("attempt", 1),
    threads=snakemake.threads,
)
ending = done_on_server(task)
if ending is None:
    from labelmetric.pipeline.worker import work

    ending = work(task)
for failure in ending.failures:
    print(f"labelmetric: {failure}", file=sys.stderr)
sys.exit(int(ending.stops))
