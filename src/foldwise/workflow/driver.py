"""One run from config to published results, for the command and `foldwise.evaluate` alike."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.plan.explain import explain
from foldwise.plan.frozen import Run
from foldwise.plan.job import is_out_of_space
from foldwise.plan.job_shares import freeze, make_plan, refuse_foreign_results
from foldwise.plan.names import refuse_unknown_names
from foldwise.plan.stored_work import StoredWork, force, survey
from foldwise.store.folder import Folder
from foldwise.store.lock import locked
from foldwise.store.records import Record, read_record
from foldwise.workflow import preload
from foldwise.workflow.environments import deploy
from foldwise.workflow.execute import JobError, out_of_space_message
from foldwise.workflow.launch import Execution, SnakemakeResult, run_snakemake

Log = Callable[[str], None]


class RunStopped(RuntimeError):
    """Nothing was published, and not because of the input."""


def dry_run(config: Config, execution: Execution, log: Log) -> None:
    """Say what a run would do."""
    execution.check()
    refuse_unknown_names(config)
    stored = _survey(config, execution)
    if not stored.is_up_to_date:
        _plan(stored, execution)  # for what it refuses
    _announce(stored, execution, log)


def run_workflow(
    config: Config,
    execution: Execution,
    log: Log = lambda text: None,
    watch: Callable[[Run], AbstractContextManager] = lambda run: nullcontext(),
    *,
    show_output: bool = False,
) -> Record | None:
    """Run, and return the published record, or None if Snakemake was asked for something else."""
    execution.check()
    if execution.only_shows:
        stored = _survey(config, execution)
        run = stored.finished_run() or _plan(stored, execution)
        if not run_snakemake(run, execution, show_output=True).succeeded:
            raise RunStopped("Snakemake stopped with the error above.")
        return None
    folder = Folder(Path(str(config.out)))
    try:
        with locked(folder):
            deploy(config, log)
            stored = _survey(config, execution)
            if stored.is_up_to_date and not execution.arguments:
                log("\n".join(explain(stored)))
                stored.hasher.save()
                return stored.published
            run = _plan(stored, execution)
            preload.start_workers(run)
            _announce(stored, execution, log)
            freeze(stored, run)
            with watch(run):
                result = run_snakemake(run, execution, show_output=show_output)
            return _published(run, result)
    except OSError as error:
        if not is_out_of_space(error):
            raise
        raise RunStopped(out_of_space_message(folder.out)) from error


def _announce(stored: StoredWork, execution: Execution, log: Log) -> None:
    warnings = [f"Warning: {text}" for text in execution.ignored_resources(stored.config)]
    log("\n".join([*explain(stored), *warnings]))


def _survey(config: Config, execution: Execution) -> StoredWork:
    stored = survey(config)
    if execution.arguments:
        force(stored, execution.options.forceall, execution.options.forcerun)
    return stored


def _plan(stored: StoredWork, execution: Execution) -> Run:
    refuse_foreign_results(stored)
    return make_plan(stored, execution.local_cores, execution.on_cluster)


def _published(run: Run, result: SnakemakeResult) -> Record | None:
    from foldwise.workflow.dispatch import ERRORS

    published = read_record(run.folder.published)
    if result.succeeded:  # but it may have been asked to stop early, as with --until
        return published if published and published["run"] == run.plan.id else None
    for error in [*ERRORS, *map(JobError.read, sorted(run.errors.glob("*.json")))][:1]:
        if error.is_bad_input:
            raise InputError(*error.problems)
        raise RunStopped("\n".join(error.problems))
    if result.is_out_of_space:
        raise RunStopped(out_of_space_message(run.folder.out))
    lines = [*result.errors[:1], "The run stopped, and earlier results are unchanged."]
    raise RunStopped("\n".join([*lines, f"See {run.folder.snakemake_log}"]))
