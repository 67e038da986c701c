"""A column of times is parsed whole, or refused with the cause."""

import numpy as np
import pandas as pd
import pytest

from graphshift.errors import InvalidInputError
from graphshift.io.times import parse_times


def seconds(dates):
    return (dates - pd.Timestamp(0)).total_seconds().to_numpy()


@pytest.mark.parametrize("step", ["D", "28D", "BME", "MS"])
@pytest.mark.parametrize(
    "form",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%Y-%m-%d", "%Y/%m/%d", "%d %b %Y"),
        *("%B %d, %Y", "%d-%b-%y", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%Y-%m-%dT%H:%M:%SZ"),
    ],
)
def test_dates_in_any_form_and_order(form, step):
    dates = pd.date_range("2010-01-04", periods=60, freq=step)
    for own in (dates, dates[::-1]):
        assert np.array_equal(parse_times(own.strftime(form)), seconds(own))


@pytest.mark.parametrize("form", ["%d/%m/%y", "%b-%y", "%YM%m", "%Y-%m", "%m/%Y", "%b %Y"])
def test_months_run_on_through_the_turn_of_a_century(form):
    steps = np.diff(parse_times(pd.date_range("1960", "2010", freq="MS").strftime(form))) / 86400
    assert 28 <= steps.min() <= steps.max() <= 32


@pytest.mark.parametrize(
    ("texts", "steps"),
    [
        (["Q4 1999", "Q1 2000"], [92 * 86400]),
        (["1999Q4", "2000-Q1"], [92 * 86400]),
        (["23:59:30", "23:59:59,5", "0:00:10"], [29.5, 10.5]),
        (["9:00", "9:30", "9:00"], [1800, -1800]),
        (["2024-03-31 01:30+01:00", "2024-03-31 03:00+02:00"], [1800]),
        (["0,5", "1", "", "NA"], [0.5, np.nan, np.nan]),
    ],
)
def test_quarters_clocks_zones_and_numbers(texts, steps):
    np.testing.assert_equal(np.diff(parse_times(texts)), steps)


@pytest.mark.parametrize("texts", [["s1", "s2"], ["May", "June"], ["MARCH1", "SEPT2"], [""]])
def test_words_are_no_times(texts):
    assert parse_times(texts) is None


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["01/02/2024", "02/01/2024", "03/04/2024"], "'01/02/2024' could be day first or month"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "'01/15/2024' is not a time"),
        (["2024-01-01", "2024-01-02", "soon"], "'soon' is not a time"),
    ],
)
def test_a_column_that_could_run_either_way_is_refused(texts, cause):
    with pytest.raises(InvalidInputError, match=cause):
        parse_times(texts)
