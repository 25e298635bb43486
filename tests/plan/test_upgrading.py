"""What a run does with the work that another foldwise stored."""

from project import Project
from toy import edited_source


def test_another_foldwise_keeps_the_fits_unless_its_fitting_version_differs(tmp_path):
    project = Project.create(tmp_path / "project", resampling={"folds": 2, "repeats": 1})
    project.run()
    out, copy = tmp_path / "project" / "results", tmp_path / "copy"
    parts = sorted(out.rglob("part-*"))
    assert parts

    edited_source(copy, "fit/splits.py", "", "# A comment.\n")
    upgraded = edited_source(copy, "report/templates/report.css", "", ".upgraded { color: red; }\n")
    said = project.run(env=upgraded).stdout
    assert "foldwise has changed" in said
    assert "No split needs a fit" in said
    assert sorted(out.rglob("part-*")) == parts
    assert ".upgraded" in (out / "report.html").read_text()

    raised = edited_source(copy, "plan/own_version.py", "", "FITTING_VERSION += 1\n")
    assert "way of fitting changed" in project.run("--dry-run", env=raised).stdout
