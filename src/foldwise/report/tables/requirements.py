"""The table of what the config's `require` asks for."""

from foldwise.compare.verdict.requirements import shown_requirements
from foldwise.report.formatting import difference, interval
from foldwise.report.table import Cell, Table
from foldwise.report.tables.estimate_tables import estimate_cell, model_cell
from foldwise.report.view import DatasetView


def requirements_table(view: DatasetView) -> Table | None:
    if not (rows := view.rows("requirements")):
        return None
    has_leads = any(row["no_worse_than"] for row in rows)
    table = Table(
        f"Requirements, with {view.level} intervals",
        "A requirement is passed where the whole interval meets it, and failed where none of it "
        "does." + " Against another model, the estimate is the lead over that model." * has_leads,
        ["Model", "Must have", "Result", "Estimate"],
        text_columns=3,
    )
    for shown in shown_requirements(rows, view.rows("metrics")):
        row, style = shown.row, shown.style
        result = Cell(row["status"], strong=not row["passed"], note=table.note(row["note"]))
        lead = Cell(difference(row["estimate"], style), interval(row, style))
        estimate = lead if row["no_worse_than"] else estimate_cell(row, style)
        table.rows.append([model_cell(row["model"]), shown.condition, result, estimate])
    return table
