"""Every format, and every way of spelling one, gives the problem that the clean arrays give."""

import csv
import gzip
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import graphshift
from graphshift.errors import InvalidInputError
from graphshift.io import parser, read_problem, text
from tests.io import lab
from tests.io.lab import CX, LABELS, Y, matrix_frame, samples_frame, upload, written

CLEAN = read_problem(lab.TRUTH.processes, nodes=LABELS)


def as_csv(frame, **settings):
    return frame.to_csv(index=frame.shape[0] == frame.shape[1], **settings)


def as_r_table(frame):
    """write.table: quoted names, spaces, row names, and no corner."""
    return frame.rename(index=str).to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC)


def lines(frame, edit, **settings):
    return "\n".join(edit(as_csv(frame, **settings).splitlines())) + "\n"


def savetxt(frame, **settings):
    return written(np.savetxt, frame.to_numpy(), **settings)


def shuffled(frame):
    frame = frame.iloc[:, [3, 0, 4, 2, 1]]
    return frame.iloc[::-1] if frame.shape[0] == frame.shape[1] else frame


LABELLED_TEXT = {
    "commas": as_csv,
    "tabs": lambda f: as_csv(f, sep="\t"),
    "semicolons": lambda f: as_csv(f, sep=";"),
    "decimal commas": lambda f: as_csv(f, sep=";", decimal=","),
    "tabs and decimal commas": lambda f: as_csv(f, sep="\t", decimal=","),
    "quoted decimal commas": lambda f: as_csv(f, decimal=","),
    "all quoted": lambda f: as_csv(f, quoting=csv.QUOTE_ALL),
    "space after the comma": lambda f: as_csv(f).replace(",", ", "),
    "byte-order mark": lambda f: as_csv(f).encode("utf-8-sig"),
    "Windows-1252": lambda f: as_csv(f, sep=";", decimal=",").encode("cp1252"),
    "CRLF": lambda f: as_csv(f, lineterminator="\r\n"),
    "CR": lambda f: as_csv(f, lineterminator="\r"),
    "CRCRLF": lambda f: as_csv(f, lineterminator="\r\r\n"),
    "UTF-16": lambda f: as_csv(f, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda f: ("\ufeff" + as_csv(f)).encode("utf-16-be"),
    "gzip": lambda f: gzip.compress(as_csv(f).encode()),
    "zip": lambda f: lab.zipped({"a.csv": as_csv(f), "__MACOSX/._a.csv": "x"}),
    "pandas index": lambda f: f.to_csv(),
    "named index": lambda f: f.to_csv(index_label="id"),
    "R write.csv": lambda f: f.rename(index=str).to_csv(quoting=csv.QUOTE_NONNUMERIC),
    "R write.csv2": lambda f: f.to_csv(sep=";", decimal=","),
    "R write.table": as_r_table,
    "title": lambda f: "Run 7, 12 March\n\n" + as_csv(f),
    "padded title": lambda f: "Subject;12;;;\n;;;;\n" + as_csv(f, sep=";", decimal=","),
    "long preamble": lambda f: "".join(f"Setting {k}: on\n" for k in range(120)) + as_csv(f),
    "sep line": lambda f: "sep=;\n" + as_csv(f, sep=";"),
    "comments": lambda f: "# exported\n# gain 2\n" + as_csv(f) + "# end\n",
    "empty lines": lambda f: lines(f, lambda rows: [*rows[:3], "", *rows[3:], "", ""]),
    "empty rows": lambda f: lines(f, lambda rows: [rows[0], ",,,,", *rows[1:], ",,,,"]),
    "trailing separator": lambda f: lines(f, lambda rows: [f"{row}," for row in rows]),
    "empty first column": lambda f: lines(f, lambda rows: [f",{row}" for row in rows]),
    "footer": lambda f: as_csv(f) + "\nSource: plate 4\n",
    "column of text": lambda f: f.assign(state="at rest").to_csv(),
    "Unicode minus": lambda f: as_csv(f).replace("-", "\u2212"),
    "losses in brackets": lambda f: as_csv(f.map(lambda x: f"({-x:.17f})" if x < 0 else str(x))),
    "row of units": lambda f: lines(
        f, lambda rows: [rows[0], "," * (f.shape[0] == f.shape[1]) + "mV,nM,(a.u.),s,%", *rows[1:]]
    ),
    "other order": lambda f: shuffled(f).to_csv(),
    "turned": lambda f: f.T.to_csv(),
}
LABELLED = LABELLED_TEXT | {
    "frame": lambda f: f,
    "frame in another order": shuffled,
    "turned frame": lambda f: f.T,
    "frame with its index as a column": lambda f: f.reset_index(),
    "JSON, split": lambda f: json.dumps(f.to_dict("split")),
    "record array": lambda f: f.to_records(index=f.shape[0] == f.shape[1]),
    "nullable frame": lambda f: f.convert_dtypes(),
    "Polars frame": lambda f: pl.from_pandas(f),
    "xlsx": lambda f: lab.workbook({"Sheet1": f}),
    "xlsx away from the corner": lambda f: lab.workbook({"a": f}, startrow=2, startcol=1),
    "Parquet": lambda f: written(f.to_parquet),
    "Parquet in another order": lambda f: written(shuffled(f).to_parquet, row_group_size=7),
    "npz with nodes": lambda f: written(np.savez, data=f.to_numpy(), nodes=LABELS),
}
UNLABELLED_TEXT = {
    "no header": lambda f: f.to_csv(index=False, header=False),
    "NumPy savetxt": savetxt,
    "MATLAB save -ascii": lambda f: savetxt(f, fmt="%25.16e", delimiter=""),
    "MATLAB save -tabs": lambda f: savetxt(f, fmt="%24.16e", delimiter="\t", newline="\t\r\n"),
    "turned, no header": lambda f: f.T.to_csv(index=False, header=False),
}
UNLABELLED = UNLABELLED_TEXT | {
    "npy": lambda f: written(np.save, np.ascontiguousarray(f)),
    "npy by columns": lambda f: written(np.save, np.asfortranarray(f)),
    "npy big-endian": lambda f: written(np.save, f.to_numpy().astype(">f8")),
    "npy gzip": lambda f: gzip.compress(written(np.save, f.to_numpy())),
    "npz": lambda f: written(np.savez_compressed, f.to_numpy()),
    "MAT v5": lambda f: lab.mat5({"data": f.to_numpy(), "rate": 250}),
    "MAT v7.3": lambda f: lab.mat73({"data": f.to_numpy()}),
    "JSON": lambda f: json.dumps(f.to_numpy().tolist()),
    "lists": lambda f: f.to_numpy().tolist(),
    "turned array": lambda f: f.to_numpy().T,
}


def source(content):
    return upload(content) if isinstance(content, str | bytes) else content


def spelled(spell, labels=LABELS):
    return {
        "observations": source(spell(samples_frame(Y[0], labels))),
        "input_covariance": source(spell(matrix_frame(CX[0], labels))),
    }


@pytest.mark.parametrize("name", LABELLED | UNLABELLED)
def test_a_spelling_gives_the_clean_problem(name):
    first = spelled((LABELLED | UNLABELLED)[name])
    problem = read_problem([first, *lab.TRUTH.processes[1:]], nodes=LABELS)
    lab.assert_same(problem, CLEAN)


@pytest.mark.parametrize("name", [name for name in LABELLED if "order" not in name])
def test_labels_stay_as_typed(name):
    assert read_problem([spelled(LABELLED[name])]).nodes == LABELS


@pytest.mark.parametrize("name", [n for n in LABELLED_TEXT | UNLABELLED_TEXT if "turned" not in n])
def test_a_spelling_streams_through_the_fast_parser_alike(name, monkeypatch):
    lab.in_pieces(monkeypatch)
    first = spelled((LABELLED | UNLABELLED)[name])
    problem = read_problem([first, *lab.TRUTH.processes[1:]], nodes=LABELS)
    lab.assert_same(problem, CLEAN)


@pytest.mark.parametrize("labels", [range(5), range(1, 6), (3, 1, 2, 5, 4), (101, 7, 33, 12, 9)])
@pytest.mark.parametrize(
    "spell",
    [
        lambda f: f.to_csv(),
        lambda f: f.to_csv(index=False),
        lambda f: f.to_csv(index=False, sep=";", decimal=","),
        lambda f: f.to_csv(index_label="id"),
        lambda f: f.T.to_csv(),
        as_r_table,
    ],
)
def test_a_header_of_numbers_is_not_a_sample(labels, spell):
    problem = read_problem([spelled(spell, labels), *lab.TRUTH.processes[1:]])
    assert problem.nodes == tuple(map(str, labels))
    lab.assert_same(problem, CLEAN)


def test_a_header_of_numbers_may_be_spelled_like_the_samples():
    def spell(frame):
        return written(np.savetxt, np.vstack([np.arange(1, 6), frame]))

    problem = read_problem([spelled(spell), *lab.TRUTH.processes[1:]])
    assert problem.nodes == tuple("12345")
    lab.assert_same(problem, CLEAN)


def test_whole_numbers_keep_their_first_row_unless_it_counts():
    counts = np.random.default_rng(0).poisson(50, (30, 4))
    counts[0] = 51, 47, 60, 44
    body = written(np.savetxt, counts, fmt="%d", delimiter=",")
    for content in (body, b"1,2,3,4\n" + body):
        assert read_problem([{"observations": upload(content)}]).processes[0].samples == 30


def test_the_network_is_the_same_from_a_different_format_for_each_file():
    names = iter(["decimal commas", "xlsx", "UTF-16", "Parquet", "turned", "R write.table"])
    processes = [
        {
            "observations": upload(LABELLED[next(names)](samples_frame(y))),
            "input_covariance": upload(LABELLED[next(names)](matrix_frame(cx))),
        }
        for y, cx in zip(Y, CX, strict=True)
    ]
    result, clean = graphshift.infer(processes), graphshift.infer(lab.TRUTH.processes, nodes=LABELS)
    assert [(e.source, e.target) for e in result.edges] == [
        (e.source, e.target) for e in clean.edges
    ]
    np.testing.assert_allclose(result.shift, clean.shift, atol=1e-6)
    assert np.array_equal(result.shift != 0, lab.TRUTH.shift != 0)


@pytest.mark.parametrize(
    "content",
    [
        "4,9,1.5\n",
        "4\n9\n1.5\n",
        "a,b,c\n4,9,1.5\n",
        "c,1.5\na,4\nb,9\n",
        "node;variance\nb;9\nc;1,5\na;4\n",
        ",0\na,4\nb,9\nc,1.5\n",
        ",0\n0,4\n1,9\n2,1.5\n",
        '"","x"\n"1",4\n"2",9\n"3",1.5\n',
        "variance\n4\n9\n1.5\n",
        "0\n4\n9\n1.5\n",
        "[4, 9, 1.5]",
        "node, variance\nb, 9\nc, 1.5\na, 4\n",
        "variance,node\n9,b\n1.5,c\n4,a\n",
        "node,variance\nb,9\nc,1.5\na,4\nTotal,14.5\n",
        written(pl.DataFrame({"variance": [9.0, 1.5, 4.0], "node": list("bca")}).write_parquet),
    ],
    ids=lambda content: content if isinstance(content, str) else "Parquet",
)
def test_variances_as_a_row_or_a_column(content):
    process = {"output_covariance": np.eye(3), "input_covariance": upload(content)}
    problem = read_problem([process], nodes=["a", "b", "c"])
    assert np.array_equal(problem.processes[0].input_covariance, np.diag([4, 9, 1.5]))


@pytest.mark.parametrize(
    "content",
    [
        "a,b,c\n",
        "a\nb\nc",
        "node\r\na\r\nb\r\nc\r\n",
        '["a", "b", "c"]',
        "# Plate 4\na,\nb,\nc,\n",
        "id,label,unit\n1,a,mV\n2,b,mV\n3,c,mV\n",
        ",0\n0,a\n1,b\n2,c\n",
        written(np.save, np.array(["a", "b", "c"])),
    ],
)
def test_nodes_from_a_file(content):
    assert read_problem(filter=np.eye(3), nodes=upload(content)).nodes == ("a", "b", "c")


def test_nodes_that_count_from_zero_keep_their_first():
    assert read_problem(filter=np.eye(3), nodes=upload("0\n1\n2\n")).nodes == ("0", "1", "2")


def test_thousands_separators_are_read_where_other_cells_tell_them_from_decimals():
    for content in (
        '"1,234.5",2\n"3,000",4.25\n',
        "1.234,5;2\n3.000;4,25\n",
        "1 234,5;2\n3 000;4,25",
    ):
        assert read_problem(filter=upload(content)).filter.tolist() == [[1234.5, 2], [3000, 4.25]]


def test_numbers_are_read_as_a_spreadsheet_shows_them():
    for content in ('12.5%,"$1,200.50"\n(£3),-2%\n', "12,5 %;1.200,50 €\n-3 €;(2%)\n"):
        assert read_problem(filter=upload(content)).filter.tolist() == [
            [0.125, 1200.5],
            [-3, -0.02],
        ]


def test_the_name_of_the_index_below_two_headers_is_no_sample():
    frame = samples_frame(Y[0]).set_axis(pd.date_range("2024", periods=lab.P, name="Date"))
    stacked = pd.concat({"Close": frame}, axis=1, names=["Price", "Ticker"])
    problem = read_problem(table=upload(stacked.to_csv()))
    assert (problem.nodes, problem.series.samples) == (LABELS, lab.P - 1)


def test_thousands_points_and_subtotals_are_seen_in_a_streamed_table(monkeypatch):
    monkeypatch.setattr(parser, "SMALL_LENGTH", 1)
    rows = ["day;a;b", *(f"1.{k}.2026;{k},5;2,25" for k in range(120))]
    for odd, expected in [("x;1.234;5", [1234, 5]), ("Subtotal;7;8", [np.nan, np.nan])]:
        table = text.read_text(upload("\n".join([*rows, odd, rows[-1]])))
        np.testing.assert_equal(table.values[-2], expected)


def test_a_time_column_units_and_totals_are_not_data():
    frame = samples_frame(Y[0], "abcde")
    timed = frame.set_axis(np.arange(lab.P) * 0.004).to_csv(index_label="seconds").splitlines()
    timed.insert(1, "s,mV,mV,mV,mV,mV")
    problem = read_problem([{"observations": upload("\n".join([*timed, "Total,1,2,3,4,5"]))}])
    assert problem.nodes == tuple("abcde")
    lab.assert_same(problem, read_problem([{"observations": frame}]))
    assert all(word in " ".join(problem.repairs) for word in ("'seconds'", "mV", "Total"))


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize(
    "content", ["4\n.5,3\n.2,.3,2\n", "a,4\nb,.5,3\nc,.2,.3,2", "a,b,c\na,4\nb,.5,3\nc,.2,.3,2\n"]
)
def test_a_covariance_may_be_typed_as_a_lower_triangle(content, separator):
    problem = read_problem([{"output_covariance": upload(content.replace(",", separator))}])
    assert problem.nodes == tuple("abc" if "a" in content else "012")
    assert problem.conditions[0].covariance.tolist() == [
        [4, 0.5, 0.2],
        [0.5, 3, 0.3],
        [0.2, 0.3, 2],
    ]


def test_the_rows_and_columns_of_a_matrix_may_differ_in_case():
    assert read_problem(filter=upload(",RAF,MEK\nraf,1,2\nmek,3,4\n")).nodes == ("raf", "mek")


def test_a_slip_in_the_first_row_of_a_matrix_is_no_header():
    with pytest.raises(InvalidInputError, match=r"line 2, column 2 .*'about 1'"):
        read_problem(filter=upload(",a,b,c\na,about 1,2,3\nb,4,5,6\nc,7,8,9\n"))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,0\n,\n.5,1", [[1, 0], [0.5, 1]]),
        ("101,.5,1\n,,\n7,1,4", [[0.5, 1], [1, 4]]),
        (".5,1\n,\n", [[0.5, 1], [np.nan] * 2]),
        ("0,1,2\n4,1,1\n,,\n1,1,4", [[4, 1, 1], [np.nan] * 3, [1, 1, 4]]),
    ],
)
def test_an_empty_row_of_a_matrix_is_spacing_unless_it_makes_it_square(content, expected):
    np.testing.assert_equal(read_problem(filter=upload(content)).filter, expected)


