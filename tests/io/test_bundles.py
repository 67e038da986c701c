import struct
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from graphshift.cli.files import shared_folders, sort_files
from graphshift.errors import InvalidInputError
from graphshift.io import pair_files, read_problem
from graphshift.io.bundle import read_bundle
from graphshift.io.wire import dump_problem
from tests.io import lab
from tests.io.lab import CX, LABELS, Y, cell_array, matrix_frame, samples_frame, upload, written

CLEAN = read_problem(lab.TRUTH.processes, nodes=LABELS)
NODES = cell_array(LABELS)
TABLES = {f"observations_{k}": samples_frame(y) for k, y in enumerate(Y, 1)} | {
    f"input_covariance_{k}": matrix_frame(cx) for k, cx in enumerate(CX, 1)
}


def struct_array():
    records = np.array(list(zip(Y, CX, strict=True)), dtype=[("Y", object), ("Cx", object)])
    return lab.mat5({"runs": records, "labels": NODES})


BUNDLES = {
    "npz, stacked": lambda: written(np.savez, observations=Y, input_covariance=CX, nodes=LABELS),
    "npz, stacked last": lambda: written(np.savez, Y=np.dstack(Y), Cx=np.dstack(CX), nodes=LABELS),
    "npz, numbered": lambda: written(np.savez_compressed, **TABLES, nodes=LABELS),
    "MAT, P x N x M": lambda: lab.mat5({"Y": np.dstack(Y), "Cx": np.dstack(CX), "nodes": NODES}),
    "MAT, N x P x M": lambda: lab.mat5(
        {"Y": np.dstack([y.T for y in Y]), "Cx": np.dstack(CX), "nodes": np.array(LABELS)}
    ),
    "MAT, cells": lambda: lab.mat5(
        {"Y": cell_array(Y), "Cx": cell_array(map(scipy.sparse.csc_array, CX)), "nodes": NODES}
    ),
    "MAT, structs": struct_array,
    "MAT v7.3": lambda: lab.mat73({"Y": np.dstack(Y), "Cx": np.dstack(CX), "nodes": NODES}),
    "MAT v7.3, cells": lambda: lab.mat73(
        {"Y": cell_array(Y), "Cx": cell_array(CX), "nodes": NODES}
    ),
    "xlsx": lambda: lab.workbook(TABLES | {"Notes": pd.DataFrame({"by": ["the lab"]})}),
    "zip": lambda: lab.zipped({f"run/{name}.csv": f.to_csv() for name, f in TABLES.items()}),
    "zip, a folder a process": lambda: lab.zipped(
        {f"{name[-1]}/{name[:-2]}.csv": f.to_csv() for name, f in TABLES.items()}
    ),
    "saved problem": lambda: dump_problem(CLEAN),
}


@pytest.mark.parametrize("name", BUNDLES)
def test_a_bundle_gives_the_clean_problem(name):
    problem = read_problem(bundle=upload(BUNDLES[name]()))
    assert problem.nodes == LABELS
    lab.assert_same(problem, CLEAN)


@pytest.mark.parametrize("axis", [0, 2])
def test_as_many_processes_as_nodes_are_told_apart_by_symmetry(axis):
    covariances = [c[:3, :3] for c in CX]
    stack = np.stack(covariances, axis)
    problem = read_problem(bundle=upload(written(np.savez, Cy=stack, Cx=stack, samples=[5, 6, 7])))
    assert np.array_equal([p.output_covariance for p in problem.processes], covariances)
    assert [p.samples for p in problem.processes] == [5, 6, 7]


def test_matlab_keeps_vectors_as_columns_and_one_count_for_all():
    means = np.arange(1.0, 16).reshape(lab.N, lab.M)
    variables = {"Cy": np.dstack(CX), "Cx": means, "mu_x": means, "mu_y": -means, "P": 500}
    problem = read_problem(bundle=upload(lab.mat5(variables)))
    for process, mean in zip(problem.processes, means.T, strict=True):
        assert np.array_equal(process.input_covariance, np.diag(mean))
        assert np.array_equal([process.input_mean, process.output_mean], [mean, -mean])
        assert process.samples == 500


