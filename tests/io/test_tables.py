"""One table as the lab keeps it: the roles of its columns, and the conditions that they give."""

import numpy as np
import orjson
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphshift import limits
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io import read_json, read_options, read_parts, read_problem
from graphshift.io.tables.targets import Targets
from graphshift.io.wire import dump_problem, load_problem, sends_rows
from graphshift.options import Options
from tests.io import lab
from tests.io.lab import SAVED, upload

NODES = ("raf", "mek", "erk")
VALUES = np.random.default_rng(0).standard_normal((120, 3))
FRAME = pd.DataFrame(VALUES, columns=NODES)
PUSHED = np.repeat(["control", "raf", "mek+erk"], 40)
SCREEN = FRAME.assign(perturbed=PUSHED)


def read(table, nodes=None, **options):
    return read_problem(table=table, nodes=nodes, options=Options(**options))


def thirds(*values):
    return np.repeat(values, 40)


def assert_thirds(problem):
    assert problem.nodes == NODES
    for condition, rows in zip(problem.conditions, np.split(VALUES, 3), strict=True):
        np.testing.assert_allclose(condition.rows.values, rows)
        np.testing.assert_allclose(condition.covariance, np.cov(rows.T))
        np.testing.assert_allclose(condition.mean, rows.mean(axis=0))
        np.testing.assert_allclose(condition.variance, rows.var(axis=0, ddof=1))


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize(
    ("name", "values", "targets"),
    [
        ("drug", thirds("DMSO", "u0126", "pma"), [None] * 3),
        ("Medium", thirds("rich", "poor", "salty"), [None] * 3),
        ("serum", thirds("0%", "5%", "10%"), [None] * 3),
        ("condition", thirds(1, 2, 3), [None] * 3),
        ("perturbed", PUSHED, [(), (0,), (1, 2)]),
        ("what", thirds("WT", "raf_KO", "sgERK_2"), [(), (0,), (2,)]),
        ("condition", thirds("ctrl", "raf+ctrl", "raf+erk"), [(), (0,), (0, 2)]),
        ("target", thirds("", "raf", "akt"), [(), (0,), None]),
    ],
)
def test_the_column_of_conditions_is_found(name, values, targets, save):
    frame = FRAME.assign(sample_id=np.arange(120) + 1000, replicate=np.arange(120) % 40)
    frame.insert(1, name, values)
    problem = read(SAVED[save](frame))
    assert_thirds(problem)
    assert [condition.targets for condition in problem.conditions] == targets
    assert problem.reading.startswith(f"3 conditions from `{name}`")


@pytest.mark.parametrize(
    ("cell", "targets"),
    [
        ("CD4+", (0,)),
        ("CD4+; G1", (0, 1)),
        ("['G1', 'G2']", (1, 2)),
        ("g2_G1", (1, 2)),
        ("G12", None),
        ("non-targeting", ()),
        ("NTC_12", ()),
        ("[]", ()),
        ("siG1-3", (1,)),
    ],
)
def test_a_cell_names_its_targets(cell, targets):
    assert Targets(["CD4+", "G1", "G2"]).of(cell) == targets


def test_a_label_that_is_typed_once_above_its_rows_holds_for_them():
    merged = SCREEN.assign(perturbed=np.where(np.arange(120) % 40, "", PUSHED))
    assert_thirds(read(upload(merged.to_csv(index=False))))


def test_a_slip_in_a_label_makes_no_condition_but_a_genotype_does():
    typed = SCREEN.assign(notes=np.nan)
    typed.loc[[3, 50], "perturbed"] = "Control", "raf."
    assert_thirds(read(typed))
    assert_thirds(read(FRAME.assign(genotype=thirds("AA", "Aa", "aa"))))


