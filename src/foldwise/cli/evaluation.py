"""One `foldwise run` on the terminal: what will be done, the progress, and the verdict."""

import sys
from functools import partial
from pathlib import Path

from foldwise.cli.progress import show_progress
from foldwise.config.run import Config
from foldwise.report.terminal import show_results, unmet_requirements
from foldwise.wording import printable
from foldwise.workflow import driver
from foldwise.workflow.exit_status import EXIT_FAILED, EXIT_NOT_MET, exit_status
from foldwise.workflow.launch import Execution

_EXIT_INTERRUPTED = 130


def evaluate(
    config: Config, execution: Execution, *, dry_run: bool, verbose: bool, quiet: bool
) -> int:
    """Run the config with output on the terminal, and return the exit status."""

    def log(text: str) -> None:
        if not quiet:
            print(printable(text), flush=True)

    try:
        if dry_run:
            driver.dry_run(config, execution, log)
            return 0
        watch = partial(show_progress, is_shown=not quiet, has_bar=not verbose)
        published = driver.run_workflow(config, execution, log, watch, show_output=verbose)
    except KeyboardInterrupt:
        return _complain("Interrupted. The same command resumes the run.", _EXIT_INTERRUPTED)
    except driver.RunStopped as error:
        return _complain(str(error), EXIT_FAILED)
    if not published:
        return 0
    if not quiet:
        show_results(published["summary"], Path(str(config.out)))
    elif exit_status(published) == EXIT_NOT_MET:
        return _complain("\n".join(unmet_requirements(published["summary"])), EXIT_NOT_MET)
    return exit_status(published)


def _complain(message: str, status: int) -> int:
    print(printable(message.strip()), file=sys.stderr)
    return status
