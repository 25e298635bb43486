rule prepare_dataset:
    """Read, encode, split and check a dataset."""
    input:
        sources=flow.sources,
    output:
        flow.outcome("prepared/{dataset}"),
    log:
        flow.log("prepare_dataset/{dataset}"),
    wildcard_constraints:
        dataset=flow.datasets(submitted=False),
    localrule: True
    run:
        job = flow.job(input, output, log, wildcards)
        dispatch.run_job(flow, "foldwise.jobs.prepare:prepare_dataset", job)


rule prepare_large_dataset:
    """The same on a cluster, for a table that would load the login node."""
    input:
        sources=flow.sources,
    output:
        flow.outcome("prepared/{dataset}"),
    log:
        flow.log("prepare_dataset/{dataset}"),
    wildcard_constraints:
        dataset=flow.datasets(submitted=True),
    retries: flow.retries
    resources:
        **job_resources,
    run:
        dispatch.stop_if_given_up(flow, resources, wildcards)
        job = flow.job(input, output, log, wildcards)
        dispatch.run_job(flow, "foldwise.jobs.prepare:prepare_dataset", job)


rule check_inputs:
    """Report all bad input before any model is fitted."""
    input:
        prepared=flow.each_dataset("prepared"),
    output:
        flow.outcome("checked"),
    log:
        flow.log("check_inputs"),
    localrule: True
    run:
        job = flow.job(input, output, log, wildcards)
        dispatch.run_in_each_environment(flow, "foldwise.jobs.check:check_inputs", job)
