"""Moments, gaps, pairs, series and the way a table lies."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphshift import limits
from graphshift.data.blocks import Blocks
from graphshift.errors import InvalidInputError
from graphshift.io import read_problem
from graphshift.options import Options
from tests.io import lab
from tests.io.lab import Y, samples_frame, upload, written


def measure(**fields):
    problem = read_problem([fields])
    return problem.processes[0], " ".join(problem.repairs)


def summarize(chunks, width, expected):
    blocks = Blocks(width, expected)
    for chunk in chunks:
        blocks.add(chunk)
    return blocks.finish()


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(limits, "KEPT_CELLS", 2**16)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(2, 20_000), st.integers(50, 9_000), st.floats(0.01, 1))
def test_blocks_are_consecutive_rows_however_they_arrive(rows, chunk, foreseen):
    values = np.random.default_rng(rows).standard_normal((rows, 10))
    chunks = np.split(values, range(chunk, rows, chunk))
    moments, covariance = summarize(chunks, 10, round(foreseen * rows))
    assert min(8, rows // 2) <= len(moments.counts) <= 16
    np.testing.assert_allclose(covariance, np.cov(values.T), atol=1e-12)
    for k, block in enumerate(np.split(values, moments.counts.cumsum()[:-1])):
        np.testing.assert_allclose(moments.means[k], block.mean(axis=0), atol=1e-12)
        scatter = np.cov(block.T) * (len(block) - 1)
        np.testing.assert_allclose(moments.scatters[k], scatter, atol=1e-9)


def test_a_thousand_nodes_get_a_few_blocks():
    moments, _ = summarize([np.random.default_rng(0).random((1_100, 1_000))], 1_000, 1_100)
    assert 2 <= len(moments.counts) <= 4


@pytest.mark.parametrize("order", "CF")
def test_memory_does_not_grow_with_the_rows(order, tmp_path, small_budget):
    values = np.random.default_rng(0).random((400_000, 20))
    np.save(tmp_path / "y.npy", np.asarray(values, order=order))
    with lab.memory_under(values.nbytes / 3):
        measured, _ = measure(observations=tmp_path / "y.npy")
    np.testing.assert_allclose(measured.output_covariance, np.cov(values.T), atol=1e-12)
    assert np.array_equal(measured.rows.values, values[: 2**16 // 20])


def test_a_long_csv_is_never_held_whole(small_budget):
    block = samples_frame(np.tile(Y[0], 4), range(20)).to_csv(index=False, header=False).encode()
    measure(observations=upload(block))  # Loads the parser.
    content = upload(block * 600)
    with lab.memory_under(content.size() / 2):
        measured, _ = measure(observations=content)
    assert measured.samples == 600 * lab.P


def test_long_tables_give_the_same_bits_in_every_format(small_budget):
    import polars as pl

    frame = samples_frame(np.random.default_rng(0).random((70_000, 5)))
    expected = read_problem([{"observations": frame.to_numpy()}])
    files = written(pl.from_pandas(frame).write_csv), written(frame.to_parquet, row_group_size=9000)
    for source in (frame, *map(upload, files)):
        problem = read_problem([{"observations": source}])
        lab.assert_same(problem, expected, rtol=0)
        assert np.array_equal(problem.processes[0].rows.values, expected.processes[0].rows.values)


def test_an_offset_costs_no_precision():
    values = np.round(Y[0] * 2**10) / 2**10  # Exact in a float, also after the offset.
    centred, shifted = (measure(observations=values + offset)[0] for offset in (0, 2.0**40))
    assert np.array_equal(shifted.output_covariance, centred.output_covariance)


def test_singular_data_is_passed_on():
    y = Y[0]
    constant, _ = measure(observations=np.c_[y, np.full(len(y), 0.1)])
    assert not constant.output_covariance[-1].any()
    for values in (np.c_[y, y[:, 0]], y - y.mean(axis=1, keepdims=True)):
        np.testing.assert_allclose(
            measure(observations=values)[0].output_covariance, np.cov(values.T)
        )
        assert measure(output_covariance=np.cov(values.T))[1] == ""
    assert measure(observations=y[:3], input_covariance=np.eye(lab.N))[0].samples == 3


@pytest.mark.parametrize("gap", ["", "NA", "NaN", "#N/A", "-"])
def test_a_gap_costs_only_its_cell(gap):
    holed = Y[0].copy()
    holed[[0, 7], [0, 4]] = np.nan
    for header in (True, False):
        content = samples_frame(holed).to_csv(index=False, header=header, na_rep=gap)
        measured, repairs = measure(observations=upload(content))
        np.testing.assert_allclose(measured.output_covariance[1:4, 1:4], np.cov(Y[0].T[1:4]), 0.01)
        assert measured.counts.tolist() == [399, 400, 400, 400, 399]
        np.testing.assert_array_equal(measured.rows.values, holed)
        assert "worth 398 whole rows" in repairs


@pytest.mark.parametrize("weight", [0.3, 0.8])
def test_the_samples_of_a_table_with_gaps_are_what_its_precision_bears_out(weight):
    rng = np.random.default_rng(0)
    root = np.linalg.inv(np.eye(6) - weight * np.eye(6, k=-1))
    errors = []
    for _ in range(60):
        values = rng.standard_normal((500, 6)) @ root.T
        measured, _ = measure(observations=np.where(rng.random(values.shape) < 0.2, np.nan, values))
        white = np.linalg.solve(root, np.linalg.solve(root, measured.covariance).T)
        errors.append(white[np.triu_indices(6, 1)] * np.sqrt(measured.samples))
        np.testing.assert_allclose(measured.blocks.covariance(), measured.covariance)
    assert 0.8 < np.sqrt(np.mean(np.square(errors))) < 1.05
    assert measured.samples > 500 * 0.8**6 * 1.4


def test_a_node_without_values_is_named():
    holed = Y[0].copy()
    holed[1:, 0] = np.nan
    with pytest.raises(InvalidInputError, match=r"2 values of each node, but 'raf' has fewer"):
        measure(observations=samples_frame(holed))


def test_known_inputs_do_without_a_process_that_lacks_a_node():
    tables = samples_frame(Y[0]).assign(raf=np.nan), samples_frame(Y[1])
    problem = read_problem([{"observations": y, "input_covariance": np.eye(5)} for y in tables])
    assert [process.label for process in problem.processes] == ["process 2"]
    assert "process 1, observations: did not use this process" in " ".join(problem.repairs)


def test_exact_pairs_stay_exact_around_gaps_and_inputs_align_by_label():
    h = np.random.default_rng(0).random((5, 5))
    y, x = Y[1] @ h.T, Y[1].copy()
    y[0], y[5, 1], x[9, 2] = np.nan, np.nan, np.nan
    measured, _ = measure(
        observations=upload(samples_frame(y).to_csv(index=False)),
        inputs=samples_frame(x).iloc[:, ::-1],
    )
    found = measured.cross_covariance @ np.linalg.inv(measured.input_covariance)
    np.testing.assert_allclose(found, h, atol=1e-5)


def test_inputs_may_drive_only_some_nodes():
    driven = samples_frame(Y[1]).iloc[:, [2, 0]]
    measured, _ = measure(observations=samples_frame(Y[0]), inputs=driven)
    assert (measured.input_labels, measured.cross_covariance) == (tuple(driven.columns), None)
    np.testing.assert_array_equal(measured.rows.inputs, driven)
    np.testing.assert_allclose(measured.covariance, np.cov(Y[0].T))


@pytest.mark.parametrize(
    ("code", "whole", "is_gap"), [(-999, True, True), (99, False, True), (99, True, False)]
)
def test_a_placeholder_is_a_gap_only_where_no_measurement_could_have_it(code, whole, is_gap):
    values = np.random.default_rng(0).gamma(2, 1, (200, 3))
    values = np.rint(values) if whole else values
    values[150, 1] = code
    measured, repairs = measure(observations=values)
    assert np.isnan(measured.rows.values[150, 1]) == is_gap
    assert ("missing_values" in repairs) != is_gap
    listed = read_problem(table=values, options=Options(missing_values=[str(code)]))
    assert np.isnan(listed.processes[0].rows.values[150, 1])


@pytest.mark.parametrize("rest", [",", ",0"])
def test_a_covariance_may_be_typed_as_a_lower_triangle(rest):
    whole = np.cov(Y[0].T)
    lines = [",".join(map(str, row[: k + 1])) + rest * (4 - k) for k, row in enumerate(whole)]
    assert np.array_equal(measure(output_covariance=upload("\n".join(lines)))[0].covariance, whole)
    typed = [row[: k + 1].tolist() for k, row in enumerate(whole)]
    assert np.array_equal(measure(output_covariance=typed)[0].covariance, whole)


@pytest.mark.parametrize("odd", [0, 3])
def test_the_one_table_that_differs_is_blamed(odd):
    frames = [samples_frame(Y[0]) for _ in range(5)]
    frames[odd] = frames[odd].rename(columns={"raf": "Raf1"})
    processes = [{"observations": own, "label": f"dish {k}"} for k, own in enumerate(frames)]
    with pytest.raises(
        InvalidInputError, match=rf"^process {odd + 1} 'dish {odd}', .*has 'Raf1' besides"
    ):
        read_problem(processes)


@pytest.mark.parametrize("step", [1, -1])
def test_a_node_may_be_absent_from_some_processes(step):
    frames = [samples_frame(Y[0]).drop(columns="raf"), samples_frame(Y[1])][::step]
    problem = read_problem([{"observations": frame} for frame in frames])
    lacking, whole = problem.processes[::step]
    assert problem.nodes == lab.LABELS
    np.testing.assert_allclose(lacking.mean, [np.nan, *Y[0].mean(axis=0)[1:]])
    np.testing.assert_allclose(whole.covariance, np.cov(Y[1].T))


def test_an_empty_row_in_one_paired_table_is_spacing_but_a_missing_row_is_refused():
    rows = samples_frame(Y[0]).to_csv(index=False).splitlines()
    spaced = upload("\n".join([*rows[:9], ",,,,", *rows[9:]]))
    measured, _ = measure(observations=spaced, inputs=Y[1])
    np.testing.assert_allclose(measured.blocks.covariance(), np.cov(np.c_[Y[0], Y[1]].T))
    with pytest.raises(InvalidInputError, match=r"has 400 rows, but inputs has 399"):
        measure(observations=Y[0], inputs=Y[1][1:])


def test_a_gap_never_joins_two_rows_of_a_series():
    series = np.random.default_rng(0).random((2_000, 5))
    series[600] = np.nan
    pairs = np.delete(np.c_[series[1:], series[:-1]], [599, 600], axis=0)
    measured = read_problem(series=series).series
    assert measured.samples == len(pairs)
    np.testing.assert_allclose(measured.cross_covariance, np.cov(pairs.T)[:5, 5:], atol=1e-14)
    np.testing.assert_array_equal(measured.rows.values, series)


def test_a_series_keeps_what_the_row_before_last_adds_alike_in_every_format():
    series = np.random.default_rng(0).standard_normal((70_000, 5))
    series[2:, 3] += series[:-2, 1]
    frame = samples_frame(series)
    memory = read_problem(series=frame).series.memory
    expected = np.zeros((5, 5))
    expected[3, 1] = 0.5**0.5
    np.testing.assert_allclose(memory, expected, atol=0.02)
    parquet = upload(written(frame.to_parquet, row_group_size=9000))
    assert np.array_equal(read_problem(series=parquet).series.memory, memory)
    backwards = read_problem(series=frame, nodes=lab.LABELS[::-1]).series.memory
    np.testing.assert_allclose(backwards, memory[::-1, ::-1], atol=1e-12)


def test_the_output_mean_comes_from_the_observations_only_with_an_input_mean():
    assert measure(observations=Y[0])[0].output_mean is None
    measured, _ = measure(observations=Y[0], input_mean=np.ones(5))
    np.testing.assert_allclose(measured.output_mean, Y[0].mean(axis=0))
    given_mean, _ = measure(observations=Y[0], input_mean=np.ones(5), output_mean=np.zeros(5))
    assert not given_mean.output_mean.any()


def test_a_plainly_turned_table_is_turned_and_recorded():
    measured, repairs = measure(observations=Y[0].T)
    assert measured.samples == lab.P
    assert "turned the table" in repairs


@pytest.mark.parametrize("shape", [(6, 6), (6, 9)])
def test_a_table_that_could_lie_either_way_is_refused(shape):
    with pytest.raises(InvalidInputError, match="ambiguous whether its rows are samples or nodes"):
        measure(observations=np.random.default_rng(0).random(shape))


@pytest.mark.parametrize("nodes", [6, 9])
def test_the_input_covariance_tells_which_way_it_lies(nodes):
    values = np.random.default_rng(0).random((6, 9))
    assert measure(observations=values, input_covariance=np.eye(nodes))[0].samples == 15 - nodes
