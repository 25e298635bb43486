rule publish_results:
    """Move the finished results into place. Until then the earlier ones stay whole."""
    input:
        prepared=flow.each_dataset("prepared"),
        compared=flow.each_dataset("compared"),
        tables=flow.outcome("tables"),
    output:
        flow.outcome("published"),
        run_file=update(flow.result("run.json")),
        metrics=report(update(flow.result("tables/metrics.csv")), category="Tables"),
        comparisons=report(update(flow.result("tables/comparisons.csv")), category="Tables"),
        tables=[update(flow.result(f"tables/{name}.parquet")) for name in flow.TABLES],
    log:
        flow.log("publish_results"),
    localrule: True
    run:
        run_warm(flow, "publish_results", input, output, log, wildcards)
