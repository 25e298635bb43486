"""The course of one `foldwise run`: say what will be done, do it, and show the verdict."""

import sys
from pathlib import Path

from foldwise.cli.progress import progress_bar
from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.plan.explain import explain
from foldwise.plan.frozen import Run
from foldwise.plan.job import is_out_of_space
from foldwise.plan.job_shares import freeze, make_plan, refuse_foreign_results
from foldwise.plan.names import refuse_unknown_names
from foldwise.plan.stored_work import survey
from foldwise.report.terminal import show_results
from foldwise.store.folder import Folder
from foldwise.store.lock import lock
from foldwise.store.records import read_record
from foldwise.wording import printable
from foldwise.workflow import preload
from foldwise.workflow.launch import Ending, Execution, run_snakemake
from foldwise.workflow.script import out_of_space_message
from foldwise.workflow.warm import SERVER

_EXIT_FAILED = 1
_EXIT_BAD_INPUT = 2
_EXIT_INTERRUPTED = 130


def evaluate(
    config: Config, execution: Execution, *, dry_run: bool, verbose: bool, quiet: bool
) -> int:
    """Returns the exit status."""
    folder = Folder(Path(str(config.out)))
    try:
        execution.check()
        if dry_run:
            refuse_unknown_names(config)
        else:
            lock(folder)
        found = survey(config)
        has_work = not found.is_up_to_date or bool(execution.arguments)
        if has_work:
            refuse_foreign_results(found)
            run = make_plan(found, execution.cores, execution.on_cluster)
        if not quiet:
            print(printable("\n".join(explain(found))), flush=True)
        if dry_run:
            return 0
        published = found.published or {}
        if has_work:
            SERVER.start(preload.for_run(config))  # its imports overlap with Snakemake's
            freeze(found, run)
            with progress_bar(run, is_shown=not (quiet or verbose)):
                ending = run_snakemake(run, execution, show_output=verbose)
            published = read_record(folder.published) or {}
            if not ending.is_well or published.get("run") != run.plan.id:
                return _tell_why_unfinished(run, ending, verbose)
        found.hasher.save()
        if not quiet:
            show_results(published["summary"], folder.out)
        return 0 if published["is_complete"] else _EXIT_FAILED
    except KeyboardInterrupt:
        return _complain("Interrupted. The same command resumes the run.", _EXIT_INTERRUPTED)
    except OSError as error:
        if not is_out_of_space(error):
            raise
        return _complain(out_of_space_message(folder.out), _EXIT_FAILED)


def _tell_why_unfinished(run: Run, ending: Ending, verbose: bool) -> int:
    from foldwise.workflow.dispatch import FAULTS

    if FAULTS and FAULTS[0].is_bad_input:
        raise InputError(*FAULTS[0].problems)
    if FAULTS:
        return _complain("\n".join(FAULTS[0].problems), _EXIT_FAILED)
    if ending.is_well:  # Snakemake was asked only to show something, as with --dag
        print("" if verbose else run.folder.snakemake_log.read_text(errors="replace"), end="")
        return 0
    if ending.is_out_of_space:
        return _complain(out_of_space_message(run.folder.out), _EXIT_FAILED)
    lines = [*ending.errors[:1], "The run stopped, and earlier results are unchanged."]
    return _complain("\n".join([*lines, f"See {run.folder.snakemake_log}"]), _EXIT_FAILED)


def _complain(message: str, status: int) -> int:
    print(printable(message.strip()), file=sys.stderr)
    return status
