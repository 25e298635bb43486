# foldwise: read -> split -> fit -> score -> compare -> report, with the final model beside it.
#
# Stored fits are found by their fingerprints before the graph is built, so the graph holds just
# the jobs that remain. Each rule names the function of src/foldwise/jobs that does its work, and
# `dispatch` runs that in a worker process. See docs/architecture.md.

from foldwise.workflow import dispatch
from foldwise.workflow.attach import attach
from foldwise.workflow.job_resources import resources_of
from foldwise.workflow.pools import stop_on_signals

# The config is config/config.yaml unless --configfile names another, which replaces it.
flow = attach(workflow, config)
job_resources = resources_of(flow, workflow.resource_settings.default_resources)


wildcard_constraints:
    dataset=r"\w+",
    model=r"\w+",
    part=r"\d+",


include: "workflow/rules/read.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/compare.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.publish_results.output,


onstart:
    stop_on_signals()


onsuccess:
    dispatch.show_verdict(flow)
