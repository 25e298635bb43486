"""What the fork server imports for each script, in the order in which a run needs it."""

from foldwise import report
from foldwise.config.model import ModelConfig
from foldwise.config.run import Config
from foldwise.fit.catalog import modules_for
from foldwise.workflow.script import Step

_MODULES = {
    "prepare_dataset": [
        "foldwise.workflow.script",
        "foldwise.jobs.prepare",
        "foldwise.workflow.warmup",
    ],
    "check_inputs": ["foldwise.jobs.check"],
    "fit_model": ["foldwise.jobs.fit"],
    "score_model": ["foldwise.jobs.score"],
    "compare_models": ["foldwise.jobs.compare"],
    "finalize_model": ["foldwise.jobs.finalize"],
    "fit_final_model": ["foldwise.jobs.finalize", "skops.io"],
    "join_tables": ["foldwise.jobs.tables"],
    "draw_plots": ["foldwise.jobs.report", *report.PRELOAD],
    "write_report": ["foldwise.jobs.report", *report.PRELOAD],
    "publish_results": ["foldwise.jobs.publish"],
}


def for_step(step: Step, config: Config) -> list[str]:
    script, job = step
    models = [config.models[job.model]] if job.model else []
    if script == "check_inputs" and not job.model:
        models = [model for model in config.models.values() if not model.environment]
    return _MODULES[script] + ([] if script == "score_model" else _of_models(models))


def for_run(config: Config) -> list[str]:
    models = _of_models([model for model in config.models.values() if not model.environment])
    return _all(models) + ([] if config.finalize == "none" else ["skops.io"])


def for_any_run() -> list[str]:
    return [*_all([]), "skops.io"]


def _all(of_models: list[str]) -> list[str]:
    by_script = _MODULES | {"check_inputs": _MODULES["check_inputs"] + of_models}
    return list(dict.fromkeys(module for modules in by_script.values() for module in modules))


def _of_models(models: list[ModelConfig]) -> list[str]:
    return [module for model in models for module in modules_for(model)]
