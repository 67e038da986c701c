"""The columns beside the numbers reach the reader for every row, from every format."""

import gzip
import io
import json
from contextlib import ExitStack

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

from graphshift.errors import InvalidInputError
from graphshift.io.formats import open_table
from graphshift.io.nodes import Nodes
from graphshift.io.orientation import orient
from graphshift.io.table import joined
from graphshift.io.times import parse_times
from tests.io.lab import P, Y, in_pieces, samples_frame, upload, workbook, written

NODES = ("a", "b")
VALUES = np.maximum(Y[0][:, :2], 0)
SIDE = {
    "sample": [f"s{k}" for k in range(P)],
    "drug": ["None"] * 200 + ["5-FU, é"] * 200,
    "dose": ["0"] * 200 + ["10uM"] * 200,
    "perturbed": [""] * 350 + ["a"] * 50,
}
DAYS = pd.date_range("2024-01-20", periods=P)
FRAME = pd.concat([pd.DataFrame(SIDE), samples_frame(VALUES, NODES)], axis=1).assign(date=DAYS)


@pytest.fixture(params=[False, True], ids=["whole", "in pieces"])
def pieces(request, monkeypatch):
    if request.param:
        in_pieces(monkeypatch)


def read(source, missing=()):
    """The labels, all the numbers, and all of each column beside them."""
    source = upload(source) if isinstance(source, str | bytes) else source
    with ExitStack() as files:
        table = orient(open_table(source, files, "table", missing), Nodes())
        values, texts = joined([*table.chunks()])
    return table.columns, values, dict(zip(table.side, map(list, texts), strict=True))


SAVED = {
    "frame": lambda f: f,
    "categories": lambda f: f.astype({"drug": "category", "perturbed": "category"}),
    "index": lambda f: f.set_index(["sample", "drug"]),
    "Polars": pl.from_pandas,
    "CSV": lambda f: f.to_csv(index=False),
    "Windows-1252": lambda f: f.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "xlsx": lambda f: workbook({"Sheet1": f}),
    "Parquet": lambda f: written(f.set_index("sample").to_parquet, row_group_size=90),
    "records": lambda f: json.dumps(f.astype({"date": str}).to_dict("records")),
    "rows": lambda f: [list(f), *f.astype({"date": str}).to_numpy().tolist()],
}


@pytest.mark.parametrize("name", SAVED)
def test_text_and_dates_stay_beside_their_rows(name, pieces):
    labels, values, side = read(SAVED[name](FRAME))
    assert np.array_equal(parse_times(side.pop("date")), 1705708800 + 86400 * np.arange(P))
    assert (labels, side) == (NODES, SIDE)
    np.testing.assert_allclose(values, VALUES, rtol=1e-14)


@pytest.mark.parametrize("name", ["frame", "Polars", "CSV", "Parquet"])
def test_the_users_words_for_a_gap_are_gaps(name, pieces):
    frame = FRAME.assign(a=["n.d." if k % 3 else "1.5" for k in range(P)])
    labels, values, side = read(SAVED[name](frame), missing=["n.d.", "None", -999])
    assert labels == NODES
    np.testing.assert_equal(values[:, 0], [np.nan if k % 3 else 1.5 for k in range(P)])
    assert side["drug"][199:201] == ["", "5-FU, é"]


def test_a_range_index_survives_parquet(pieces):
    frame = samples_frame(VALUES, NODES)
    assert read(written(frame.to_parquet))[2] == {}
    for source in (frame[::-1], written(frame[::-1].to_parquet)):
        assert read(source)[2] == {"": [str(k) for k in range(P)][::-1]}


def test_parquet_is_read_from_a_path_and_from_a_spooled_upload(tmp_path):
    FRAME.to_parquet(path := tmp_path / "table.parquet")
    for source in (path, gzip.compress(path.read_bytes())):
        assert np.array_equal(read(source)[1], VALUES)


