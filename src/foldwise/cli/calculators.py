"""`foldwise interval` and `foldwise size`."""

import json
import sys
from typing import Annotated

from typer import Argument, Option

Confidence = Annotated[float, Option(help="The interval's level.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def interval(
    successes: Annotated[int, Argument(help="Test rows that were right.")],
    trials: Annotated[int, Argument(help="All test rows.")],
    confidence: Confidence = 0.95,
    method: Annotated[str, Option(help="exact, wilson or normal.")] = "exact",
    as_json: AsJson = False,
) -> None:
    """The binomial interval of an accuracy."""
    from foldwise.stats.binomial import binomial_interval, normal_warning

    lower, upper = binomial_interval(successes, trials, confidence, method)
    estimate = successes / trials
    if method == "normal" and (warning := normal_warning(successes, trials)):
        print(warning, file=sys.stderr)
    if as_json:
        print(json.dumps({"estimate": estimate, "lower": lower, "upper": upper}))
    else:
        print(
            f"{estimate:.7g} ({100 * confidence:g}% {method} interval {lower:.7g} to {upper:.7g})"
        )


def size(
    accuracy: Annotated[float, Option(help="The accuracy that you expect, such as 0.8.")],
    margin: Annotated[float, Option(help="How far the interval may reach, such as 0.02.")],
    confidence: Confidence = 0.95,
    as_json: AsJson = False,
) -> None:
    """The test rows that are needed to know an accuracy within a margin."""
    from foldwise.stats.binomial import rows_needed

    rows = rows_needed(accuracy, margin, confidence)
    if as_json:
        print(json.dumps({"rows": rows}))
    else:
        print(
            f"{rows:,} test rows are needed to know an accuracy near {accuracy:g} to within "
            f"±{margin:g} ({100 * confidence:g}% exact interval)."
        )
