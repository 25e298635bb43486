rule prepare_dataset:
    """Read, encode, split and check a dataset."""
    input:
        sources=flow.sources,
    output:
        flow.outcome("prepared/{dataset}"),
    log:
        flow.log("prepare_dataset/{dataset}"),
    localrule: True
    run:
        run_warm(flow, "prepare_dataset", input, output, log, wildcards)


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
        run_warm(flow, "check_inputs", input, output, log, wildcards)
