rule score_model:
    """Gather and score a model's stored predictions."""
    input:
        prepared=flow.outcome("prepared/{dataset}"),
        checked=flow.outcome("checked"),
        fits=flow.fits,
    output:
        flow.outcome("scored/{dataset}/{model}"),
    log:
        flow.log("score_model/{dataset}/{model}"),
    localrule: True
    run:
        job = flow.job(input, output, log, wildcards)
        dispatch.run_job(flow, "foldwise.jobs.score:score_model", job)


rule compare_models:
    """Estimates, comparisons and the verdict on one dataset. A small one is scored here too."""
    input:
        prepared=flow.outcome("prepared/{dataset}"),
        checked=flow.outcome("checked"),
        fits=flow.fits_to_score,
        scored=flow.scores,
    output:
        flow.outcome("compared/{dataset}"),
    log:
        flow.log("compare_models/{dataset}"),
    wildcard_constraints:
        dataset=flow.datasets(submitted=False),
    localrule: True
    run:
        job = flow.job(input, output, log, wildcards)
        dispatch.run_job(flow, "foldwise.jobs.combined:score_compare_and_draw", job)


rule compare_on_large_dataset:
    """Score, compare and draw on a cluster, for a table that would load the login node."""
    input:
        prepared=flow.outcome("prepared/{dataset}"),
        checked=flow.outcome("checked"),
        fits=flow.fits_to_score,
    output:
        flow.outcome("compared/{dataset}"),
    log:
        flow.log("compare_models/{dataset}"),
    wildcard_constraints:
        dataset=flow.datasets(submitted=True),
    retries: flow.retries
    resources:
        **job_resources,
    run:
        dispatch.stop_if_given_up(flow, resources, wildcards)
        job = flow.job(input, output, log, wildcards)
        dispatch.run_job(flow, "foldwise.jobs.combined:score_compare_and_draw", job)


rule join_tables:
    """The tables of all datasets, and the tests across them."""
    input:
        prepared=flow.each_dataset("prepared"),
        compared=flow.each_dataset("compared"),
        finalized=flow.finals,
    output:
        flow.outcome("tables"),
    log:
        flow.log("join_tables"),
    localrule: True
    run:
        job = flow.job(input, output, log, wildcards)
        dispatch.run_job(flow, "foldwise.jobs.tables:join_tables", job)
