# Every rule runs scripts/job.py, which calls the module of the rule's name in labelmetric/pipeline/steps/.
# A rule's `jobs` give its inputs, settings and resources for each set of wildcards.


def clock(jobs):
    """An input that is newer than the job's result if that result's key no longer holds, and else is ignored."""
    return lambda wildcards: CLOCK if jobs.is_stale(wildcards) else ancient(CLOCK)
