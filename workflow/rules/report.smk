rule draw_plots:
    """Draw a share of a dataset's plots."""
    input:
        compared=flow.outcome("compared/{dataset}"),
    output:
        flow.outcome("drawn/{dataset}/{part}"),
    log:
        flow.log("draw_plots/{dataset}/{part}"),
    localrule: True
    run:
        run_warm(flow, "draw_plots", input, output, log, wildcards)


rule write_report:
    """The report, the methods paragraph, and the tables as Markdown and LaTeX."""
    input:
        tables=flow.outcome("tables"),
        drawn=flow.plots,
    output:
        flow.outcome("reported"),
    log:
        flow.log("write_report"),
    localrule: True
    run:
        run_warm(flow, "write_report", input, output, log, wildcards)


rule publish_results:
    """Move the finished results into place. Until then the earlier ones stay whole."""
    input:
        prepared=flow.each_dataset("prepared"),
        compared=flow.each_dataset("compared"),
        tables=flow.outcome("tables"),
        reported=flow.outcome("reported"),
    output:
        flow.outcome("published"),
        page=report(update(flow.result("report.html")), category="Report"),
        run_file=update(flow.result("run.json")),
        metrics=report(update(flow.result("tables/metrics.csv")), category="Tables"),
        comparisons=report(update(flow.result("tables/comparisons.csv")), category="Tables"),
        tables=[update(path) for path in flow.tables],
    log:
        flow.log("publish_results"),
    localrule: True
    run:
        run_warm(flow, "publish_results", input, output, log, wildcards)
