"""Input past a limit is refused, and no input gives anything but a short GraphshiftError."""

import gzip
import io
import json
import os
import zipfile
from dataclasses import replace
from unittest import mock

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphshift import limits
from graphshift.errors import GraphshiftError, InvalidInputError, TooLargeError
from graphshift.io import parser, read_json, read_parts, read_problem, text
from graphshift.io.reader import PROCESS_FIELDS
from graphshift.io.wire import dump_problem
from graphshift.options import Options
from tests.io import lab
from tests.io.lab import CX, Y, matrix_frame, samples_frame, upload, written

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
EXAMPLES = int(os.environ.get("GRAPHSHIFT_TEST_EXAMPLES", "250"))
SEEDED = settings(derandomize=True, max_examples=EXAMPLES, deadline=None, database=None)
MEGABYTE = b"0,0\n" * 2**18


def with_member(content, name, edit):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    return lab.zipped(members | {name: edit(members[name])})


def declaring(content, name, size):
    """The archive, its directory saying that `name` unpacks to `size` bytes."""
    entry = content.rindex(b"PK\x01\x02", 0, content.rindex(name.encode()))
    return content[: entry + 24] + size.to_bytes(4, "little") + content[entry + 28 :]


def npy_claiming(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return written(np.lib.format.write_array_header_1_0, header) + bytes(64)


SHEET = "xl/worksheets/sheet1.xml"
BOOK = lab.workbook({"y": samples_frame(Y[0][:8])})
FAR_CELL = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
BOMBS = {
    "zip": lambda: declaring(lab.zipped({"y.csv": MEGABYTE}), "y.csv", 2**31),
    "gzip": lambda: gzip.compress(MEGABYTE) * 4096,
    "xlsx": lambda: declaring(BOOK, SHEET, 2**31),
    "xlsx with a far cell": lambda: with_member(
        BOOK, SHEET, lambda xml: xml.replace(b"</sheetData>", FAR_CELL)
    ),
    "npy": lambda: npy_claiming((2**27, 2**10)),
    "npy in npz": lambda: lab.zipped({"y.npy": npy_claiming((2**27, 2**10))}),
    "MAT v7.3": lambda: lab.mat73(
        {}, lambda f: f.create_dataset("y", (2**27, 2**10), float, chunks=True)
    ),
    "many members": lambda: lab.zipped({f"{k}.csv": "" for k in range(limits.MAX_MEMBERS + 1)}),
    "one endless line": lambda: gzip.compress(b"0," * 2**19) * 64,
    "nodes": lambda: written(np.save, np.zeros((limits.MAX_NODES + 2, limits.MAX_NODES + 1), bool)),
    "label": lambda: "a" * 300 + ",b\n1,2\n3,4\n5,7\n",
    "nesting": lambda: "[" * 10**6,
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_in_little_memory(name):
    bomb = upload(BOMBS[name]())
    with lab.memory_under(200e6), pytest.raises(TooLargeError, match=r"limit|claims"):
        read_problem([{"observations": bomb}])


def test_a_member_that_is_larger_than_it_declares_is_not_unpacked():
    with pytest.raises(InvalidInputError, match="not a readable zip"):
        read_problem(series=upload(declaring(lab.zipped({"y.csv": MEGABYTE}), "y.csv", 100)))


def test_the_parts_of_a_request_share_one_allowance():
    part = gzip.compress(MEGABYTE) * 100
    with pytest.raises(TooLargeError, match="16 MB"):
        read_parts([("observations", upload(part)) for _ in range(50)])


def test_the_text_of_a_parquet_file_counts_towards_its_size():
    frame = samples_frame(Y[0]).assign(notes=["x" * 2**24, *[""] * (lab.P - 1)])
    part = replace(upload(written(frame.to_parquet, compression="zstd")), siblings=50)
    with pytest.raises(TooLargeError, match="16 MB"):
        read_problem(table=part)


def test_a_small_request_cannot_ask_for_huge_matrices():
    variances = {"observations": np.eye(2, 2000), "input_covariance": np.ones(2000)}
    for processes in ([variances] * 100, [variances] * (limits.MAX_PROCESSES + 1)):
        with pytest.raises(TooLargeError, match="processes"):
            read_problem(processes)


def test_a_mat_file_cannot_read_other_files(tmp_path):
    (tmp_path / "raw").write_bytes(np.eye(2).tobytes())
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["H"] = np.eye(2)
    for edit in (
        lambda f: f.create_dataset("H", (2, 2), float, external=[(str(tmp_path / "raw"), 0, 32)]),
        lambda f: f.__setitem__("H", h5py.ExternalLink(str(tmp_path / "other.h5"), "H")),
    ):
        with pytest.raises(InvalidInputError, match=r"another file|holds nothing"):
            read_problem(filter=upload(lab.mat73({}, edit)))


@pytest.mark.parametrize(
    "change",
    [
        {"covariance": -CX[0]},
        {"covariance": CX[0] * np.nan},
        {"input_covariance": CX[0][:3]},
        {"samples": 7},
        {"cross_covariance": CX[0]},
        {"input_samples": "many"},
    ],
)
def test_a_saved_problem_is_checked_like_any_other(change):
    problem = read_problem(lab.TRUTH.processes)
    forged = replace(problem, conditions=(replace(problem.processes[0], **change),))
    with pytest.raises(InvalidInputError, match="process 1"):
        read_problem(bundle=upload(dump_problem(forged)))


def survives(read, *args, **kwargs):
    try:
        found = read(*args, **kwargs)
    except GraphshiftError as error:
        assert error.code in ("invalid_input", "too_large")
        assert len(error.detail.encode()) < 4_000
        return
    problem = found[0] if isinstance(found, tuple) else found
    for process in problem.processes:
        assert process.output_covariance.shape == (len(problem.nodes),) * 2
        assert np.isfinite(process.output_covariance).all()
    assert dump_problem(problem)


def read_as(role, content):
    source = upload(content)
    if role in ("filter", "series", "bundle"):
        return read_problem(**{role: source})
    if role == "nodes":
        return read_problem(filter=np.eye(3), nodes=source)
    outputs = {} if role == "output_covariance" else {"observations": Y[0][:6, :3]}
    return read_problem([outputs | {role: source}])


ROLES = st.sampled_from([*PROCESS_FIELDS, "filter", "series", "nodes"])
CELLS = st.sampled_from(
    [
        *(
            "0",
            "1",
            "2",
            "3",
            "01",
            "-1.5",
            "2,5",
            "1,234",
            "1e308",
            "1e-320",
            "inf",
            "NA",
            "",
            " ",
        ),
        *("a", "b", "c", "t", "Total", '"', '"a', "#", "%", "[", "\x00", "²", "x" * 500),
    ]
)


@SEEDED
@given(ROLES, st.sampled_from(",;\t "), st.integers(1, 5), st.data())
def test_any_text(role, separator, width, data):
    row = st.lists(CELLS, min_size=width, max_size=width) | st.lists(CELLS, max_size=5)
    rows = data.draw(st.lists(row, max_size=7))
    survives(read_as, role, "\n".join(map(separator.join, rows)))


TYPED = CELLS.filter(lambda cell: cell.isprintable() and '"' not in cell) | st.just('"a, b"')
ODD_LINES = st.lists(TYPED, min_size=3, max_size=3) | st.lists(TYPED, max_size=4)


@settings(SEEDED, max_examples=EXAMPLES // 2)
@given(st.sampled_from(",;\t "), st.sampled_from(["\n", "\r\n"]), st.booleans(), ODD_LINES)
def test_both_parsers_of_text_read_any_line_alike(separator, end, named, odd):
    rows = [
        ["a", "b", "c"],
        *([f"s{k}" if named else f"{k % 7}.5", "2.5", f"-{k}"] for k in range(9)),
    ]
    rows = [*rows, *rows[1:] * 12, odd, *rows[1:]]  # Past the lines that decide the layout.
    content = "".join(separator.join(row) + end for row in rows)

    def read(small_length):
        with mock.patch.object(parser, "SMALL_LENGTH", small_length):
            try:
                return text.read_text(upload(content)).values
            except InvalidInputError as error:
                return error.detail

    np.testing.assert_equal(read(1), read(len(content) * 9))


def damaged(content, data):
    content = bytearray(content)
    places = st.integers(0, len(content) - 1)
    for place, value in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=4)):
        content[place] = value
    return bytes(content[: data.draw(st.none() | places)])


SMALL = matrix_frame(CX[0][:3, :3], "abc")
FILES = [
    SMALL.to_csv().encode(),
    SMALL.to_csv().encode("utf-16"),
    gzip.compress(SMALL.to_csv().encode(), mtime=0),
    written(np.save, SMALL.to_numpy()),
    written(np.savez, Cy=[SMALL] * 2, nodes=list("abc"), samples=[5, 6]),
    written(SMALL.to_parquet),
    dump_problem(read_problem([{"observations": Y[0][:6, :3]}])),
]


@SEEDED
@given(ROLES | st.just("bundle"), st.sampled_from(range(len(FILES))), st.data())
def test_any_damaged_file(role, index, data):
    survives(read_as, role, damaged(FILES[index], data))


@settings(SEEDED, max_examples=EXAMPLES // 20)
@given(st.sampled_from(["xlsx", "mat5", "mat73"]), st.data())
def test_any_damaged_file_that_a_converter_reads(kind, data):
    import scipy.io

    if kind == "xlsx":
        content = with_member(BOOK, SHEET, lambda xml: damaged(xml, data))
    else:
        write = lab.mat73 if kind == "mat73" else lambda v: written(scipy.io.savemat, v)
        content = damaged(write({"Cy": np.dstack([SMALL] * 2)}), data)
    survives(read_as, "bundle", content)


SCALARS = st.none() | st.booleans() | st.integers(-3, 2**70) | st.floats() | st.text(max_size=5)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=8,
) | st.lists(st.lists(st.floats(), min_size=2, max_size=2), min_size=2, max_size=4)


def objects(keys, values=VALUES):
    return st.dictionaries(st.sampled_from(list(keys)), values, max_size=2)


@SEEDED
@given(
    objects(["nodes", "filter", "series", "options", "processes", "x" * 9000])
    | st.fixed_dictionaries({"processes": st.lists(objects(PROCESS_FIELDS), max_size=2)})
    | st.fixed_dictionaries({"options": objects(Options.model_fields)})
    | VALUES
)
def test_any_json(document):
    survives(read_json, json.dumps(document).encode())
