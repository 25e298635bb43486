"""How long `evaluate` takes the second time in one process, against the first.

    python benchmarks/second_call.py [--rounds 5] [--rows 500]

Each round is a new process with an empty results folder. The libraries of a usual notebook are
imported before the clock starts; foldwise's own imports count towards the first call.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from time import perf_counter


def one_round(n_rows: int) -> dict[str, float]:
    import pandas as pd
    from sklearn.datasets import make_classification
    from sklearn.linear_model import LogisticRegression
    from sklearn.tree import DecisionTreeClassifier

    import foldwise

    values, y = make_classification(n_rows, random_state=0)
    X, tree = pd.DataFrame(values).add_prefix("x"), DecisionTreeClassifier()
    seconds = {}
    with tempfile.TemporaryDirectory() as out:
        calls = {"first call": LogisticRegression(), "another model": tree, "unchanged": tree}
        for name, model in calls.items():
            started = perf_counter()
            results = foldwise.evaluate(X, y, model, out, cv=5)
            seconds[name] = perf_counter() - started
            assert set(results.models["status"]) == {"ok"}
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--one-round", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one_round:
        print(json.dumps(one_round(arguments.rows)))
        return
    command = [sys.executable, __file__, "--one-round", f"--rows={arguments.rows}"]
    rounds = [json.loads(subprocess.check_output(command)) for _ in range(arguments.rounds)]
    medians = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
    print("| Call | Seconds | Of the first call |\n|---|---|---|")
    for name, seconds in medians.items():
        print(f"| {name} | {seconds:.2f} | {seconds / medians['first call']:.2f} |")


if __name__ == "__main__":
    main()
