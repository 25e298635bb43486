"""The course of one run, for the command and for `foldwise.evaluate` alike."""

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
from foldwise.workflow.launch import Ending, Execution, run_snakemake
from foldwise.workflow.script import JobError, out_of_space_message
from foldwise.workflow.warm import SERVER

Tell = Callable[[str], None]


class RunStopped(RuntimeError):
    """Nothing was published, and the input is not at fault."""


def describe(config: Config, execution: Execution, tell: Tell) -> None:
    """A dry run."""
    execution.check()
    refuse_unknown_names(config)
    found = _survey(config, execution)
    if not found.is_up_to_date:
        _plan(found, execution)  # for what it refuses
    _announce(found, execution, tell)


def conduct(
    config: Config,
    execution: Execution,
    tell: Tell = lambda text: None,
    watch: Callable[[Run], AbstractContextManager] = lambda run: nullcontext(),
    *,
    show_output: bool = False,
) -> Record | None:
    """The record of the published results, or None if Snakemake was asked for something else."""
    execution.check()
    if execution.only_shows:
        found = _survey(config, execution)
        run = found.finished_run() or _plan(found, execution)
        if not run_snakemake(run, execution, show_output=True).is_well:
            raise RunStopped("Snakemake stopped with the error above.")
        return None
    folder = Folder(Path(str(config.out)))
    try:
        with locked(folder):
            deploy(config, tell)
            found = _survey(config, execution)
            if found.is_up_to_date and not execution.arguments:
                tell("\n".join(explain(found)))
                found.hasher.save()
                return found.published
            SERVER.start(preload.for_run(config))  # its imports overlap with Snakemake's
            run = _plan(found, execution)
            _announce(found, execution, tell)
            freeze(found, run)
            with watch(run):
                ending = run_snakemake(run, execution, show_output=show_output)
            return _published(run, ending)
    except OSError as error:
        if not is_out_of_space(error):
            raise
        raise RunStopped(out_of_space_message(folder.out)) from error


def _announce(found: StoredWork, execution: Execution, tell: Tell) -> None:
    warnings = [f"Warning: {text}" for text in execution.ignored_resources(found.config)]
    tell("\n".join([*explain(found), *warnings]))


def _survey(config: Config, execution: Execution) -> StoredWork:
    found = survey(config)
    if execution.arguments:
        force(found, execution.options.forceall, execution.options.forcerun)
    return found


def _plan(found: StoredWork, execution: Execution) -> Run:
    refuse_foreign_results(found)
    return make_plan(found, execution.local_cores, execution.on_cluster)


def _published(run: Run, ending: Ending) -> Record | None:
    from foldwise.workflow.dispatch import FAULTS

    published = read_record(run.folder.published)
    if ending.is_well:  # but it may have been told to stop early, as with --until
        return published if published and published["run"] == run.plan.id else None
    for fault in [*FAULTS, *map(JobError.read, sorted(run.faults.glob("*.json")))][:1]:
        if fault.is_bad_input:
            raise InputError(*fault.problems)
        raise RunStopped("\n".join(fault.problems))
    if ending.is_out_of_space:
        raise RunStopped(out_of_space_message(run.folder.out))
    lines = [*ending.errors[:1], "The run stopped, and earlier results are unchanged."]
    raise RunStopped("\n".join([*lines, f"See {run.folder.snakemake_log}"]))
