"""What the fork server imports for each script, in the order in which a run needs it."""

from foldwise import report
from foldwise.config.model import ModelConfig
from foldwise.config.run import Config
from foldwise.fit.catalog import modules_for

_MODULES = {
    "prepare_dataset": ["foldwise.jobs.prepare", "foldwise.workflow.warmup"],
    "check_inputs": ["foldwise.jobs.check"],
    "fit_model": ["foldwise.jobs.fit"],
    "score_model": ["foldwise.jobs.score"],
    "compare_models": ["foldwise.jobs.compare"],
    "finalize_model": ["foldwise.jobs.finalize"],
    "join_tables": ["foldwise.jobs.tables"],
    "draw_plots": ["foldwise.jobs.report", *report.PRELOAD],
    "write_report": ["foldwise.jobs.report", *report.PRELOAD],
    "publish_results": ["foldwise.jobs.publish"],
}


def for_script(script: str, models: list[ModelConfig]) -> list[str]:
    return _MODULES[script] + [module for model in models for module in modules_for(model)]


def for_run(config: Config) -> list[str]:
    models = {"check_inputs": list(config.models.values())}
    modules = [
        module for script in _MODULES for module in for_script(script, models.get(script, []))
    ]
    return list(dict.fromkeys(modules + ([] if config.finalize == "none" else ["skops.io"])))