def test_a_condition_may_be_named_like_a_summary(pieces):
    names = np.repeat(["nuclear", "total", "low", "average"], P // 4)
    _, values, side = read(samples_frame(VALUES, NODES).set_axis(names).to_csv())
    assert np.array_equal(values, VALUES)
    assert side == {"": list(names)}


def test_measurements_with_their_unit_are_not_taken_for_text():
    frame = FRAME.assign(b=[f"{k / 7:.3f} mV" for k in range(P)])
    for source in (frame, frame.to_csv(index=False)):
        with pytest.raises(InvalidInputError, match=r"'0.000 mV' is not a number"):
            read(source)


@pytest.mark.parametrize("label", ["Δerk", "µ", "IL1β", "脳"])
def test_text_that_is_valid_as_utf8_is_read_so(label):
    assert read(f'"raf";"mek";"{label}"\n' + "1,5;2;3\n" * 9)[0] == ("raf", "mek", label)


def test_an_accent_may_come_late_in_a_file():
    content = "drug,a,b\n" + "x,1,2\n" * 20_000 + "é,3,4\n"
    for encoding in ("cp1252", "utf-8"):
        assert read(content.encode(encoding))[2]["drug"][-1] == "é"


def test_targets_that_name_the_columns_do_not_turn_a_wide_table():
    frame = samples_frame(np.tile(Y[0][:4], 8), [f"G{k}" for k in range(40)])
    assert read(frame.assign(perturbed=["G1", "G2", "G3", "G4"]))[0] == tuple(frame)


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("405.5,488.1,561.3,640.9", Y[0][:, :4].round(1)),
        ("0.5,0.25,1.5,2.5", Y[0][:, :4]),
        ("101,103,102,104", np.random.default_rng(0).poisson(110, (P, 4))),
        ("7157,1956,207,5594", np.random.default_rng(0).poisson(20, (P, 4))),
        ("3,5,9,11,17,20,21,30", np.random.default_rng(0).poisson(15, (P, 8))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("corner", ["", "sample,"])
def test_a_header_of_numbers_is_told_from_the_samples(header, body, corner):
    frame = samples_frame(body, header.split(",")).set_axis(SIDE["sample"])
    content = f"{corner}{header}\n" + frame.to_csv(header=False, index=bool(corner))
    labels, values, side = read(content)
    assert (labels, [*side]) == (tuple(frame), ["sample"] * bool(corner))
    assert np.array_equal(values, body)


def test_a_first_sample_is_seldom_taken_for_a_header():
    rng, taken = np.random.default_rng(1), 0
    for width in [3, 4, 8] * 25:
        depth = rng.lognormal(3, 1, (60, 1))
        for body in (rng.poisson(depth, (60, width)), rng.lognormal(0, 1, (60, width)).round(2)):
            taken += read(pd.DataFrame(body).to_csv(header=False, index=False))[0] is not None
    assert taken <= 1


def h5ad(matrix):
    """As anndata's documents lay out the file."""
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file.attrs["encoding-type"] = "anndata"
        if scipy.sparse.issparse(matrix):
            group = file.create_group("X")
            group.attrs.update({"encoding-type": f"{matrix.format}_matrix", "shape": matrix.shape})
            group.update({key: getattr(matrix, key) for key in ("data", "indices", "indptr")})
        elif matrix is not None:
            file["X"] = matrix
        file["obsm/X_pca"], file["var/gene"] = Y[1], list(NODES)
        file["obs/sample"], file["obs/depth"] = SIDE["sample"], np.arange(P)
        file["obs/perturbed/codes"] = np.repeat([-1, 0], [350, 50])
        file["obs/perturbed/categories"] = ["a"]
        file["obs"].attrs.update({"_index": "sample", "column-order": ["perturbed", "depth"]})
        file["var"].attrs["_index"] = "gene"
    return content.getvalue()


class AnnData:
    var_names = pd.Index(NODES)
    obs = FRAME.set_index("sample")[["perturbed"]].assign(depth=np.arange(P))

    def __init__(self, matrix):
        self.X = matrix


@pytest.mark.parametrize("save", [h5ad, AnnData])
@pytest.mark.parametrize("store", [np.array, scipy.sparse.csr_array, scipy.sparse.csc_array])
def test_anndata_gives_x_under_var_and_beside_obs(save, store, pieces):
    labels, values, side = read(save(store(VALUES)))
    assert side.pop("depth") == [str(k) for k in range(P)]
    assert (labels, side) == (NODES, {name: SIDE[name] for name in ("sample", "perturbed")})
    assert np.array_equal(values, VALUES)


def test_a_stored_pca_is_never_the_data():
    with pytest.raises(InvalidInputError, match="has no X"):
        read(h5ad(None))
