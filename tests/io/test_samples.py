"""Moments, gaps, pairs, series and the way a table lies."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphshift.data.blocks import summarize
from graphshift.errors import InvalidInputError
from graphshift.io import read_problem
from tests.io import lab
from tests.io.lab import Y, samples_frame, upload, written


def measure(**fields):
    problem = read_problem([fields])
    return problem.processes[0], " ".join(problem.repairs)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(2, 60_000), st.integers(1, 9_000))
def test_blocks_are_consecutive_rows_however_they_arrive(rows, chunk):
    values = np.random.default_rng(rows).standard_normal((rows, 40))
    whole, covariance = summarize([values], 40)
    pieces, _ = summarize(np.split(values, range(max(chunk, 50), rows, max(chunk, 50))), 40)
    assert all(np.array_equal(vars(whole)[name], vars(pieces)[name]) for name in vars(whole))
    assert min(8, rows // 2) <= len(whole.counts) <= 16
    np.testing.assert_allclose(covariance, np.cov(values.T), atol=1e-12)
    for k, block in enumerate(np.split(values, whole.counts.cumsum()[:-1])):
        np.testing.assert_allclose(whole.means[k], block.mean(axis=0), atol=1e-12)
        np.testing.assert_allclose(whole.scatters[k], np.cov(block.T) * (len(block) - 1), atol=1e-9)


def test_a_thousand_nodes_get_a_few_blocks():
    moments, _ = summarize([np.random.default_rng(0).random((2_600, 1_000))], 1_000)
    assert 2 <= len(moments.counts) <= 4


@pytest.mark.parametrize("order", "CF")
def test_memory_does_not_grow_with_the_rows(order, tmp_path):
    values = np.random.default_rng(0).random((400_000, 20))
    np.save(tmp_path / "y.npy", np.asarray(values, order=order))
    with lab.memory_under(values.nbytes / 3):
        measured, _ = measure(observations=tmp_path / "y.npy")
    np.testing.assert_allclose(measured.output_covariance, np.cov(values.T), atol=1e-12)


def test_a_long_csv_is_never_held_whole():
    block = samples_frame(np.tile(Y[0], 4), range(20)).to_csv(index=False, header=False).encode()
    measure(observations=upload(block))  # Loads the parser.
    content = upload(block * 600)
    with lab.memory_under(content.size() / 2):
        measured, _ = measure(observations=content)
    assert measured.samples == 600 * lab.P


def test_long_tables_give_the_same_bits_in_every_format():
    import polars as pl

    frame = samples_frame(np.random.default_rng(0).random((70_000, 5)))
    expected = read_problem([{"observations": frame.to_numpy()}])
    files = written(pl.from_pandas(frame).write_csv), written(frame.to_parquet, row_group_size=9000)
    for source in (frame, *map(upload, files)):
        lab.assert_same(read_problem([{"observations": source}]), expected, rtol=0)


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
def test_rows_with_gaps_are_dropped_and_counted(gap):
    holed = Y[0].copy()
    holed[[0, 7], [0, 4]] = np.nan
    for header in (True, False):
        content = samples_frame(holed).to_csv(index=False, header=header, na_rep=gap)
        measured, repairs = measure(observations=upload(content))
        np.testing.assert_allclose(measured.output_covariance, np.cov(np.delete(Y[0], [0, 7], 0).T))
        assert "dropped 2 of 400 rows" in repairs


def test_too_many_gaps_name_the_column():
    holed = Y[0].copy()
    holed[3:, 0] = np.nan
    with pytest.raises(InvalidInputError, match=r"too few for 5 nodes; column 'raf' has the most"):
        measure(observations=samples_frame(holed))


def test_a_gap_drops_the_whole_pair_and_inputs_align_by_label():
    y, x = Y[0].copy(), Y[1].copy()
    y[0], y[5], x[9, 2] = np.nan, np.nan, np.nan
    measured, repairs = measure(
        observations=upload(samples_frame(y).to_csv(index=False)),
        inputs=samples_frame(x).iloc[:, ::-1],
    )
    joint = np.cov(np.delete(np.c_[y, x], [0, 5, 9], 0).T)
    np.testing.assert_allclose(measured.blocks.covariance(), joint)
    np.testing.assert_allclose(measured.cross_covariance, joint[:5, 5:])
    np.testing.assert_allclose(measured.input_covariance, joint[5:, 5:])
    assert "dropped 3 of 400 input-output pairs" in repairs


def test_an_empty_row_in_one_paired_table_is_spacing_but_a_missing_row_is_refused():
    rows = samples_frame(Y[0]).to_csv(index=False).splitlines()
    spaced = upload("\n".join([*rows[:9], ",,,,", *rows[9:]]))
    measured, _ = measure(observations=spaced, inputs=Y[1])
    np.testing.assert_allclose(measured.blocks.covariance(), np.cov(np.c_[Y[0], Y[1]].T))
    with pytest.raises(InvalidInputError, match=r"has 400 rows, but inputs has 399"):
        measure(observations=Y[0], inputs=Y[1][1:])


def test_a_gap_never_joins_two_rows_of_a_series():
    series = np.random.default_rng(0).random((120_000, 5))  # Several chunks.
    series[10, 1] = series[60_000] = np.nan
    pairs = np.c_[series[1:], series[:-1]]
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    measured = read_problem(series=series).series
    assert measured.samples == len(series) - 1 - 4
    np.testing.assert_allclose(measured.cross_covariance, np.cov(pairs.T)[:5, 5:], atol=1e-14)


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
    assert np.array_equal(backwards, memory[::-1, ::-1])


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
