"""What /v1/inspect says of a table that was dropped on the page."""

import numpy as np
import pandas as pd

from graphshift_app.inspection import inspect
from tests.io.lab import upload, workbook

FRAME = pd.DataFrame(np.random.default_rng(0).random((60, 2)).round(3), columns=["raf", "mek"])


def dropped(frame, *parts, name="responses.csv"):
    return inspect([("file", upload(frame.to_csv(index=False), name)), *parts])


def roles(report):
    return {column.name: column.role for column in report.files[0].preview.columns}


def test_a_table_shows_its_roles_its_reading_and_its_experiment():
    report = dropped(FRAME.assign(ko=np.repeat(["wt", "raf"], 30), plate=np.arange(60) % 2))
    assert roles(report) == {"ko": "target", "raf": "node", "mek": "node", "plate": "batch"}
    assert report.files[0].preview.columns[1].cells == [*map(str, FRAME.raf[:8])]
    assert (report.files[0].field, report.contents) == ("table", "perturbed")
    assert (report.conditions, report.samples) == (["wt", "raf"], [29, 29])
    assert report.experiments == ["perturbation"]
    assert report.reading.startswith("2 conditions from `ko`")


def test_an_ambiguous_table_is_shown_so_that_an_option_can_settle_it():
    frame = FRAME.assign(sex=np.tile(["f", "m"], 30), diet=np.repeat(["lean", "fat"], 30))
    report = dropped(frame)
    assert "'sex', 'diet'" in report.files[0].error
    assert roles(report) == dict.fromkeys(frame)
    settled = dropped(frame, ("options", upload('{"condition_column": "diet"}')))
    assert (roles(settled)["sex"], settled.conditions) == ("unused", ["lean", "fat"])


def test_runs_are_one_series_and_a_fault_lies_beside_its_file():
    files = {f"series_{k}.csv": FRAME for k in (1, 2, 3)}

    def report():
        return inspect([("file", upload(f.to_csv(index=False), name)) for name, f in files.items()])

    assert (report().contents, report().samples) == ("series", [3 * 59 - 2])
    files["series_2.csv"] = FRAME.assign(erk=FRAME.raf**2)
    assert [bool(file.error) for file in report().files] == [False, True, False]


def test_a_workbook_of_one_sheet_is_a_table():
    sheets = {"Sheet1": FRAME.assign(drug=np.repeat(["x", "y"], 30))}
    report = inspect([("file", upload(workbook(sheets), "lab.xlsx"))])
    assert (report.files[0].field, roles(report)["drug"]) == ("table", "condition")