def test_a_first_column_that_counts_is_no_node_even_without_a_header():
    problem = read_problem(series=upload(samples_frame(Y[0]).to_csv(header=False)))
    np.testing.assert_array_equal(problem.series.rows.values, Y[0])


def test_numbers_may_label_a_vector():
    variances = upload("207,4.5\n31,9\n5,1.5\n88,2")
    problem = read_problem([{"output_covariance": np.eye(4), "input_covariance": variances}])
    assert problem.nodes == ("207", "31", "5", "88")


def test_r_may_rewrite_the_column_names_of_a_matrix():
    problem = read_problem(filter=upload(",X01,a.b\n01,1,2\na-b,3,4\n"))
    assert problem.nodes == ("01", "a-b")
    assert problem.filter.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    "labels",
    [("01", "06-07", "12", "13", "14"), ("10.1", "10.2", "11", "12", "13.5"), tuple("a2345")],
)
@pytest.mark.parametrize("values", [CX[0], np.eye(5, dtype=int)], ids=["fractions", "whole"])
def test_codes_that_look_like_numbers_label_a_matrix(labels, values):
    frame = matrix_frame(values, labels).rename_axis("product")
    for content in (frame.to_csv(), frame.iloc[::-1].to_csv(), frame.reset_index()):
        problem = read_problem(filter=source(content))
        assert problem.nodes == labels
        assert np.array_equal(problem.filter, values)


