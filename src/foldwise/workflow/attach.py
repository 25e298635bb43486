"""Finding or making the run that a Snakefile is to carry out."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from snakemake_interface_common.exceptions import WorkflowError

from foldwise.config.load import read_settings
from foldwise.config.resolve import absolute, resolve, results_folder
from foldwise.errors import InputError
from foldwise.files import read_json
from foldwise.plan.explain import explain
from foldwise.plan.frozen import PLAN_FILE, Run
from foldwise.plan.job_shares import freeze, make_plan, refuse_foreign_results
from foldwise.plan.stored_work import survey
from foldwise.store.folder import Folder
from foldwise.store.lock import lock
from foldwise.workflow.location import EXAMPLE_CONFIG
from foldwise.workflow.wiring import Wiring

# The launcher has frozen the plan already, and works in the results folder.
LAUNCHED_KEY = "foldwise_plan"


def attach(workflow: Any, config: Mapping[str, Any]) -> Wiring:
    is_module = workflow.modifier.namespace is not None
    if LAUNCHED_KEY in config:
        run = Run.load(Folder(Path.cwd()), str(config[LAUNCHED_KEY]).removeprefix("run-"))
        return Wiring(run, workflow.is_main_process, is_launched=True)
    try:
        if not workflow.is_main_process:
            # A job takes nothing from the config but the folder, since it may have been edited.
            folder = Folder(results_folder(*_given(workflow, config, is_module)))
            return Wiring(
                Run.load(folder, read_json(folder.latest_plan)), False, is_module=is_module
            )
        return Wiring(_plan(workflow, config, is_module), True, is_module=is_module)
    except InputError as error:
        raise WorkflowError(str(error)) from None


def _given(
    workflow: Any, config: Mapping[str, Any], is_module: bool
) -> tuple[dict[str, Any], Path]:
    """Snakemake merges config files key by key. Here a later file's keys replace the earlier's."""
    if is_module:
        return dict(config), Path.cwd()
    files = workflow.config_settings.configfiles or [EXAMPLE_CONFIG]
    settings = {key: value for file in files for key, value in read_settings(file).items()}
    typed = dict(workflow.config_settings.config)
    if "out" in typed:
        typed["out"] = str(absolute(str(typed["out"]), Path.cwd()))
    return settings | typed, files[-1].parent


def _plan(workflow: Any, given: Mapping[str, Any], is_module: bool) -> Run:
    config = resolve(*_given(workflow, given, is_module))
    is_dry = workflow.output_settings.dryrun
    if not is_dry:
        lock(Folder(Path(str(config.out))))
    found = survey(config)
    proviso = ["Unless another rule remakes the data:"] if is_module else []
    print(*proviso, *explain(found), sep="\n", file=sys.stderr)
    last = found.published["run"] if found.published else ""
    if found.is_up_to_date and (found.folder.run(last) / PLAN_FILE).exists():
        # The same jobs as last time, all done; but the project may have moved since.
        run = Run.load(found.folder, last)
        run.plan.config, run.plan.user_code = config, found.user_code
        run.plan.working_folder = str(Path.cwd())
    else:
        refuse_foreign_results(found)
        resources = workflow.resource_settings
        on_cluster = resources.nodes is not None and resources.cores != resources.nodes
        run = make_plan(found, resources.cores or 1, on_cluster, list_all_jobs=is_module)
    if not is_dry:
        freeze(found, run)
    return run
