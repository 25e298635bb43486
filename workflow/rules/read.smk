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
        dispatch.run_warm(flow, "prepare_dataset", input, output, log, wildcards)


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
        dispatch.refuse_if_given_up(flow, resources, wildcards)
        dispatch.run_warm(flow, "prepare_dataset", input, output, log, wildcards)


rule check_inputs:
    """Tell of all bad input before any model is fitted."""
    input:
        prepared=flow.each_dataset("prepared"),
    output:
        flow.outcome("checked"),
    log:
        flow.log("check_inputs"),
    localrule: True
    run:
        dispatch.check_inputs(flow, input, output, log, wildcards)