def test_options_overrule_the_guesses():
    frame = FRAME.assign(arm=thirds("mock up", "raf", "mek"), drug=np.tile(["x", "y"], 60))
    problem = read(frame[:80], condition_column="", control="mock up")
    assert [condition.targets for condition in problem.conditions] == [(), (0,)]
    assert_thirds(read(frame, condition_column="arm"))
    grouped = read(frame, by="drug").conditions
    assert [(own.group, own.samples) for own in grouped] == [("x", 20)] * 3 + [("y", 20)] * 3


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"sex": np.tile(["f", "m"], 60), "diet": thirds("p", "q", "r")}, {}, "'sex', 'diet'"),
        ({"condition": thirds(*NODES)}, {}, "condition_column or as target_column"),
        ({"ko": PUSHED, "target": np.tile(NODES, 40)}, {}, "both 'ko' and 'target'"),
        ({"arm": thirds(*"xyz")}, {"control": "w"}, "no table has a column of targets"),
        ({"drug": PUSHED}, {"condition_column": "drugs"}, "'drugs'. Did you mean 'drug'"),
        ({"perturbed": PUSHED}, {"control": "wt"}, "the control 'wt' is none of the values"),
    ],
)
def test_what_is_ambiguous_or_absent_is_named(columns, options, message):
    with pytest.raises(InvalidInputError, match=message):
        read(FRAME.assign(**columns), **options)


def test_measurements_stay_nodes_under_any_header():
    rng = np.random.default_rng(0)
    names = ["T", "run_speed", "cell_count", "price_index", "reaction_time", "NO", "fly"]
    for values in rng.poisson(3, (200, 7)), rng.random((200, 7)):
        assert read(pd.DataFrame(values, columns=names)).nodes == tuple(names)
    assert read(FRAME.sort_values("raf", ignore_index=True)).nodes == NODES


def test_nodes_that_only_grow_are_no_clocks():
    growing = FRAME.abs().cumsum()
    assert read_problem(series=growing).nodes == NODES
    dated = FRAME.assign(raf=growing.raf).set_axis(pd.date_range("2024", periods=120))
    assert read_problem(series=dated).nodes == NODES


