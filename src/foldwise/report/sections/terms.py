"""The meaning of each metric and finding on the page."""

from foldwise.compare.records import PairFinding
from foldwise.report.blocks import Items, PageSection, section
from foldwise.report.view import RunView
from foldwise.wording import percent

_FINDINGS = {
    PairFinding.BETTER: "The lead is significant: luck alone would rarely give it. The other "
    "model is worse.",
    PairFinding.UNDECIDED: "This data does not show which model is better. That does not mean "
    "that they are equal: more data might show a difference.",
    PairFinding.EQUIVALENT: "The difference is very probably too small to matter in practice.",
    PairFinding.TIED: "The two estimates are exactly equal on this data.",
    PairFinding.UNTESTED: "There are too few values, or too few independent datasets, for a test.",
}


def terms_section(run: RunView) -> PageSection | None:
    metrics = dict.fromkeys(metric for view in run.datasets for metric in view.metrics.values())
    explained = [
        (f"{m.title}:", "; ".join(filter(None, [m.description, m.direction])) + ".")
        for m in metrics
        if m.description or m.direction
    ]
    level = percent(run.datasets[0].confidence)
    statistics = [
        ("estimate:", "How well a model is expected to do on new data."),
        (f"{level} interval:", f"A range that holds the true value in about {level} of studies."),
        ("baseline:", "A model that ignores the features. A useful model must beat it."),
        (
            "p:",
            "How often a lead this large would arise between two equally good models. The "
            "adjusted p allows for the number of pairs that were compared.",
        ),
        *((f"{finding}:", meaning) for finding, meaning in _FINDINGS.items()),
    ]
    return section(
        "What the terms mean",
        section("Metrics", Items(explained) if explained else None),
        section("Estimates and findings", Items(statistics)),
    )
