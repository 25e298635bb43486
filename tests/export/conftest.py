import pandas as pd
import pytest
from export.saved import Trainer, shop

TARGETS = ("two", "three", "amount")


@pytest.fixture(scope="package")
def shop_file(tmp_path_factory):
    shop().to_csv(path := tmp_path_factory.mktemp("shop") / "shop.csv", index=False)
    return path


@pytest.fixture(scope="package")
def train(tmp_path_factory, shop_file):
    """A trainer for each target."""
    return {
        target: Trainer(
            tmp_path_factory.mktemp(target),
            shop_file,
            target=target,
            drop=[other for other in TARGETS if other != target],
            categorical=["zone"],
            text=["note"],
            task="regression" if target == "amount" else "classification",
        )
        for target in TARGETS
    }


@pytest.fixture(scope="package")
def new_rows(shop_file):
    """As pandas reads them, in another order and index, with other spellings and unseen labels."""
    frame = pd.read_csv(shop_file).iloc[60:0:-1, ::-1].copy()
    frame.loc[[1, 2, 3, 4], "colour"] = ["violet", " RED", "?", "n/a"]
    frame.loc[5, "zone"], frame.loc[6, "size"] = 7, float("inf")
    frame.loc[[7, 8], "day"] = ["2024-02-29T23:00", "1969-12-31T06:00"]
    return frame
