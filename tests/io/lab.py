"""A small experiment, and the ways in which a lab's tools save it."""

import io
import tracemalloc
import zipfile
from contextlib import contextmanager

import h5py
import numpy as np
import pandas as pd
import scipy.io

from graphshift.io import Upload, anndata, dialect, frames, parser, table
from graphshift.simulate import random_graph, simulate

LABELS = ("raf", "01", "NA", "1e5", "p44/42 é")
N, M, P = len(LABELS), 3, 400
TRUTH = simulate(random_graph("ring", N), "iir", M, P, seed=1)
Y = [process.observations for process in TRUTH.processes]
CX = [process.input_covariance for process in TRUTH.processes]
MOMENTS = (
    *("covariance", "input_covariance", "cross_covariance", "samples", "input_samples"),
    *("input_mean", "output_mean"),
)


def samples_frame(values, labels=LABELS):
    return pd.DataFrame(values, columns=list(labels))


def matrix_frame(values, labels=LABELS):
    return pd.DataFrame(values, columns=list(labels), index=list(labels))


def upload(content, name="table"):
    return Upload(name, io.BytesIO(content.encode() if isinstance(content, str) else content))


def written(write, *args, **kwargs):
    file = io.BytesIO()
    write(file, *args, **kwargs)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(sheets, **settings):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            named = not isinstance(frame.index, pd.RangeIndex)
            frame.to_excel(writer, sheet_name=name, index=named, **settings)
    return file.getvalue()


SAVED = {
    "frame": lambda frame: frame,
    "csv": lambda frame: upload(frame.to_csv(index=False)),
    "csv with an index": lambda frame: upload(frame.to_csv()),
    "xlsx": lambda frame: upload(workbook({"Sheet1": frame})),
    "parquet": lambda frame: upload(written(frame.to_parquet)),
}


def cell_array(items):
    return np.fromiter(items, dtype=object)


def mat5(variables):
    return written(scipy.io.savemat, variables, do_compression=True)


def mat73(variables, edit=lambda file: None):
    """As MATLAB writes it: transposed, text as UTF-16 codes, and cells as references."""

    def put(group, name, value):
        if isinstance(value, str):
            kind, data = "char", np.frombuffer(value.encode("utf-16-le"), "<u2")[:, None]
        elif np.asarray(value).dtype == object:
            references = file.require_group("#refs#")
            items = [put(references, f"{name}{k}", item).ref for k, item in enumerate(value)]
            kind, data = "cell", np.array(items, dtype=h5py.ref_dtype)[:, None]
        else:
            kind, data = "double", np.atleast_2d(np.asarray(value, dtype=float)).T
        dataset = group.create_dataset(name, data=data)
        dataset.attrs["MATLAB_class"] = np.bytes_(kind)
        return dataset

    content = io.BytesIO()
    with h5py.File(content, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
        edit(file)
    return b"MATLAB 7.3 MAT-file".ljust(512) + content.getvalue()[512:]


@contextmanager
def memory_under(size):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


def in_pieces(monkeypatch):
    """Small tables stream, and go through Polars, as large ones do."""
    monkeypatch.setattr(parser, "SMALL_LENGTH", 1)
    monkeypatch.setattr(dialect, "PIECE_LENGTH", 6000)
    monkeypatch.setattr(table, "HELD_ROWS", 20)
    monkeypatch.setattr(anndata, "BAND_ENTRIES", 90)
    for module in (frames, anndata):
        monkeypatch.setattr(module, "FRAME_CELLS", 140)


def assert_same(problem, expected, rtol=1e-12):
    """The estimators see nothing but these moments, so the network is then the same too."""
    assert len(problem.processes) == len(expected.processes)
    for found, wanted in zip(problem.processes, expected.processes, strict=True):
        for name in MOMENTS:
            _assert_close(getattr(found, name), getattr(wanted, name), rtol, name)
        for name, value in vars(wanted.blocks).items() if wanted.blocks else ():
            _assert_close(getattr(found.blocks, name), value, rtol, name)


def _assert_close(found, wanted, rtol, name):
    if wanted is None:
        assert found is None, name
    else:
        tolerance = rtol * np.abs(wanted).max()
        np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance, err_msg=name)