def test_a_bundle_may_hold_a_filter_and_says_what_it_left_unused():
    h = np.arange(9.0).reshape(3, 3)
    problem = read_problem(bundle=upload(lab.mat73({"H": h, "rate": 250})))
    assert np.array_equal(problem.filter, h)
    assert problem.repairs == ("bundle: did not use 'rate'.",)


def test_an_error_names_the_bundle_and_the_layer():
    stack = np.array(CX)
    stack[1, 0, 1] = np.nan
    with pytest.raises(InvalidInputError, match=r"b.npz.*process 2, output_cov.*Cy, layer 2.*NaN"):
        read_problem(bundle=upload(written(np.savez, Cy=stack), "b.npz"))


def test_a_file_of_several_tables_is_not_one_table_unless_one_is_named_for_the_field():
    with pytest.raises(InvalidInputError, match=r"'a', 'b', so it is ambiguous"):
        read_problem(series=upload(written(np.savez, a=Y[0], b=Y[1])))
    assert (
        read_problem(series=upload(written(np.savez, a=Y[0], series=Y[1][:50]))).series.samples
        == 49
    )


@pytest.mark.parametrize(
    ("outputs", "inputs"),
    [
        ("y{}.csv", "cx{}.csv"),
        ("observations_{}.csv.gz", "input_covariance_0{}.npy"),
        ("Run {} Outputs.xlsx", "Run {} InputCov.xlsx"),
        ("run{}/observations.csv", "run{}/input_covariance.csv"),
        ("a/y_{}.csv", "b/Cx_{}.csv"),
    ],
)
def test_files_pair_by_their_names_in_natural_order(outputs, inputs):
    names = [pattern.format(k) for k in (10, 2, 1) for pattern in (inputs, outputs)]
    pairing = pair_files([*names, "nodes.txt", "photo.dat", "truth/filter.csv"])
    assert pairing.processes == [
        {"observations": outputs.format(k), "input_covariance": inputs.format(k)}
        for k in (1, 2, 10)
    ]
    assert pairing.single == {"nodes": "nodes.txt"}
    assert pairing.unknown == ["photo.dat", "truth/filter.csv"]


def test_tables_whose_names_tell_nothing_are_observations():
    tables = ["1_p38.csv", "2_pma.csv", "3_drug_24h.csv", "4_no_stimulus.csv"]
    pairing = pair_files([*tables[::-1], "README.txt", "reference_edges.csv"])
    assert pairing.processes == [{"observations": name} for name in tables]


@pytest.mark.parametrize(
    "name", ["screen.csv", "responses.csv", "table.xlsx", "all_samples.tab", "cells.h5ad"]
)
def test_a_lone_table_is_the_table(name):
    pairing = pair_files([name, "nodes.txt", "README.txt"])
    assert (pairing.single, pairing.processes) == ({"table": name, "nodes": "nodes.txt"}, [])


def test_perturbations_beside_a_series_are_used_and_what_describes_the_nodes_is_not():
    pairing = pair_files(["n1_timeseries.csv", "n1_knockouts.csv", "channels.csv"])
    assert pairing.processes == [{"observations": "n1_knockouts.csv"}]
    assert (pairing.single, pairing.unknown) == ({"series": "n1_timeseries.csv"}, ["channels.csv"])
    assert pair_files(["floods.csv", "stations.csv"]).single == {"table": "floods.csv"}
    assert pair_files(["stations.csv"]).single == {"table": "stations.csv"}


def test_several_series_are_runs():
    pairing = pair_files(["series_10.csv", "series_2.csv", "options.json"])
    assert (pairing.series, pairing.processes) == (["series_2.csv", "series_10.csv"], [])


