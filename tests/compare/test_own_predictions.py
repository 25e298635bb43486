import pandas as pd
import pytest
from compare.imported_frames import compare_predictions

from foldwise import InputError
from foldwise.config.comparison import Comparison


def test_a_predictions_file_of_foldwise_holds_one_model_and_repeats_add_no_rows():
    labels = [0, 1] * 10
    frame = pd.DataFrame(
        {"repeat": 0, "fold": labels, "actual": labels, "predicted": labels, "prob_1": labels}
    )
    assert list(compare_predictions(frame, "d", Comparison())["leaderboard"]["model"]) == [
        "predicted"
    ]
    with pytest.raises(InputError, match="repeats add no data"):
        compare_predictions(pd.concat([frame, frame.assign(repeat=1)]), "d", Comparison())
