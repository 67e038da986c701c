"""Other methods, each with its default settings. Matrices are laid out [target, source]."""

import contextlib
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from graphshift.aliases import Array, Mask

LEVEL = 0.05  # Of a baseline's tests, after Bonferroni's correction.
LAGS = 3
TREES = 1000  # GENIE3's default.


@dataclass(frozen=True)
class Answer:
    nodes: Sequence[str]
    score: Array
    listed: Mask | None = None
    """None for a method that only ranks."""
    arrows: Mask | None = None
    """The listed pairs whose direction is claimed; all of them, unless given."""


Rival = Callable[[Any], Answer]


def _tested(nodes: Sequence[str], z_scores: Array, tests: int | None = None) -> Answer:
    return Answer(nodes, z_scores, z_scores > norm.isf(LEVEL / 2 / (tests or z_scores.size)))


def _z_scores(x: Array, y: Array) -> Array:
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    inverse = np.linalg.pinv(x.T @ x)
    slopes = inverse @ x.T @ y
    noise = np.sum((y - x @ slopes) ** 2, axis=0) / max(len(x) - x.shape[1], 1)
    return np.abs(slopes.T) / np.sqrt(np.outer(noise, inverse.diagonal()))


def z_score(pushes: pd.DataFrame) -> Answer:
    """z-score"""
    own = pushes.loc[pushes.columns]
    return _tested(list(own), ((own - own.mean()) / own.std()).abs().to_numpy().T)


def response_size(pushes: pd.DataFrame) -> Answer:
    """Response size"""
    own = pushes.loc[pushes.columns]
    baseline = 0 if (own < 0).any(axis=None) else own.median()
    return Answer(list(own), (own - baseline).abs().to_numpy().T)


def published_q(table: pd.DataFrame) -> Answer:
    """The authors' q"""
    nodes = sorted({*table.source, *table.target})
    q = table.pivot(index="target", columns="source", values="q").reindex(nodes, columns=nodes)
    return Answer(nodes, -q.fillna(1).to_numpy(), q.to_numpy() < LEVEL)


def partial_correlation(rows: pd.DataFrame) -> Answer:
    """Partial correlation"""
    precision = np.linalg.inv(rows.corr())
    sizes = np.abs(precision) / np.sqrt(np.outer(*[precision.diagonal()] * 2))
    tested = _tested(list(rows), sizes * np.sqrt(len(rows) - rows.shape[1]))
    return Answer(tested.nodes, sizes, tested.listed, np.zeros(sizes.shape, dtype=bool))


def regression_on(first: list[str]) -> Rival:
    def rival(rows: pd.DataFrame) -> Answer:
        """Least squares"""
        rest = rows.drop(columns=first)
        z_scores = np.zeros((rows.shape[1],) * 2)
        z_scores[len(first) :, : len(first)] = _z_scores(rows[first].to_numpy(), rest.to_numpy())
        return _tested([*first, *rest], z_scores)

    return rival


def least_squares(runs: list[pd.DataFrame]) -> Answer:
    """Least squares"""
    n, tables = runs[0].shape[1], [run.to_numpy() for run in runs]
    lags = LAGS if len(tables[0]) > 20 * LAGS else 1
    x = np.vstack([np.hstack([y[lags - k : -k] for k in range(1, lags + 1)]) for y in tables])
    z_scores = _z_scores(x, np.vstack([y[lags:] for y in tables]))
    return _tested(list(runs[0]), z_scores.reshape(n, lags, n).max(axis=1), z_scores.size)


def genie3(rows: pd.DataFrame) -> Answer:
    """GENIE3"""
    from sklearn.ensemble import RandomForestRegressor

    values, n = (rows / rows.std()).to_numpy(), rows.shape[1]
    score = np.zeros((n, n))
    for target, others in enumerate(~np.eye(n, dtype=bool)):
        forest = RandomForestRegressor(TREES, max_features="sqrt", random_state=0)
        score[target, others] = forest.fit(
            values[:, others], values[:, target]
        ).feature_importances_
    return Answer(list(rows), score)


def portia(pushes: pd.DataFrame) -> Answer:
    """PORTIA"""
    import portia as library

    dataset, nodes = library.GeneExpressionDataset(), list(pushes)
    for k, (gene, row) in enumerate(pushes.iterrows()):
        dataset.add(library.Experiment(k, row.to_numpy(), knockout=[nodes.index(gene)]))
    with contextlib.redirect_stdout(io.StringIO()):
        return Answer(nodes, library.run(dataset, method="fast").T)


def direct_lingam(rows: pd.DataFrame) -> Answer:
    """DirectLiNGAM"""
    from lingam import DirectLiNGAM

    weights = DirectLiNGAM().fit((rows / rows.std()).to_numpy()).adjacency_matrix_
    return Answer(list(rows), np.abs(weights), weights != 0)


def ges(rows: pd.DataFrame) -> Answer:
    """GES"""
    from causallearn.search.ScoreBased.GES import ges as search

    marks = search((rows / rows.std()).to_numpy())["G"].graph  # 1 at [i, j]: an arrowhead at i.
    arrows, links = marks == 1, (marks == -1) & (marks.T == -1)
    return Answer(list(rows), arrows + links / 2, arrows | links, arrows)


def pcmci_plus(runs: list[pd.DataFrame], lags: int = LAGS) -> Answer:
    """PCMCI+"""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    frame = DataFrame({k: run.to_numpy() for k, run in enumerate(runs)}, analysis_mode="multiple")
    found = PCMCI(frame, ParCorr()).run_pcmciplus(tau_max=lags if len(runs[0]) > 20 * LAGS else 1)
    arrows = (found["graph"] == "-->").any(axis=2).T
    listed = arrows | np.isin(found["graph"][:, :, 0], ("o-o", "x-x"))
    return Answer(list(runs[0]), np.abs(found["val_matrix"]).max(axis=2).T + listed, listed, arrows)


def var_lingam(runs: list[pd.DataFrame], lags: int = LAGS) -> Answer:
    """VARLiNGAM"""
    from lingam import VARLiNGAM

    rows = pd.concat(runs)
    sizes = np.abs(VARLiNGAM(lags=lags).fit((rows / rows.std()).to_numpy()).adjacency_matrices_)
    return Answer(list(rows), sizes.max(axis=0), sizes.any(axis=0))


ONE_TABLE = [direct_lingam, ges]