CONDITIONS = [
    *(
        "0.01uM",
        "0.1uM",
        "1uM",
        "0_01",
        "0_1",
        "CD4+",
        "CD4-",
        "CD4",
        "-10mV",
        "10mV",
        "Cy3",
        "Cy5",
    ),
    *("no_stimulus", "stimulus", "filter", "24h", "X_ray", "response", "a", "A", "séries", "P"),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(CONDITIONS), min_size=1, max_size=5, unique=True),
    st.sampled_from([("y_{}.csv", "cx_{}.tab"), ("{}_outputs.data", "{}_input_covariance.data")]),
)
def test_a_condition_may_have_any_name(conditions, patterns):
    pairs = {own: [pattern.format(own) for pattern in patterns] for own in conditions}
    pairing = pair_files(name for pair in pairs.values() for name in pair)
    assert dict(zip(pairing.labels, pairing.processes, strict=True)) == {
        own: {"observations": y, "input_covariance": cx} for own, (y, cx) in pairs.items()
    }


def test_every_file_in_a_folder_is_used_or_named(tmp_path, capsys):
    strays = ["plot.png", "y3.out", *(f"z{k}.csv" for k in range(6))]
    for name in ("y1.tab", "cx1.tab", "y2.data", "cx2.data", *strays):
        (tmp_path / name).touch()
    processes, _ = sort_files([tmp_path])
    assert [Path(p["input_covariance"]).name for p in processes] == ["cx1.tab", "cx2.data"]
    said = capsys.readouterr().err
    assert all(name in said for name in strays)


def test_files_on_two_drives_share_no_folder():
    folders = [PureWindowsPath(name) for name in ("C:/lab/a", "C:/lab/b", "D:/lab/a")]
    assert (shared_folders(folders[:2]), shared_folders(folders)) == (2, 0)


@pytest.mark.parametrize("save", [lab.mat5, lambda variables: written(np.savez, **variables)])
@pytest.mark.parametrize(
    ("shape", "nodes", "processes"),
    [
        ((120, 100, 4), 0, 120),
        ((120, 100, 4), 100, 4),
        ((120, 100, 4), 4, 120),
        ((120, 6, 4), 0, 4),
    ],
)
def test_a_stack_is_split_along_the_plausible_axis(save, shape, nodes, processes):
    labels = {"nodes": np.array([f"n{k}" for k in range(nodes)])} if nodes else {}
    with ExitStack() as files:
        found, _ = read_bundle(upload(save({"Y": np.ones(shape)} | labels)), files)
    assert len(found["processes"]) == processes


def with_object(content, name, kind):
    """A MAT v5 file with an object at its end, laid out as MATLAB saves a string or a table."""

    def element(code, data):
        return struct.pack("<II", code, len(data)) + data + bytes(-len(data) % 8)

    reference = written(scipy.io.savemat, {"r": np.ones((6, 1), np.uint32)})[128:]
    texts = b"".join(element(1, text) for text in (name, b"MCOS", kind))
    return content + element(14, element(6, struct.pack("<II", 17, 0)) + texts + reference)


@pytest.mark.parametrize("name", ["H", "data"])
def test_unused_matlab_objects_are_named_and_left_aside(name):
    content = lab.mat5({name: Y[0][:5] if name == "H" else Y[0]})
    for variable, kind in [(b"who", b"string"), (b"when", b"datetime"), (b"meta", b"table")]:
        content = with_object(content, variable, kind)
    problem = read_problem(bundle=upload(content))
    assert len(problem.nodes) == lab.N
    assert "did not use 'who', 'when', 'meta'" in problem.repairs[0]


def test_a_sparse_matrix_of_zeros_in_a_newer_mat_file():
    def add(file):
        group = file.create_group("mask")
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(5))
        group["jc"] = np.zeros(6, np.uint64)

    assert np.array_equal(read_problem(bundle=upload(lab.mat73({"H": CX[0]}, add))).filter, CX[0])


def test_two_files_for_one_place_are_refused():
    with pytest.raises(InvalidInputError, match=r"'y1.csv' and 'y1.npy'"):
        pair_files(["y1.csv", "y1.npy"])
