rule fit_model:
    """Fit a model on a share of a dataset's splits."""
    input:
        prepared=flow.outcome("prepared/{dataset}"),
        checked=flow.outcome("checked"),
    output:
        flow.outcome("fitted/{dataset}/{model}/{part}"),
    log:
        flow.log("fit_model/{dataset}/{model}/{part}"),
    priority: flow.priority
    retries: flow.retries
    threads: flow.threads
    resources:
        mem_mb=flow.mem_mb,
        runtime=flow.runtime,
        attempt=flow.attempt,
    run:
        run_model(flow, "fit_model", input, output, log, wildcards, threads, resources)


rule finalize_model:
    """Fit a model on all rows and save it."""
    input:
        prepared=flow.outcome("prepared/{dataset}"),
        compared=flow.outcome("compared/{dataset}"),
    output:
        flow.outcome("finalized/{dataset}/{model}"),
    log:
        flow.log("finalize_model/{dataset}/{model}"),
    priority: 1
    retries: flow.retries
    threads: flow.threads
    resources:
        mem_mb=flow.mem_mb,
        runtime=flow.runtime,
        attempt=flow.attempt,
    run:
        run_model(flow, "finalize_model", input, output, log, wildcards, threads, resources)
