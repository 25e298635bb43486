"""A column role is one entry in one table."""

import numpy as np
import pandas as pd
from project import Project, table
from toy import edited_source

ENTRY = """
ROLES["site"] = Role(read_as="labels", arrays={"sites": "codes"}, in_predictions=True)
"""


def test_a_toy_role_reaches_the_results(tmp_path):
    dataset = {"path": "sites.csv", "target": "y", "site": "Clinic"}
    project = Project.create(tmp_path / "project", datasets={"d": dataset}, models=["naive_bayes"])
    clinics = np.array(["01", "1", "2"] * 20)
    table().assign(clinic=clinics).to_csv(project.folder / "sites.csv", index=False)

    project.run("--cores", "1", env=edited_source(tmp_path / "copy", "roles.py", "", ENTRY))

    assert list(pd.read_parquet(project.out / "tables/datasets.parquet")["features"]) == [3]
    predictions = pd.read_parquet(project.out / "predictions/d/naive_bayes.parquet")
    assert list(predictions["clinic"]) == list(clinics[predictions["row"]])
    [stored] = (project.out / "work").rglob("training_data.npz")
    assert list(np.load(stored)["sites"]) == [0, 1, 2] * 20