@pytest.mark.parametrize(
    ("columns", "reading"),
    [
        ({"gvkey": np.tile([1004, 77, 5], 40), "year": 1950 + np.arange(120) // 3}, "3 runs"),
        ({"where": np.tile(list("xyz"), 40), "year": 1950 + np.arange(120) // 3}, "3 runs"),
        ({"tag": thirds(31, 8, 55)}, "in no order; 3 runs from `tag`"),
        ({"mrn": np.random.default_rng(0).permutation(120) + 5000}, "1 condition"),
        ({"day": thirds(0, 3, 7)}, "3 conditions from `day`"),
        ({"drug": thirds(*"xyz"), "time": np.arange(120)}, "3 conditions from `drug`"),
    ],
)
def test_numbers_that_label_the_rows_are_no_nodes(columns, reading):
    problem = read(FRAME.assign(**columns))
    assert problem.nodes == NODES
    assert reading in problem.reading


@pytest.mark.parametrize("shape", [(1, 9), (3, 100), (13, 15), (9, 9)])
def test_perturbations_have_their_samples_in_rows_however_few(shape):
    values = np.random.default_rng(0).random(shape)
    problem = read_problem([{"observations": values, "targets": own} for own in ([], [2])])
    assert [(own.label, own.samples) for own in problem.conditions] == [
        ("control", shape[0]),
        ("2", shape[0]),
    ]


def test_years_that_repeat_are_neither_a_node_nor_steps():
    problem = read(FRAME.assign(year=1960 + np.arange(120) // 8))
    assert (problem.nodes, problem.series, len(problem.conditions)) == (NODES, None, 1)


def test_rows_that_depend_on_one_another_are_pointed_out():
    assert not read(FRAME).repairs
    assert "give the table as series" in read(FRAME.cumsum()).repairs[0]


def test_nodes_choose_among_the_columns():
    problem = read(SCREEN, nodes=["erk", "raf"])
    assert [condition.targets for condition in problem.conditions] == [(), (1,), None]
    np.testing.assert_array_equal(problem.conditions[0].rows.values, VALUES[:40, [2, 0]])


@pytest.mark.parametrize("save", ["frame", "csv"])
@pytest.mark.parametrize("names", [("node", "value"), ("gene", "expression"), ("what", "y")])
def test_a_long_table_is_the_wide_one(names, save):
    keyed = SCREEN.assign(sample=np.arange(120))
    long = keyed.melt(["sample", "perturbed"], var_name=names[0], value_name=names[1])
    assert_thirds(read(SAVED[save](long)))
    holed = read(long.drop(index=5)).conditions[0]
    assert holed.counts.tolist() == [39, 40, 40]


@pytest.mark.parametrize("gap", ["", "NA", "#DIV/0!", "about 1"])
def test_a_first_row_without_its_number_is_no_header(gap):
    long = SCREEN.add_prefix("s", axis=0).reset_index().melt(["index", "perturbed"])
    long.loc[0, "value"] = np.nan
    problem = read(upload(long.to_csv(index=False, na_rep=gap)))
    assert problem.conditions[0].counts.tolist() == [39, 40, 40]
    assert problem.reading.startswith("3 conditions from `perturbed`")


def test_files_with_a_column_of_targets_are_tables_however_they_are_given():
    files = {"ko.csv": SCREEN[40:80], "kd.csv": SCREEN[80:], "wildtype.csv": FRAME[:40]}
    uploads = [upload(frame.to_csv(index=False), name) for name, frame in files.items()]
    problem = read_problem([{"observations": own} for own in uploads])
    assert [own.targets for own in problem.conditions] == [(0,), (1, 2), ()]


def test_a_table_of_responses_is_a_filter_with_errors_and_gaps():
    text = "stimulated,responding,mean,sd,trials\na,a,1,2,4\na,b,0.5,2,16\nb,c,-1,,1\n"
    (measured,) = read(upload(text)).conditions
    gap = np.nan
    np.testing.assert_array_equal(measured.filter, [[1, gap, gap], [0.5, gap, gap], [gap, -1, gap]])
    np.testing.assert_allclose(measured.filter_error[[0, 1, 2], [0, 0, 1]], [1, 0.5, 2])


def test_one_artefact_does_not_rule_the_errors_of_the_other_responses():
    pairs = pd.MultiIndex.from_product([[*"abcdefghijkl"]] * 2, names=["stimulated", "responding"])
    frame = pairs.to_frame(index=False).assign(mean=0.5, sd=np.r_[43, [0.2] * 143], trials=4)
    assert np.median(read(frame).conditions[0].filter_error) == pytest.approx(0.1)


def test_the_errors_of_a_filter_align_by_label():
    filter = pd.DataFrame(VALUES[:3], NODES, NODES)
    (measured,) = read_problem(filter=filter, filter_error=filter.abs().iloc[::-1, ::-1]).conditions
    np.testing.assert_array_equal(measured.filter_error, abs(VALUES[:3]))
    for one in 0.1, "0.1", upload("0.1"):
        (measured,) = read_problem(filter=filter, filter_error=one).conditions
        assert (measured.filter_error == 0.1).all()
    with pytest.raises(InvalidInputError, match="not negative"):
        read_problem(filter=filter, filter_error=-1)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_batches_and_covariates_leave_no_trace(gaps):
    rng = np.random.default_rng(0)
    plate, age, is_pushed = (
        rng.integers(4, size=4000),
        rng.normal(50, 9, 4000),
        rng.random(4000) < 0.5,
    )
    plate[is_pushed & (plate == 0)] = 1  # Unbalanced, so that plain means would be biased.
    values = (
        rng.standard_normal((4000, 3))
        + (20 * plate + age)[:, None]
        + np.outer(is_pushed, [2, 0, 0])
    )
    values[rng.random(values.shape) < gaps] = np.nan
    frame = pd.DataFrame(values, columns=NODES).assign(
        plate=plate, age=age, ko=np.where(is_pushed, "raf", "wt")
    )
    problem = read(frame, covariates=["age"])
    control, pushed = sorted(problem.conditions, key=lambda own: own.targets)
    assert "adjusted for `plate` and `age`" in problem.reading
    np.testing.assert_allclose(pushed.mean - control.mean, [2, 0, 0], atol=0.12)
    np.testing.assert_allclose(control.covariance, np.eye(3), atol=0.12)


def test_many_small_runs_leave_the_variance_unbiased():
    values = np.random.default_rng(0).standard_normal((3000, 3))
    (condition,) = read(pd.DataFrame(values).assign(mouse=np.arange(3000) // 5)).conditions
    assert condition.samples == 2401
    np.testing.assert_allclose(condition.covariance, np.eye(3), atol=0.07)


def test_amounts_stay_positive_when_their_batches_differ_by_a_factor():
    batch = np.arange(2000) % 2
    values = np.random.default_rng(0).lognormal(size=(2000, 3)) * 10.0 ** batch[:, None]
    (condition,) = read(pd.DataFrame(values).assign(batch=batch)).conditions
    np.testing.assert_allclose(np.cov(np.log(condition.rows.values).T), np.eye(3), atol=0.12)


@pytest.mark.parametrize("spread", [0, 0.5])
def test_counts_are_normalised_if_their_depth_differs(spread):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(1, 20, 40) * rng.lognormal(0, spread, (500, 1)))
    problem = read(counts)
    assert ("normalised for depth" in problem.reading) == bool(spread)
    assert abs(np.median(np.corrcoef(problem.conditions[0].rows.values.T))) < 0.04
    assert np.array_equal(read(counts, transform="none").conditions[0].rows.values, counts)


def test_several_tables_keep_their_conditions_apart():
    files = {
        "ko.csv": SCREEN[40:80],
        "kd.csv": SCREEN[40:80].iloc[:, ::-1],
        "wildtype.csv": FRAME[:1],
    }
    problem = read([upload(frame.to_csv(index=False), name) for name, frame in files.items()])
    found = [(own.label, own.targets, own.samples) for own in problem.conditions]
    assert found == [("ko: raf", (0,), 40), ("kd: raf", (0,), 40), ("wildtype", (), 1)]


def test_each_context_is_measured_from_its_own_controls():
    lines = [
        SCREEN.assign(cell_type="hela"),
        (FRAME + 5).assign(perturbed=PUSHED, cell_type="jurkat"),
    ]
    both = pd.concat(lines, ignore_index=True)
    for problem in read(lines), read(both, condition_column="cell_type"):
        first, second = problem.conditions[1], problem.conditions[4]
        np.testing.assert_allclose(second.mean, first.mean)
        np.testing.assert_allclose(second.rows.values, first.rows.values)
        np.testing.assert_allclose(second.blocks.mean(), first.mean)


def test_many_conditions_share_one_covariance_and_the_budget_of_rows(monkeypatch):
    monkeypatch.setattr(limits, "KEPT_CELLS", 2**16)
    rng = np.random.default_rng(0)
    guide = rng.permutation(np.arange(24_000) % 1200)
    frame = pd.DataFrame(rng.standard_normal((24_000, 20)) + guide[:, None] % 7).add_prefix("g")
    problem = read(frame.assign(target=[f"g{k % 20}_{k}" for k in guide]))
    assert {(own.covariance, own.samples, len(own.rows.values)) for own in problem.conditions} == {
        (None, 20, 2)
    }
    residuals = frame - frame.groupby(guide).transform("mean")
    assert problem.within.samples == 24_000 - 1200 + 1
    np.testing.assert_allclose(
        problem.within.covariance(), residuals.T @ residuals / 22_800, atol=1e-4
    )


def test_every_door_takes_a_table_targets_and_a_name():
    rows = [[*SCREEN.columns], *SCREEN.to_numpy().tolist()]
    for table in rows, SCREEN.to_dict("records"), SCREEN.to_dict("list"):
        problem, _ = read_json(orjson.dumps({"table": table, "name": "screen"}))
        assert_thirds(problem)
    texts = {
        "table": SCREEN.to_csv(index=False),
        "series": FRAME.to_csv(index=False),
        "name": "screen",
    }
    both, _ = read_parts([(name, upload(text)) for name, text in texts.items()])
    assert (both.name, problem.name, len(both.processes), both.series.samples) == (
        "screen",
        "screen",
        3,
        119,
    )
    parts = [("observations", FRAME.to_csv())] * 2 + [("targets", ""), ("targets", "raf,erk")]
    parts += [("label", "rest"), ("label", "drug")]
    listed, _ = read_parts([(name, upload(text)) for name, text in parts])
    assert [(own.label, own.targets) for own in listed.conditions] == [
        ("rest", ()),
        ("drug", (0, 2)),
    ]


@pytest.mark.parametrize("table", ["y.csv", ["y.csv"], [[["a"]], "y.csv"]])
def test_text_in_json_is_never_a_path(table):
    with pytest.raises(InvalidInputError, match="is not an array"):
        read_json(orjson.dumps({"table": table}))


def test_a_target_must_be_a_node():
    with pytest.raises(InvalidInputError, match="process 1 'u0126', targets: 'akt' is none of"):
        read_problem([{"observations": FRAME, "targets": ["akt"], "label": "u0126"}])


def test_a_dataset_is_stored_whole_or_without_its_rows():
    problem = read_problem(table=SCREEN, series=[FRAME, FRAME])
    stored = dump_problem(problem)
    for again in load_problem(stored), read_problem(bundle=upload(stored)):
        assert dump_problem(again) == stored
        lab.assert_same(again, problem, rtol=0)
    bare = dump_problem(problem, rows=False)
    assert VALUES[7].tobytes() in stored
    assert VALUES[7].tobytes() not in bare
    assert (load_problem(bare).rows_withheld, load_problem(stored).rows_withheld) == (True, False)


@pytest.mark.parametrize(
    ("request_", "options", "expected"),
    [
        ({"series": FRAME.assign(subject=thirds(1, 2, 3))}, {}, False),
        ({"processes": [{"observations": FRAME, "inputs": FRAME}]}, {}, False),
        ({"processes": [{"observations": FRAME}] * 3}, {"input_model": "independent"}, False),
        ({"table": FRAME}, {"input_model": "white"}, False),
        ({"table": SCREEN}, {}, True),
        ({"series": [FRAME, FRAME]}, {}, True),
        ({"series": FRAME}, {"max_lag": 3}, True),
    ],
)
def test_rows_leave_the_client_unasked_only_in_the_new_kinds_of_request(
    request_, options, expected
):
    checked = Options(**options)
    assert sends_rows(read_problem(**request_, options=checked), checked) == expected


HEADERS = ["run", "time", "year", "date", "target", "drug", "batch", "node", "value", "id", "x"]
CELLS = [[0, 1, 2, np.nan], [1.5, -3, 1e300], ["raf", "mek", "ctrl", ""], ["2024-01-02", "", "Q1"]]


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.data(), st.integers(1, 40), st.sampled_from(["table", "series"]))
def test_any_columns_give_a_sound_dataset_or_a_clear_refusal(data, rows, field):
    frame = FRAME[:rows].iloc[:, : data.draw(st.integers(1, 3))]
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    frame = frame.mask(rng.random(frame.shape) < data.draw(st.sampled_from([0, 0.5])))
    names = data.draw(st.lists(st.sampled_from(HEADERS), max_size=3, unique=True))
    for name in names:
        cells = data.draw(st.lists(st.sampled_from(data.draw(st.sampled_from(CELLS))), min_size=1))
        frame[name] = data.draw(st.sampled_from([np.tile, np.repeat]))(cells, rows)[:rows]
    told = data.draw(st.sampled_from(["covariates", "by", "time_column", "run_column", None]))
    options = read_options({told: names[0]} if told and names else {})
    try:
        problem = read_problem(**{field: frame}, options=options)
    except (InvalidInputError, TooLargeError):
        return
    assert read_problem(bundle=upload(dump_problem(problem))).nodes == problem.nodes
    assert all(len(own.rows.values) and own.samples for own in problem.conditions)