COUNTS = samples_frame(np.random.default_rng(0).poisson(1500, (30, 5)))


def test_whole_numbers_after_a_comma_and_a_space_are_not_decimals():
    problem = read_problem([{"observations": upload(as_csv(COUNTS).replace(",", ", "))}])
    assert problem.nodes == LABELS
    lab.assert_same(problem, read_problem([{"observations": COUNTS}]))


@pytest.mark.parametrize("header", [True, False])
def test_a_first_gap_among_whole_numbers_is_not_the_corner_of_a_header(header):
    holed = COUNTS.astype("Int64")
    holed.iloc[0, 0] = None
    problem = read_problem([{"observations": upload(as_csv(holed, header=header))}])
    lab.assert_same(problem, read_problem([{"observations": holed}]))


def test_row_names_may_stand_in_the_last_column():
    frame = shuffled(matrix_frame(CX[0])).rename_axis("node").reset_index().iloc[:, ::-1]
    for content in (frame, frame.to_csv(index=False)):
        assert np.array_equal(read_problem(filter=source(content), nodes=LABELS).filter, CX[0])


def test_a_label_may_wrap_inside_its_quotes():
    wrapped = matrix_frame(CX[0], [f"{label}\n(mV)" for label in LABELS])
    problem = read_problem(filter=upload(as_csv(wrapped)))
    assert problem.nodes == tuple(f"{label} (mV)" for label in LABELS)
    assert np.array_equal(problem.filter, CX[0])


def test_a_node_named_like_a_summary_is_kept():
    labels = ("ND", "SD", "sum", "mean", "NE")
    assert read_problem(series=upload(samples_frame(Y[0], labels).T.to_csv())).nodes == labels
