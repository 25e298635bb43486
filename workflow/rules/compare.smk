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
        run_warm(flow, "score_model", input, output, log, wildcards)


rule compare_models:
    """Estimates, intervals and comparisons on one dataset."""
    input:
        prepared=flow.outcome("prepared/{dataset}"),
        scored=flow.scores,
    output:
        flow.outcome("compared/{dataset}"),
    log:
        flow.log("compare_models/{dataset}"),
    localrule: True
    run:
        run_warm(flow, "compare_models", input, output, log, wildcards)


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
        run_warm(flow, "join_tables", input, output, log, wildcards)
